#include "particles/dynamics/row_check.hpp"

#include <amorpha/particles/strain.hpp>

#include "core/cpu_backend.hpp"
#include "particles/dynamics/traced_frame_impl.hpp"
#include "particles/rounding.hpp"

namespace amorpha::particles {

extern template struct TracingKernels<Cuda>;

namespace {

/// How much the pilots' steps differ, which drift does not change.
double spread_of_steps(const TracedHeader& from, const TracedHeader& to) {
  const Rounding<3> lattice(to.stored);
  const auto step = [&](std::size_t k) {
    return times(to.pilots[k].coordinates - from.pilots[k].coordinates, head<3>(to.map));
  };
  double spread = 0.0;
  for (std::size_t k = 1; k < to.pilots.size(); ++k) {
    const Vector<3> difference = lattice.nearest(step(k) - step(k - 1));
    spread += dot(difference, difference);
  }
  return spread;
}

/// Whether the rows mix throughout an open sample that keeps its size, which free diffusion cannot
/// do. In a periodic cell the Unwrapper sees that.
bool rows_cross_sample(const Executor& exec, const Array<double, 2>& earlier,
                       const TracedFrame& frame) {
  constexpr Index least_rows = 50;
  if (frame.size() < least_rows || std::ranges::count(frame.header.stored.periodic, true) > 0)
    return false;
  const auto [before, after, steps] = dispatch(exec, [&]<class Backend>(Backend backend) {
    return TracingKernels<Backend>::variances(backend, earlier, frame.coordinates);
  });
  return std::min(before, after) > 0.8 * std::max(before, after) && steps > 0.25 * (before + after);
}

/// The earlier coordinates are carried into the frame's cell.
bool strain_refuses_rows(const Executor& exec, const Array<double, 2>& earlier,
                         const TracedFrame& frame) {
  const auto positions_of = [&](const Array<double, 2>& coordinates) {
    return dispatch(exec, [&]<class Backend>(Backend backend) {
      return TracingKernels<Backend>::positions(backend, coordinates, frame.header.map);
    });
  };
  const Array<double, 2> before = positions_of(earlier);
  const Array<double, 2> after = positions_of(frame.coordinates);
  const Cell& cell = frame.header.stored;
  const auto refuses = [&](Match match) {
    try {
      static_cast<void>(local_strain(exec, {.positions = before.view(), .cell = cell},
                                     {.positions = after.view(), .cell = cell},
                                     {.neighbors_from = NeighborsFrom::current,
                                      .match = match,
                                      .check_cells = false,
                                      .nearest = cell.dimension == 2 ? 6 : 12}));
    } catch (const InvalidArgument&) {
      return true;
    }
    return false;
  };
  // Frames that cannot be fitted at all say nothing of their rows.
  return refuses(Match::automatic) && !refuses(Match::row);
}

}  // namespace

bool RowCheck::finds_reordering(const Executor& exec, const TracedFrame& frame) {
  if (!frame.header.rows_may_move) {
    last_coordinates_ = {};
    return false;
  }
  const Array<double, 2>& coordinates = frame.coordinates;
  if (last_coordinates_.shape() != coordinates.shape()) {
    last_coordinates_ = Array<double, 2>(exec, coordinates.shape());
  } else if (const double spread = spread_of_steps(last_, frame.header);
             spread > 1.1 * widest_spread_) {
    if (rows_cross_sample(exec, last_coordinates_, frame) ||
        strain_refuses_rows(exec, last_coordinates_, frame))
      return true;
    widest_spread_ = spread;
  }
  last_ = frame.header;
  copy_bytes(exec, coordinates.data(), exec.device(), last_coordinates_.data(), exec.device(),
             static_cast<std::size_t>(coordinates.size()) * sizeof(double));
  return false;
}

}  // namespace amorpha::particles
