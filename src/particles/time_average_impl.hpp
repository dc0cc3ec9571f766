#pragma once

// With u a particle's non-affine displacement from the central frame to another, its average
// position is x + ⟨u⟩. The frames are taken outwards from the centre, and without a record each u
// is the image nearest to the one before it.
//
// The mean over only some frames would set a particle apart from its neighbours by part of any
// drift. So if particles come and go, each frame's common motion c is fitted, and the average is
// x + ⟨c⟩ over all frames + ⟨u − c⟩ over those that have the particle.

#include <amorpha/particles/time_average.hpp>

#include "core/algorithms.hpp"
#include "core/small_factorizations.hpp"
#include "particles/affine_sums.hpp"
#include "particles/rounding.hpp"
#include "particles/strain_problem.hpp"

namespace amorpha::particles {

/// A frame of the window, as the central one sees it.
struct WindowFrame {
  const Frame* frame = nullptr;
  /// By central row; −1 where the frame lacks the particle. Empty if rows are matched.
  Array<std::int32_t, 1> rows = {};
  CellMatrix map = {};  ///< x · map + shift carries its positions into the central cell.
  CellVector shift = {};
};

struct CarriedWindow {
  std::vector<WindowFrame> frames;
  CellMatrix open;         ///< Projects on the directions normal to all periodic vectors.
  bool is_whole = true;    ///< Every frame has every central particle.
  double jump = HUGE_VAL;  ///< Longer steps are counted.

  [[nodiscard]] Index center() const { return window_center(std::ssize(frames)); }
};

/// The particles' steps into one frame from its neighbour towards the centre.
struct StepCounts {
  Index jumps = 0;
  Index near_half_cell = 0;
  Index travellers = 0;  ///< Those whose recorded step is not the nearest image.
  Index returned = 0;    ///< Those of them that land on their old place in another image.

  [[nodiscard]] AMORPHA_HD StepCounts merged(const StepCounts& other) const {
    return {jumps + other.jumps, near_half_cell + other.near_half_cell,
            travellers + other.travellers, returned + other.returned};
  }

  /// As when the image flags were reset. True travellers land anywhere.
  [[nodiscard]] bool shows_broken_record() const { return 2 * returned > travellers; }
};

struct WindowMean {
  AveragedPositions average;
  std::vector<StepCounts> steps;  ///< By frame.
};

template <class Backend>
struct TimeAverageKernels {
  static WindowMean average(Backend backend, const CarriedWindow& window, bool takes_record);
  /// The distance from a typical particle to its nearest neighbour; infinite if there is none.
  static double nearest_distance(Backend backend, const Frame& frame);
};

namespace averaging {

/// c(x) = drift + x · slope
template <std::size_t D>
struct CommonMotion {
  Vector<D> drift{};
  Matrix<D> slope{};

  AMORPHA_HD Vector<D> operator()(const Vector<D>& x) const { return drift + times(x, slope); }

  void add(double weight, const CommonMotion& other) {
    drift = drift + weight * other.drift;
    for (std::size_t a = 0; a < D; ++a) slope[a] = slope[a] + weight * other.slope[a];
  }
};

/// By least squares, over the particles whose row in the other frame is not negative.
template <std::size_t D, class Backend>
CommonMotion<D> fit_common_motion(Backend backend, Positions positions, const std::int32_t* rows,
                                  const Vector<D>* displacements, Matrix<D> open) {
  constexpr double fewest_for_slope = 16.0;
  const auto moments_of = [=] AMORPHA_HD(Index row) -> AffineSums<D> {
    if (rows[row] < 0) return {};
    return AffineSums<D>::of(times(position_of<D>(positions, row), open), displacements[row]);
  };
  AffineSums<D> sums =
      ordered_reduce(backend, positions.size(), AffineSums<D>{}, moments_of, Merge{});
  if (sums.count == 0.0) return {};
  const Vector<D> mean_h = (1.0 / sums.count) * sums.h;
  CommonMotion<D> motion{(1.0 / sums.count) * sums.u};
  // A ridge settles the periodic directions, and a sheet's normal.
  const double ridge = 1e-12 * trace(sums.hh);
  if (sums.count < fewest_for_slope || !(ridge > 0.0)) return motion;
  for (std::size_t a = 0; a < D; ++a) {
    sums.hh[a] = sums.hh[a] - mean_h[a] * sums.h;
    sums.hu[a] = sums.hu[a] - mean_h[a] * sums.u;
    sums.hh[a][a] += ridge;
  }
  motion.slope = times(open, times(invert(sums.hh).matrix, sums.hu));
  motion.drift = motion.drift - times(mean_h, motion.slope);
  return motion;
}

/// Moves each particle's displacement on to the frame `other`, if that has the particle.
template <std::size_t D, class Backend>
StepCounts step_to(Backend backend, const Frame& central, const WindowFrame& other,
                   bool takes_record, double jump, Vector<D>* displacements) {
  const Positions from = central.positions;
  const Positions to = other.frame->positions;
  const Unwrapping from_record{central.images, central.is_unwrapped};
  const Unwrapping to_record{other.frame->images, other.frame->is_unwrapped};
  const bool is_recorded = takes_record && from_record.exists() && to_record.exists();
  const Matrix<D> map = head<D>(other.map);
  const Vector<D> shift = head<D>(other.shift);
  const Matrix<D> from_vectors = head<D>(central.cell.vectors);
  const Matrix<D> to_vectors = times(head<D>(other.frame->cell.vectors), map);
  const Rounding<D> rounding(completed(central.cell));
  const std::int32_t* rows = other.rows.data();
  const auto move = [=] AMORPHA_HD(Index row) -> StepCounts {
    const Index partner = rows == nullptr ? row : rows[row];
    if (partner < 0) return {};
    Vector<D> step = times(position_of<D>(to, partner), map) + shift - position_of<D>(from, row) -
                     displacements[row];
    const Vector<D> nearest = rounding.nearest(step);
    StepCounts counts{dot(nearest, nearest) > jump * jump ? 1 : 0};
    if (is_recorded) {
      step = step + to_record.shift(partner, to_vectors) - from_record.shift(row, from_vectors);
      counts.travellers = rounding.longest_fraction(step - nearest) > 0.5 ? 1 : 0;
      counts.returned = counts.travellers > 0 && rounding.longest_fraction(nearest) < 0.1 ? 1 : 0;
    } else {
      step = nearest;
      counts.near_half_cell = rounding.is_near_half(nearest) ? 1 : 0;
    }
    displacements[row] = displacements[row] + step;
    return counts;
  };
  return reduce(backend, from.size(), StepCounts{}, move, Merge{});
}

template <std::size_t D, class Backend>
WindowMean average(Backend backend, const CarriedWindow& window, bool takes_record) {
  const Index size = std::ssize(window.frames);
  const Frame& central = *window.frames[window.center()].frame;
  const Positions positions = central.positions;
  const Index n = positions.size();
  Array<Vector<D>, 1> displacements(backend.exec, {n});
  Array<Vector<D>, 1> residual_sums(backend.exec, {n});
  Array<std::int32_t, 1> absences(backend.exec, {n});
  fill(backend, residual_sums, Vector<D>{});
  fill(backend, absences, 0);
  Vector<D>* u = displacements.data();
  Vector<D>* sums = residual_sums.data();
  std::int32_t* absent = absences.data();

  WindowMean mean{{}, std::vector<StepCounts>(window.frames.size())};
  CommonMotion<D> mean_motion;
  for (const Index direction : {-1, 1}) {
    fill(backend, displacements, Vector<D>{});
    for (Index k = window.center() + direction; k >= 0 && k < size; k += direction) {
      const WindowFrame& other = window.frames[k];
      const std::int32_t* rows = other.rows.data();
      mean.steps[k] = step_to<D>(backend, central, other, takes_record, window.jump, u);
      const CommonMotion<D> motion =
          window.is_whole ? CommonMotion<D>{}
                          : fit_common_motion<D>(backend, positions, rows, u, head<D>(window.open));
      mean_motion.add(1.0 / static_cast<double>(size), motion);
      for_each(backend, n, [=] AMORPHA_HD(Index row) {
        const Vector<D> common = motion(position_of<D>(positions, row));
        if (rows == nullptr || rows[row] >= 0) {
          sums[row] = sums[row] + (u[row] - common);
        } else {
          u[row] = common;
          ++absent[row];
        }
      });
    }
  }

  mean.average.positions = Array<double, 2>(backend.exec, {n, Index{D}});
  const View<double, 2> result = mean.average.positions.view();
  const auto finish = [=] AMORPHA_HD(Index row) -> Index {
    const Vector<D> x = position_of<D>(positions, row);
    const Vector<D> moved =
        mean_motion(x) + (1.0 / static_cast<double>(size - absent[row])) * sums[row];
    for (std::size_t a = 0; a < D; ++a) result(row, a) = x[a] + moved[a];
    return absent[row] > 0 ? 1 : 0;
  };
  mean.average.incomplete = reduce(backend, n, Index{0}, finish, Sum{});
  return mean;
}

/// The least squared distances from a few particles to any other.
struct NearestSquares {
  static constexpr Index samples = 5;
  std::array<double, samples> squares;

  [[nodiscard]] AMORPHA_HD NearestSquares merged(NearestSquares other) const {
    for (Index k = 0; k < samples; ++k) {
      if (squares[k] < other.squares[k]) other.squares[k] = squares[k];
    }
    return other;
  }
};

template <std::size_t D, class Backend>
double nearest_distance(Backend backend, const Frame& frame) {
  const Positions positions = frame.positions;
  const Rounding<D> rounding(completed(frame.cell));
  NearestSquares none{};
  none.squares.fill(HUGE_VAL);
  const auto squares_to = [=] AMORPHA_HD(Index row) -> NearestSquares {
    NearestSquares found = none;
    for (Index k = 0; k < NearestSquares::samples; ++k) {
      const Index sample = (2 * k + 1) * positions.size() / (2 * NearestSquares::samples);
      const Vector<D> bond =
          rounding.nearest(position_of<D>(positions, row) - position_of<D>(positions, sample));
      if (dot(bond, bond) > 0.0) found.squares[k] = dot(bond, bond);
    }
    return found;
  };
  NearestSquares nearest = reduce(backend, positions.size(), none, squares_to, Merge{});
  std::ranges::sort(nearest.squares);
  return std::sqrt(nearest.squares[NearestSquares::samples / 2]);
}

}  // namespace averaging

template <class Backend>
WindowMean TimeAverageKernels<Backend>::average(Backend backend, const CarriedWindow& window,
                                                bool takes_record) {
  return with_dimension(window.frames.front().frame->cell.dimension, [&](auto dimension) {
    return averaging::average<decltype(dimension)::value>(backend, window, takes_record);
  });
}

template <class Backend>
double TimeAverageKernels<Backend>::nearest_distance(Backend backend, const Frame& frame) {
  return with_dimension(frame.cell.dimension, [&](auto dimension) {
    return averaging::nearest_distance<decltype(dimension)::value>(backend, frame);
  });
}

}  // namespace amorpha::particles
