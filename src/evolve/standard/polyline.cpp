#include "evolve/standard/polyline.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/widest.hpp"

namespace amorpha::evolve::standard {
namespace {

using Slope = TriangleSum::Slope;
using Corner = TriangleSum::Corner;

constexpr double slope_unit = 0x1p-46;

Slope slope_of(double rise, double run) {
  const double slope = std::clamp(rise / run, -0x1p62, 0x1p62);
  const auto whole = static_cast<std::int64_t>(slope);
  const double fraction = (slope - static_cast<double>(whole)) / slope_unit;
  return {static_cast<std::uint64_t>(whole),
          static_cast<std::uint64_t>(static_cast<std::int64_t>(std::rint(fraction)))};
}

Slope operator-(Slope a, Slope b) { return {a.whole - b.whole, a.fraction - b.fraction}; }

/// The activators' or the inhibitors' sum, from its latest corner on.
class RunningCurve {
 public:
  [[nodiscard]] double at(double x) const { return y_ + slope_ * (x - x_); }

  [[nodiscard]] bool is_level() const { return slope_ == 0.0; }

  /// Corners with the same x may come in any order.
  void turn(const Corner& corner) {
    y_ = at(corner.x);
    x_ = corner.x;
    exact_.whole += corner.bend.whole;
    exact_.fraction += corner.bend.fraction;
    slope_ = static_cast<double>(static_cast<std::int64_t>(exact_.whole)) +
             static_cast<double>(static_cast<std::int64_t>(exact_.fraction)) * slope_unit;
    open_ += corner.opened;
  }

  /// Drops what rounding has left, if no triangle is open.
  void settle() { y_ = open_ == 0 ? 0.0 : y_; }

 private:
  double x_ = 0.0;
  double y_ = 0.0;
  double slope_ = 0.0;
  Slope exact_;
  int open_ = 0;
};

bool crosses(double before, double after) {
  return std::min(before, after) < 0.0 && std::max(before, after) > 0.0;
}

/// Writes points, clipped below at 0. A run of zeros keeps its ends.
class ClippedWriter {
 public:
  explicit ClippedWriter(Point* first) : next_(first) {}

  void add(double x, double y) {
    if (crosses(y_, y)) put(std::min(x_ - y_ * (x - x_) / (y - y_), x), 0.0);
    put(x, std::max(y, 0.0));
    x_ = x;
    y_ = y;
  }
  [[nodiscard]] Point* end() const { return next_; }

 private:
  void put(double x, double y) {
    zeros_ = y == 0.0 ? zeros_ + 1 : 0;
    next_ -= zeros_ > 2 ? 1 : 0;
    *next_++ = {x, y};
  }

  Point* next_;
  double x_ = 0.0;
  double y_ = 0.0;
  int zeros_ = 0;
};

}  // namespace

void set_slopes(Polyline& line) {
  for (std::size_t i = 1; i < line.size(); ++i) {
    const double run = line[i].x - line[i - 1].x;
    line[i].slope = run > 0.0 ? (line[i].y - line[i - 1].y) / run : 0.0;
  }
}

void TriangleSum::list_corners(std::span<const Triangle> triangles) {
  listed_.resize(4 * triangles.size() + 1);
  Corner* next = listed_.data();
  *next++ = {0.0, {}, 0, 1};
  for (const auto& [m, w, height, cut] : triangles) {
    const std::int32_t curve = height < 0.0 ? 1 : 0;
    const double left = m - w;
    const double right = m + w;
    const Slope up = slope_of(height, m - left);
    const Slope down = slope_of(-height, right - m);
    *next++ = {left, up, 1, curve};
    if (m < 1.0) *next++ = {m, down - up, 0, curve};
    if (right < 1.0) *next++ = {right, Slope{} - down, -1, curve};
    if (cut < 1.0) {
      const double share = m < 1.0 ? (right - cut) / (right - m) : (cut - left) / (m - left);
      *next++ = {cut, slope_of(-height * share, 1.0 - cut) - (m < 1.0 ? down : up), 0, curve};
    }
  }
  listed_.resize(static_cast<std::size_t>(next - listed_.data()));
}

/// Scatters them into buckets, which leaves little for an insertion sort.
void TriangleSum::sort_corners() {
  const auto count = static_cast<int>(listed_.size());
  const int buckets = 3 * count;
  const auto bucket = [=](const Corner& corner) {
    return static_cast<int>(std::max(corner.x, 0.0) * buckets);
  };
  bucket_starts_.assign(static_cast<std::size_t>(buckets) + 2, 0);
  std::int32_t* starts = bucket_starts_.data();
  std::int32_t fullest = 0;
  for (const Corner& corner : listed_) fullest = std::max(fullest, ++starts[bucket(corner)]);
  std::partial_sum(starts, starts + buckets + 2, starts);
  sorted_.resize(listed_.size());
  Corner* corners = sorted_.data();
  for (const Corner& corner : listed_) corners[--starts[bucket(corner)]] = corner;
  constexpr int crowd = 48;
  for (int i = 0; fullest > crowd && i <= buckets; ++i) {
    if (starts[i + 1] - starts[i] <= crowd) continue;
    std::sort(corners + starts[i], corners + starts[i + 1],
              [](const Corner& a, const Corner& b) { return a.x < b.x; });
  }
  for (int i = 1; i < count; ++i) {
    if (corners[i - 1].x <= corners[i].x) continue;
    const Corner moved = corners[i];
    int place = i;
    for (; place > 0 && corners[place - 1].x > moved.x; --place) {
      corners[place] = corners[place - 1];
    }
    corners[place] = moved;
  }
}

void TriangleSum::sweep() {
  sorted_.push_back({1.0, {}, 0, 1});
  line_.resize(4 * sorted_.size());
  ClippedWriter writer(line_.data());
  std::array<RunningCurve, 2> curves;
  auto& [activation, inhibition] = curves;
  double last_x = 0.0;
  double last_level = 0.0;
  for (const Corner* corner = sorted_.data();;) {
    const double x = corner->x;
    const double level = activation.at(x);
    if (x > 0.0 && crosses(last_level - 1.0, level - 1.0)) {
      const double edge =
          std::min(last_x + (1.0 - last_level) * (x - last_x) / (level - last_level), x);
      writer.add(edge, 1.0 + inhibition.at(edge));
    }
    if (x == 1.0) break;
    const std::array was_level{activation.is_level(), inhibition.is_level()};
    std::array<bool, 2> has_point{};
    for (; corner->x == x; ++corner) {
      curves[corner->curve].turn(*corner);
      has_point[corner->curve] = true;
    }
    for (int i = 0; i < 2; ++i) {
      curves[i].settle();
      if (was_level[i] && curves[i].is_level()) has_point[i] = false;
    }
    // A curve's points are thinned out where it is level, or clipped.
    if (x == 0.0 || (x > 0.0 && ((has_point[0] && level <= 1.0) || has_point[1]))) {
      writer.add(x, std::min(activation.at(x), 1.0) + inhibition.at(x));
    }
    last_x = x;
    last_level = level;
  }
  writer.add(1.0, 0.0);
  line_.resize(static_cast<std::size_t>(writer.end() - line_.data()));
}

const Polyline& TriangleSum::operator()(std::span<const Triangle> triangles) {
  with_avx2([&] {
    list_corners(triangles);
    sort_corners();
    sweep();
    set_slopes(line_);
  });
  return line_;
}

double area_between(const Polyline& first, const Polyline& second, bool is_true) {
  double twice = 0.0;
  double last_x = 0.0;
  double last_gap = 0.0;
  merge_points(first, second, [&](double x, double a, double b) {
    const double gap = a - b;
    const double sum = is_true && crosses(last_gap, gap)
                           ? (gap * gap + last_gap * last_gap) / std::abs(gap - last_gap)
                           : std::abs(gap + last_gap);
    twice += sum * (x - last_x);
    last_x = x;
    last_gap = gap;
  });
  return twice / 2;
}

}  // namespace amorpha::evolve::standard
