#include "particles/flip_evidence.hpp"

#include <limits>
#include <numeric>

#include "core/small_factorizations.hpp"

namespace amorpha::particles {
namespace {

/// The search reaches this many periods in all tilts at once, and further in each alone.
constexpr int near_reach = 4;
constexpr int far_reach = 32;

bool keeps_volume(const CellMatrix& flip) { return std::rint(invert(flip).determinant) == 1.0; }

/// The product of the flips that were undone in a cell. `stored` is completed.
CellMatrix flips_of(const Cell& unflipped, const Cell& stored) {
  return rounded(times(completed(unflipped).vectors, invert(stored.vectors).matrix));
}

/// As HOOMD-blue's cells are, before a flip and after.
bool is_centered_on_zero(const Cell& cell) {
  CellVector center = cell.origin;
  for (int a = 0; a < cell.dimension; ++a) center = center + 0.5 * cell.vectors[a];
  return norm(center) <= 1e-6 * norm(cell.origin);
}

/// The largest of xy/Lx, xz/Lx and yz/Ly, and their like in any orientation.
double largest_lean(const Cell& cell) {
  CellMatrix rows = cell.vectors;
  double largest = 0.0;
  for (std::size_t a = 1; a < max_dimension; ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const double along = dot(rows[a], rows[b]) / dot(rows[b], rows[b]);
      rows[a] = rows[a] - along * rows[b];
      if (cell.periodic[b]) largest = std::max(largest, std::abs(along));
    }
  }
  return largest;
}

/// A box flips at a tilt of ±½, or in small steps between 0 and 1. Any other cell is not the result
/// of a flip that goes with this change of tilt.
bool cannot_follow_flip(const Cell& cell, double tilt_step) {
  return leans(cell) && (largest_lean(cell) > 1.0 || tilt_step > small_tilt_step);
}

/// Judges the candidates for one column of the flip.
class ColumnSearch {
 public:
  ColumnSearch(std::span<const Track> tracks, const CellMatrix& from_normals,
               const CellVector& to_normal)
      : tracks_(tracks), from_normals_(from_normals), to_normal_(to_normal) {}

  /// 1 if all particles follow the column, and about 1/√n if they have nothing to do with it.
  [[nodiscard]] double coherence(const CellVector& column) const {
    return mean_size(phases_of(column));
  }

  struct Candidate {
    CellVector column{};
    double coherence = 0.0;
    double score = -1.0;
  };

  /// The best column that differs from `start` only in the entries `free`.
  [[nodiscard]] Candidate best_near(const CellVector& start, std::span<const std::size_t> free,
                                    int reach) const {
    std::vector<std::vector<Phase>> steps;
    CellVector corner = start;
    for (const std::size_t a : free) {
      corner[a] -= reach;
      std::vector<Phase>& step = steps.emplace_back();
      for (const Track& track : tracks_)
        step.push_back(phase_of(-dot(track.reference, from_normals_[a])));
    }
    // Phases are multiplied along each entry in turn, as an odometer counts.
    std::vector<std::vector<Phase>> phases(free.size() + 1, phases_of(corner));
    Candidate best;
    for (CellVector column = corner;;) {
      const double found = mean_size(phases[0]);
      // The planes of a thin crystal fit several columns alike; the nearest is meant.
      const double score = found - 0.05 * std::log1p(norm(column - start));
      if (score > best.score) best = {column, found, score};
      std::size_t k = 0;
      for (; k < free.size() && column[free[k]] == start[free[k]] + reach; ++k) {
        column[free[k]] = corner[free[k]];
      }
      if (k == free.size()) return best;
      column[free[k]] += 1.0;
      std::ranges::transform(phases[k], steps[k], phases[k].begin(), std::multiplies{});
      for (std::size_t inner = 0; inner < k; ++inner) phases[inner] = phases[k];
    }
  }

 private:
  static double mean_size(const std::vector<Phase>& phases) {
    return std::abs(std::accumulate(phases.begin(), phases.end(), Phase{})) /
           static_cast<double>(phases.size());
  }

  [[nodiscard]] std::vector<Phase> phases_of(const CellVector& column) const {
    const CellVector wave = times(column, from_normals_);
    std::vector<Phase> phases;
    phases.reserve(tracks_.size());
    for (const Track& track : tracks_) {
      phases.push_back(phase_of(dot(track.current, to_normal_) - dot(track.reference, wave)));
    }
    return phases;
  }

  std::span<const Track> tracks_;
  CellMatrix from_normals_;
  CellVector to_normal_;
};

/// A band that slips by whole periods leaves the rest of the material less strained than the cell,
/// which looks like a flip.
bool may_be_slip(const CellStep& step, const FlipQuestion& question, const CellMatrix& shown) {
  const double shown_step = step.largest_tilt_step(shown);
  if (shown_step >= step.largest_tilt_step(question.assumed)) return false;
  if (question.was_followed) return true;
  return cannot_follow_flip(step.to(), shown_step);
}

}  // namespace

CellStep::CellStep(const Cell& from, const Cell& to)
    : from_(completed(from)),
      to_(completed(to)),
      // Stored cells are compared, not unflipped ones: a large tilt would magnify a change of size.
      ratio_(times(from_.vectors, invert(to_.vectors).matrix)) {}

CellMatrix CellStep::least_flip() const {
  const CellMatrix unit = identity<max_dimension>();
  CellMatrix flip = rounded(ratio_);
  for (std::size_t a = 0; a < max_dimension; ++a) {
    for (std::size_t b = 0; b < max_dimension; ++b) {
      if (to_.periodic[b]) continue;
      if (a != b && flip[a][b] != 0.0) return unit;  // A flip adds only periodic vectors.
      flip[a][b] = unit[a][b];
    }
  }
  return keeps_volume(flip) ? flip : unit;
}

CellMatrix CellStep::likely_flip() const {
  const CellMatrix least = least_flip();
  const bool is_true_step = cannot_follow_flip(to_, largest_tilt_step(least));
  return is_true_step ? identity<max_dimension>() : least;
}

CellMatrix CellStep::flip_between(const Cell& from_unflipped, const Cell& to_unflipped) const {
  return rounded(
      times(invert(flips_of(from_unflipped, from_)).matrix, flips_of(to_unflipped, to_)));
}

Cell CellStep::unflipped_after(const Cell& from_unflipped, const CellMatrix& flip) const {
  return with_vectors(to_, times(times(flips_of(from_unflipped, from_), flip), to_.vectors),
                      is_centered_on_zero(from_) && is_centered_on_zero(to_));
}

CellMatrix CellStep::tilt_steps(const CellMatrix& flip) const {
  CellMatrix steps{};
  for (std::size_t a = 0; a < max_dimension; ++a) {
    for (std::size_t b = 0; b < max_dimension; ++b) {
      if (a != b && to_.periodic[b]) steps[a][b] = flip[a][b] - ratio_[a][b];
    }
  }
  return steps;
}

double CellStep::largest_tilt_step(const CellMatrix& flip) const {
  double largest = 0.0;
  for (const CellVector& row : tilt_steps(flip)) {
    for (const double step : row) largest = std::max(largest, std::abs(step));
  }
  return largest;
}

double CellStep::mismatch() const {
  const CellMatrix flip = least_flip();
  double largest = 0.0;
  for (std::size_t a = 0; a < max_dimension; ++a)
    largest = std::max(largest, norm(flip[a] - ratio_[a]));
  return largest;
}

bool leans(const Cell& cell) { return largest_lean(completed(cell)) > 0.55; }

FlipVerdict judge_flip(std::span<const Track> tracks, const CellStep& step,
                       const FlipQuestion& question) {
  if (tracks.size() < fewest_tracks) return {question.assumed, false};
  const double chance = 1.0 / std::sqrt(static_cast<double>(tracks.size()));
  const CellMatrix from_normals = reciprocal(step.from().vectors);
  const CellMatrix to_normals = reciprocal(step.to().vectors);
  const CellMatrix steps = transposed(step.tilt_steps(question.assumed));
  const CellMatrix starts =
      transposed(question.was_followed ? question.assumed : step.least_flip());
  CellMatrix columns = transposed(question.assumed);
  const auto dimension = static_cast<std::size_t>(step.to().dimension);

  bool is_shown = true;
  for (std::size_t b = 0; b < dimension; ++b) {
    std::vector<std::size_t> free;
    CellVector start = columns[b];
    for (std::size_t a = 0; a < dimension; ++a) {
      if (a == b || !question.may_tilt[a]) continue;
      free.push_back(a);
      start[a] = starts[b][a];
    }
    if (!step.to().periodic[b] || free.empty()) continue;
    const ColumnSearch search(tracks, from_normals, to_normals[b]);
    const double assumed = search.coherence(columns[b]);
    if (assumed >= 0.5) continue;
    ColumnSearch::Candidate best = search.best_near(start, free, near_reach);
    for (const std::size_t& a : free) {
      best = std::ranges::max(best, search.best_near(start, {&a, 1}, far_reach), {},
                              &ColumnSearch::Candidate::score);
    }
    // A sinusoidal flow in a fixed box reaches 0.58 on a wrong column.
    if (best.coherence > std::max({0.6, 3.5 * chance, 2.0 * assumed})) {
      columns[b] = best.column;
    } else if (norm(steps[b]) > small_tilt_step) {
      is_shown &= assumed > std::max(3.0 * chance, 0.8 * best.coherence);
    }
  }
  const CellMatrix shown = transposed(columns);
  if (!keeps_volume(shown)) return {question.assumed, false};
  return {may_be_slip(step, question, shown) ? question.assumed : shown, is_shown};
}

std::optional<CellMatrix> flip_of_separations(SeparationSums sums, const CellStep& step,
                                              CellMatrix assumed) {
  // A slight ridge settles the directions that no bond has, such as a sheet's normal.
  const double ridge = 1e-12 * trace(sums.from_from);
  for (std::size_t a = 0; a < max_dimension; ++a) sums.from_from[a][a] += ridge;
  const CellMatrix map = times(invert(sums.from_from).matrix, sums.from_to);
  const CellMatrix fitted =
      times(times(step.from().vectors, map), invert(step.to().vectors).matrix);
  bool is_shown = false;
  for (std::size_t a = 0; a < max_dimension; ++a) {
    if (!step.to().periodic[a] || sums.crossings[a] < 8.0) continue;
    is_shown = true;
    for (std::size_t b = 0; b < max_dimension; ++b) {
      if (!step.to().periodic[b]) continue;
      assumed[a][b] = std::rint(fitted[a][b]);
      if (!(std::abs(fitted[a][b] - assumed[a][b]) < 0.3)) return std::nullopt;
    }
  }
  return is_shown && keeps_volume(assumed) ? std::optional(assumed) : std::nullopt;
}

double nonaffine_distance(std::span<const Track> tracks, const CellStep& step) {
  const CellMatrix from_fractions = times(invert(step.from().vectors).matrix, step.least_flip());
  const CellMatrix to_fractions = invert(step.to().vectors).matrix;
  double squares = 0.0;
  for (const Track& track : tracks) {
    CellVector moved = times(track.current, to_fractions) - times(track.reference, from_fractions);
    for (std::size_t a = 0; a < max_dimension; ++a)
      moved[a] -= step.to().periodic[a] ? std::rint(moved[a]) : 0.0;
    squares += dot(moved, moved);
  }
  return tracks.empty() ? std::numeric_limits<double>::quiet_NaN()
                        : std::sqrt(squares / static_cast<double>(tracks.size()));
}

}  // namespace amorpha::particles
