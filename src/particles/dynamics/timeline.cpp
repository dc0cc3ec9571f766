#include "particles/dynamics/timeline.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <map>
#include <numeric>
#include <set>

namespace amorpha::particles {
namespace {

/// No run spans more, so ticks can be added without overflow.
constexpr double most_ticks = 0x1p61;

/// From each value to the next, turned round if the run goes backwards.
template <class T>
std::vector<double> intervals_of(const std::vector<T>& values, bool is_backwards) {
  std::vector<double> intervals;
  for (std::size_t k = 1; k < values.size(); ++k) {
    const long double change = static_cast<long double>(values[k]) - values[k - 1];
    intervals.push_back(static_cast<double>(is_backwards ? -change : change));
  }
  return intervals;
}

double total_of(const std::vector<double>& intervals) {
  return std::accumulate(intervals.begin(), intervals.end(), 0.0);
}

bool all_advance(const std::vector<double>& intervals) {
  return !intervals.empty() && std::ranges::all_of(intervals, [](double x) { return x > 0.0; });
}

/// The intervals that go forward, in rising order.
std::vector<double> advances_of(std::vector<double> intervals) {
  std::erase_if(intervals, [](double x) { return !(x > 0.0 && std::isfinite(x)); });
  std::ranges::sort(intervals);
  return intervals;
}

/// Whether each step takes the same time, to the digits of a float32 time.
bool keep_pace(const std::vector<double>& steps, const std::vector<double>& times,
               double largest_time) {
  const double rate = total_of(times) / total_of(steps);
  for (std::size_t k = 0; k < steps.size(); ++k) {
    if (std::abs(times[k] - rate * steps[k]) > 0.01 * times[k] + 3e-7 * largest_time) return false;
  }
  return true;
}

/// Intervals of time as whole multiples of the shortest. Empty if they are none.
std::vector<double> as_multiples(std::vector<double> times) {
  const double shortest = std::ranges::min(times);
  for (double& time : times) {
    const double ratio = time / shortest;
    time = std::rint(ratio);
    if (!(std::abs(ratio - time) < 0.3)) return {};
  }
  return times;
}

[[noreturn]] void refuse_spacing(std::string_view cause) {
  throw InvalidArgument(concat(cause, ", so frames cannot be paired by lag; choose other ",
                               spelled("frames"), ", or pass ", spelled("spacing", "even"),
                               " to take them as evenly spaced"));
}

/// A first or last frame that is off an even run's grid does not refine it.
Index common_interval(std::span<const Index> ticks) {
  const auto divisor_of = [](std::span<const Index> some) {
    const auto divide = [&](Index divisor, Index tick) {
      return std::gcd(divisor, tick - some[0]);
    };
    return std::accumulate(some.begin(), some.end(), Index{0}, divide);
  };
  if (ticks.size() < 6) return divisor_of(ticks);
  const std::span<const Index> inner = ticks.subspan(1, ticks.size() - 2);
  const Index divisor = divisor_of(inner);
  const bool is_even = (inner.back() - inner.front()) / divisor == std::ssize(inner) - 1;
  return is_even ? divisor : divisor_of(ticks);
}

/// Leaves out a lag with far fewer pairs than others have, on both sides within a factor of 2. That
/// is a quarter, or a sixteenth where it would leave a gap of over a fifth of a decade.
std::vector<Index> well_served(const std::map<Index, Index>& pairs_by_lag) {
  std::vector<Index> lags;
  for (auto own = pairs_by_lag.begin(); own != pairs_by_lag.end(); ++own) {
    // The ratio of the nearest such lags, or 0.
    const auto gap_between_better = [&](Index factor) {
      const auto is_better = [&](const auto& other) {
        return other.second >= factor * own->second;
      };
      const auto first = std::reverse_iterator(pairs_by_lag.lower_bound(own->first / 2));
      const auto last = pairs_by_lag.upper_bound(2 * own->first);
      const auto below = std::find_if(std::reverse_iterator(own), first, is_better);
      const auto above = std::find_if(own, last, is_better);
      if (below == first || above == last) return 0.0;
      return static_cast<double>(above->first) / static_cast<double>(below->first);
    };
    const double gap = gap_between_better(4);
    if (gap == 0.0 || (gap > 1.6 && own->second > 1 && gap_between_better(16) == 0.0))
      lags.push_back(own->first);
  }
  return lags;
}

}  // namespace

void Stamps::add(const TracedHeader& header) {
  indices.push_back(header.index);
  if (header.step) steps.push_back(*header.step);
  if (header.time) times.push_back(*header.time);
}

void Timeline::place_frames(const Stamps& stamps, const DynamicsOptions& options) {
  const std::size_t count = stamps.indices.size();
  const auto intervals = [&](const auto& values) {
    if (values.size() != count) return std::vector<double>();
    const std::vector<double> forward = intervals_of(values, false);
    const auto falling = std::ranges::count_if(forward, [](double x) { return x < 0.0; });
    return falling == std::ssize(forward) ? intervals_of(values, true) : forward;
  };
  const std::vector<double> steps = intervals(stamps.steps);
  std::vector<double> times = intervals(stamps.times);
  if (options.timestep > 0.0) times.clear();
  const bool is_timed = all_advance(times);
  const bool is_recorded = options.spacing == Spacing::recorded;

  std::vector<double> gaps(count - 1, 1.0);
  double tick_time = 0.0;
  if (is_recorded && all_advance(steps) &&
      (!is_timed ||
       keep_pace(steps, times,
                 std::max(std::abs(stamps.times[0]), std::abs(stamps.times.back()))))) {
    gaps = steps;
    tick_time = 1.0;
    clock_.steps = 1;
    clock_.unit = Clock::Unit::steps;
  } else if (is_recorded && is_timed) {
    gaps = as_multiples(times);
    if (gaps.empty()) refuse_spacing("the frames' times are no multiples of one interval");
  } else {
    std::vector<double> usual = advances_of(steps);
    clock_.unit = usual.empty() ? Clock::Unit::frames : Clock::Unit::steps;
    if (is_recorded && !usual.empty() && usual.front() != usual.back())
      refuse_spacing("the steps are uneven, and some are repeated or go back");
    if (usual.empty()) usual = advances_of(intervals(stamps.indices));
    tick_time = usual.empty() ? 1.0 : usual[usual.size() / 2];
  }
  if (!(total_of(gaps) < most_ticks)) refuse_spacing("the run spans over 2^61 steps");
  if (is_timed) tick_time = std::abs(stamps.times.back() - stamps.times[0]) / total_of(gaps);
  if (options.timestep > 0.0) tick_time *= options.timestep;
  if (is_timed || options.timestep > 0.0) clock_.unit = Clock::Unit::time;

  ticks_ = {0};
  for (const double gap : gaps) ticks_.push_back(ticks_.back() + static_cast<Index>(gap));
  unit_ = common_interval(ticks_);
  clock_.is_even = std::ranges::count(gaps, gaps[0]) == std::ssize(gaps);
  clock_.steps *= unit_;
  clock_.time = tick_time * static_cast<double>(unit_);
}

template <class Visit>
Index Timeline::for_each_pair(Index lag, Visit visit) const {
  if (lag > ticks_.back() / unit_) return 0;
  Index count = 0;
  for (Index origin = 0, target = 0; target < frames();) {
    const Index excess = ticks_[target] - ticks_[origin] - lag * unit_;
    if (excess == 0) {
      visit(origin, target);
      ++count;
    }
    ++(excess > 0 ? origin : target);
  }
  return count;
}

Index Timeline::count_pairs(Index lag) const {
  return for_each_pair(lag, [](Index, Index) {});
}

// Each tenth of a decade gets the lag that is nearest to its middle, or has clearly more origins.
// The candidates are the differences that some frames have to later ones, and multiples of the
// shorter lag with the most origins, which for logarithmic blocks is their period.
std::vector<Index> Timeline::logarithmic_lags() const {
  constexpr Index anchors = 24;
  const Index longest = ticks_.back() / unit_;
  const bool is_nearly_even = frames() > longest - longest / 4;
  std::map<Index, Index> pairs_by_lag;
  Index period = 1;
  Index period_pairs = 0;
  for (int tenth = 0;; ++tenth) {
    const auto at = [&](double offset) { return std::pow(10.0, 0.1 * (tenth + offset)); };
    if (at(-0.5) > static_cast<double>(longest)) return well_served(pairs_by_lag);
    const auto lowest = static_cast<Index>(std::ceil(at(-0.5)));
    const Index middle = std::llround(at(0.0));
    std::set<Index> candidates{middle / period * period, (middle / period + 1) * period};
    for (Index k = 0; k < 2 * anchors && !is_nearly_even; ++k) {
      const Index from = ticks_[k < anchors ? k % frames() : (k - anchors) * frames() / anchors];
      for (const Index lag : {lowest, middle}) {
        const auto to = std::ranges::lower_bound(ticks_, from + lag * unit_);
        if (to != ticks_.end()) candidates.insert((*to - from) / unit_);
      }
    }
    if (is_nearly_even) candidates = {middle};
    Index best = 0;
    Index best_pairs = 0;
    double best_score = 0.0;
    for (const Index lag : candidates) {
      if (lag < lowest || static_cast<double>(lag) >= at(0.5)) continue;
      const Index pairs = count_pairs(lag);
      const double off = std::abs(10.0 * std::log10(static_cast<double>(lag)) - tenth);
      if (const double score = static_cast<double>(pairs) * (1.0 - 0.5 * off); score > best_score)
        std::tie(best, best_pairs, best_score) = std::tuple(lag, pairs, score);
    }
    if (best > 0) pairs_by_lag[best] = best_pairs;
    if (best_pairs > period_pairs) std::tie(period, period_pairs) = std::pair(best, best_pairs);
  }
}

Timeline::Timeline(const Stamps& stamps, const DynamicsOptions& options) {
  require(stamps.indices.size() >= 2, "dynamics needs at least two frames, but there ",
          stamps.indices.empty() ? "is none" : "is one");
  place_frames(stamps, options);
  last_targets_.resize(ticks_.size());
  std::iota(last_targets_.begin(), last_targets_.end(), Index{0});
  const std::vector<Index> wanted = options.lags.empty() ? logarithmic_lags() : options.lags;
  for (const Index lag : std::set(wanted.begin(), wanted.end())) {
    const Index pairs = count_pairs(lag);
    if (pairs == 0) continue;
    const Index most = options.origins > 0 ? std::min(options.origins, pairs) : pairs;
    lags_.push_back(lag);
    std::vector<bool>& is_origin = is_origin_.emplace_back(ticks_.size());
    Index seen = 0;
    Index taken = 0;
    for_each_pair(lag, [&](Index origin, Index target) {
      if (seen++ != taken * pairs / most) return;
      ++taken;
      is_origin[origin] = true;
      last_targets_[origin] = target;
    });
  }
  require(!lags_.empty(), "no two of the ", frames(), " frames are any of the ", spelled("lags"),
          " apart; the run spans a lag of ", ticks_.back() / unit_,
          clock_.is_even || clock_.steps == 0
              ? ""
              : concat(", in units of ", counted(clock_.steps, "step")));
}

std::optional<Index> Timeline::origin_of(Index target, std::size_t lag) const {
  const Index tick = ticks_[target] - lags_[lag] * unit_;
  const Index origin = std::ranges::lower_bound(ticks_, tick) - ticks_.begin();
  return ticks_[origin] == tick && is_origin_[lag][origin] ? std::optional(origin) : std::nullopt;
}

}  // namespace amorpha::particles
