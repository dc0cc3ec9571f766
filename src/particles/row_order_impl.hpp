#pragma once

// Whether two frames that are matched by row have their rows in the same order.
//
// If they do not, rows jump while the positions as a set hardly move: a row leaves its neighbours,
// and lands on the very place that another row has left. A particle that truly moves lands on such
// a place only by chance. Where the set has moved too far for that to show, rows that were sorted
// in space still give themselves away: one that jumps far is beside the next row before and after.

#include "particles/pair_sample.hpp"
#include "particles/strain_kernel.hpp"
#include "particles/strain_problem.hpp"

namespace amorpha::particles::fitting {

/// A landing is on a place if the next nearest is this many times further off, by dimension. That
/// happens by chance about `landing_chance` of the time, or less.
inline constexpr std::array<double, 4> landing_ratios{8.0, 3.0, 2.0, 1.7};
inline constexpr double landing_chance = 0.22;

/// Whether a row's D²min exceeds that of a jump by half the spacing, which is the spacing at which
/// a ball of one reach holds its neighbours.
template <std::size_t D>
struct Suspicion {
  static constexpr double ball = std::array{2.0, 3.14, 4.19, 4.93}[D - 1];  ///< Of radius 1.

  const double* d2min;
  const std::int32_t* neighbors;
  double scale;  ///< (2 / reach)²
  bool is_mean;

  AMORPHA_HD bool operator()(Index row) const {
    const double bonds = neighbors[row];
    double misfit = (bonds + 1.0) * (bonds + 1.0);  // Both sides are raised to the power D.
    double bound = ball * ball;
    for (std::size_t a = 0; a < D; ++a) {
      misfit *= scale * d2min[row];
      bound *= is_mean ? 1.0 : bonds;
    }
    return misfit > bound;
  }
};

struct FitTally {
  Index bonds = 0;
  Index suspects = 0;

  [[nodiscard]] AMORPHA_HD FitTally merged(const FitTally& other) const {
    return {bonds + other.bonds, suspects + other.suspects};
  }
};

/// Rows that left their neighbours.
struct Jumps {
  Index count = 0;
  Index landed = 0;
  Index shifted = 0;  ///< Those that landed on the place of a row just before or after them.
  Index vacancy = 0;  ///< Σ of the share of the places around a landing that were left, in 1/1024.

  [[nodiscard]] AMORPHA_HD Jumps merged(const Jumps& other) const {
    return {count + other.count, landed + other.landed, shifted + other.shifted,
            vacancy + other.vacancy};
  }

  [[nodiscard]] bool land_beyond_chance() const {
    const double expected = landing_chance * static_cast<double>(vacancy) / 1024.0;
    return static_cast<double>(landed) > 1.3 * expected + 4.0 * std::sqrt(expected) + 1.5;
  }
};

/// How many of the rows that jump far are beside the next row.
struct Adjacency {
  Index before = 0;
  Index after = 0;
  Index both = 0;

  [[nodiscard]] AMORPHA_HD Adjacency merged(const Adjacency& other) const {
    return {before + other.before, after + other.after, both + other.both};
  }

  /// In molecules the same rows are adjacent in both frames; after a sort, any are.
  [[nodiscard]] bool shows_sorting(Index jumps) const {
    const auto fewer = static_cast<double>(std::min(before, after));
    if (jumps < 20 || 2.0 * fewer <= static_cast<double>(jumps)) return false;
    const double by_chance = static_cast<double>(before * after) / static_cast<double>(jumps);
    return static_cast<double>(both) < by_chance + 0.5 * (fewer - by_chance);
  }
};

struct JumpCensus {
  Index examined = 0;
  Jumps all;
  Jumps far;  ///< Further than a few hops go.
  Adjacency adjacency;

  [[nodiscard]] AMORPHA_HD JumpCensus merged(const JumpCensus& other) const {
    return {examined + other.examined, all.merged(other.all), far.merged(other.far),
            adjacency.merged(other.adjacency)};
  }
};

template <class Backend, std::size_t D>
struct JumpFinder {
  StrainKernel<Backend, D> kernel;
  Rounding<D> rounding;  ///< In the other frame.
  Positions other_positions;
  Matrix<D> to_binned;
  double spacing;
  double far_jump;
  Index longest_shift;  ///< In rows.
  Vector<D> drift{};

  [[nodiscard]] AMORPHA_HD JumpCensus operator()(int slot) const {
    if (!has_left(slot)) return {1, {}, {}, {}};
    const Vector<D> u = moved(slot);
    int neighbors = 0;
    int left = 0;
    const double beside = std::fmin(1.5 * spacing, kernel.searcher.reach.longest);
    const std::int32_t row = kernel.searcher.rows[slot];
    bool before = false;
    kernel.searcher.for_each_neighbor(slot, [&](int j, const Vector<D>& bond) {
      before |= kernel.searcher.rows[j] == row + 1 && norm(bond) < beside;
      ++neighbors;
      left += norm(rounding.nearest(moved(j) - u)) > 0.7 * spacing ? 1 : 0;
    });
    if (3 * left < 2 * neighbors) return {1, {}, {}, {}};
    const Jumps jump = landing_at(kernel.searcher.positions[slot] + times(u, to_binned), row);
    if (norm(u) <= far_jump) return {1, jump, {}, {}};
    const bool after = row + 1 < other_positions.size() &&
                       norm(rounding.nearest(position_of<D>(other_positions, row + 1) -
                                             position_of<D>(other_positions, row))) < beside;
    return {1, jump, jump, {before ? 1 : 0, after ? 1 : 0, before && after ? 1 : 0}};
  }

 private:
  [[nodiscard]] AMORPHA_HD Vector<D> moved(int slot) const {
    return rounding.nearest(kernel.displacements[slot] - drift);
  }

  [[nodiscard]] AMORPHA_HD bool has_left(int slot) const {
    return norm(moved(slot)) > 0.7 * spacing;
  }

  [[nodiscard]] AMORPHA_HD Jumps landing_at(const Vector<D>& point, Index row) const {
    constexpr double ratio = landing_ratios[D - 1];
    const Searcher<Backend, D>& searcher = kernel.searcher;
    const Vector<D> x = searcher.grid.place(point).position;
    const double reach = searcher.reach.longest;
    double nearest = reach;
    double next = reach;
    int place = -1;
    Index places = 0;
    Index vacant = 0;
    const auto visit_run = [&](int begin, int end, const Image<D>& image) {
      for (int j = begin; j < end; ++j) {
        const double distance = norm(searcher.positions[j] - x + searcher.shift_of(image));
        if (!(distance < reach)) continue;
        ++places;
        vacant += has_left(j) ? 1 : 0;
        if (distance < nearest) place = j;
        next = std::fmin(next, std::fmax(nearest, distance));
        nearest = std::fmin(nearest, distance);
      }
    };
    searcher.for_each_run(searcher.windows_around(x, reach), visit_run);
    const bool is_vacant = place >= 0 && has_left(place);
    const bool has_landed = is_vacant && ratio * nearest < next;
    const bool is_shift = has_landed && std::abs(searcher.rows[place] - row) <= longest_shift;
    const Index others_vacant = vacant - (is_vacant ? 1 : 0);
    return {1, has_landed ? 1 : 0, is_shift ? 1 : 0,
            places > 1 ? 1024 * others_vacant / (places - 1) : 1024};
  }
};

/// Examines about one suspect in `stride`.
template <class Backend, std::size_t D>
JumpCensus take_census(Backend backend, JumpFinder<Backend, D> finder, Suspicion<D> is_suspect,
                       Index stride) {
  const auto examine = [=] AMORPHA_HD(Index slot) -> JumpCensus {
    if (scattered_below(slot, stride) != 0 || !is_suspect(finder.kernel.result_rows[slot]))
      return {};
    return finder(static_cast<int>(slot));
  };
  return reduce(backend, finder.kernel.displacements.slots, JumpCensus{}, examine, Merge{});
}

template <class Backend, std::size_t D>
Vector<D> mean_displacement(Backend backend, SlotVectors<Backend, D> displacements) {
  const auto term = [=] AMORPHA_HD(Index slot) -> Vector<D> { return displacements[slot]; };
  const auto add = [] AMORPHA_HD(const Vector<D>& a, const Vector<D>& b) -> Vector<D> {
    return a + b;
  };
  return (1.0 / static_cast<double>(displacements.slots)) *
         ordered_reduce(backend, displacements.slots, Vector<D>{}, term, add);
}

/// `share` of all rows are among the suspects that the census sampled.
inline bool shows_reordering(const JumpCensus& census, double share) {
  const auto are_many = [&](const Jumps& jumps, double least) {
    return share * static_cast<double>(jumps.count) > least * static_cast<double>(census.examined);
  };
  const Jumps& all = census.all;
  const Jumps& far = census.far;
  if (census.adjacency.shows_sorting(far.count) && are_many(far, 0.1)) return true;
  if (far.land_beyond_chance() && (2 * far.landed > far.count || are_many(far, 0.25))) return true;
  if (!all.land_beyond_chance()) return false;
  // Short hops in a ring also land on each other's places, but few particles make them, and not
  // from row to row as when one particle's row is taken out and the rest move up.
  return (3 * all.landed > 2 * all.count && are_many(all, 0.25)) ||
         (all.shifted >= 8 && 4 * all.shifted > 3 * all.landed);
}

/// Judges by the fits, which the kernel has stored, and for those that are poor by the jumps.
template <class Backend, std::size_t D>
bool rows_are_reordered(Backend backend, const StrainProblem& problem,
                        const StrainKernel<Backend, D>& kernel, const Matrix<D>& to_binned) {
  const Index n = problem.frames.list.size;
  const double reach = problem.frames.list.reach.longest;
  const Suspicion<D> is_suspect{kernel.d2min, kernel.neighbors, 4.0 / (reach * reach),
                                kernel.divides_by_count};
  const auto tally_one = [=] AMORPHA_HD(Index row) -> FitTally {
    return {is_suspect.neighbors[row], is_suspect(row) ? 1 : 0};
  };
  const FitTally tally = reduce(backend, n, FitTally{}, tally_one, Merge{});
  if (tally.suspects == 0) return false;

  const double per_ball = 1.0 + static_cast<double>(tally.bonds) / static_cast<double>(n);
  const double spacing = reach * std::pow(Suspicion<D>::ball / per_ball, 1.0 / D);
  const Rounding<D> rounding(problem.other_stored);
  double widest = 0.0;
  for (std::size_t a = 0; a < D; ++a) {
    widest =
        problem.other_stored.periodic[a] ? std::max(widest, norm(rounding.vectors[a])) : HUGE_VAL;
  }
  // Less than a line of a lattice that is stored line by line.
  const auto longest_shift =
      static_cast<Index>(D == 1 ? 0.0 : 0.5 * std::pow(static_cast<double>(n), 1.0 / D));
  JumpFinder<Backend, D> finder{
      kernel,       rounding, problem.frames.other_positions,
      to_binned,    spacing,  std::min(2.5 * spacing, std::max(1.5 * spacing, 0.3 * widest)),
      longest_shift};
  const Index stride = 1 + (tally.suspects - 1) / sample_size(4 * n);
  const auto shows_with = [&](const Vector<D>& drift) {
    finder.drift = drift;
    const JumpCensus census = take_census(backend, finder, is_suspect, stride);
    return shows_reordering(census, static_cast<double>(tally.suspects) / static_cast<double>(n));
  };
  // No order of the rows changes the mean displacement, but periodic images blur it.
  return shows_with({}) || shows_with(mean_displacement(backend, kernel.displacements));
}

}  // namespace amorpha::particles::fitting
