#pragma once

// Spreads particles on a grid without atomics. They are sorted by the first grid row that they
// reach; then each row gathers from the particles that reach it, in that order.

#include "core/histogram.hpp"
#include "glass/spectrum.hpp"

namespace amorpha::glass {

/// The first grid point that a particle reaches on the last two axes.
struct alignas(8) Footprint {
  std::int32_t row, column;
};

/// to += factor · values, on the CPU. `count` is a multiple of 4. Written so, each step becomes one
/// vector operation, without the checks that come before a vectorised loop.
AMORPHA_HD inline void add_multiple(double* to, double factor, const double* values, int count) {
  for (int t = 0; t < max_window_width && t < count; t += 4) {
    std::array<double, 4> sums{};
    for (int u = 0; u < 4; ++u) sums[u] = to[t + u] + factor * values[t + u];
    for (int u = 0; u < 4; ++u) to[t + u] = sums[u];
  }
}

/// Sorted particles, with their window's values on each axis. A weight goes into the middle axis.
struct Spreading {
  Mesh mesh;
  int stride;                  ///< The window's width, padded with zeros for vector code.
  const std::int32_t* starts;  ///< The first particle of each grid row, then their number.
  const Footprint* footprints;
  const double* windows;  ///< (particle, dimension, stride), the last axis first.

  /// A GPU thread owns every 16th point of a row, so no two write to one place.
  template <int Lanes>
  AMORPHA_HD void add_run(double* __restrict__ out, int lane, int layer_step, int row, Index begin,
                          Index end) const {
    for (Index p = begin; p < end; ++p) {
      const Footprint at = footprints[p];
      const double* __restrict__ values = windows + p * mesh.dimension * stride;
      double factor = values[stride + mesh.wrapped(row - at.row, 1)];
      if (mesh.dimension == 3) factor *= values[2 * stride + layer_step];
      double* __restrict__ to = out + at.column;
      if constexpr (Lanes == 1) {
        add_multiple(to, factor, values, stride);
      } else if (const int t = (lane - at.column) & (Lanes - 1); t < stride) {
        to[t] += factor * values[t];
      }
    }
  }

  template <int Lanes>
  AMORPHA_HD void add_to_row(double* out, int lane, int layer, int row) const {
    const int width = mesh.window.width;
    for (int step = 0; step < (mesh.dimension == 3 ? width : 1); ++step) {
      const std::int32_t* start = starts + Index{mesh.wrapped(layer - step, 0)} * mesh.points[1];
      const int first = row - width + 1;
      if (first < 0) {
        add_run<Lanes>(out, lane, step, row, start[first + mesh.points[1]], start[mesh.points[1]]);
      }
      add_run<Lanes>(out, lane, step, row, start[first < 0 ? 0 : first], start[row + 1]);
    }
  }
};

/// Adds `count` particles from `first` on to the grid, whose rows have room past their ends.
template <class Backend>
void spread_batch(Backend backend, const Mesh& mesh, particles::Positions positions,
                  Weights weights, Index first, Index count, View<double, 2> grid) {
  const Executor& exec = backend.exec;
  const Index rows = grid.extent(0);
  const Bins by_row = sort_into_bins(backend, count, rows, [=] AMORPHA_HD(Index i) -> Index {
    const Vector<3> x = position_in_space(positions, first + i, mesh.dimension);
    Index row = 0;
    for (int a = mesh.first_axis(); a < 2; ++a) {
      row = row * mesh.points[a] + mesh.wrapped(mesh.window.first_point(mesh.coordinate(x, a)), a);
    }
    return weights(first + i) == 0.0 ? rows : row;
  });

  const int stride = (mesh.window.width + 3) / 4 * 4;
  Array<Footprint, 1> footprints(exec, {count});
  Array<double, 3> windows(exec, {count, mesh.dimension, stride});
  const std::int32_t* order = by_row.items.data();
  const std::int32_t* start = by_row.starts.data();
  Footprint* footprint = footprints.data();
  double* values = windows.data();
  const auto evaluate = [=] AMORPHA_HD(Index k) {
    const Index p = k / mesh.dimension;
    if (p >= start[rows]) return;
    const int a = 2 - static_cast<int>(k % mesh.dimension);
    const double u =
        mesh.coordinate(position_in_space(positions, first + order[p], mesh.dimension), a);
    const int point = mesh.window.first_point(u);
    if (a > 0) (a == 1 ? footprint[p].row : footprint[p].column) = mesh.wrapped(point, a);
    const double weight = a == 1 ? weights(first + order[p]) : 1.0;
    for (int t = 0; t < stride; ++t) {
      values[k * stride + t] = t < mesh.window.width ? weight * mesh.window(point + t - u) : 0.0;
    }
  };
  for_each(backend, count * mesh.dimension, evaluate, 1024);

  constexpr int lanes = std::is_same_v<Backend, Cuda> ? max_window_width : 1;
  const Spreading spreading{mesh, stride, start, footprint, values};
  const auto gather = [=] AMORPHA_HD(Index item) {
    const auto row = static_cast<int>(item / lanes);
    const int in_layer = spreading.mesh.points[1];
    spreading.add_to_row<lanes>(&grid(row, 0), static_cast<int>(item % lanes), row / in_layer,
                                row % in_layer);
  };
  for_each(backend, rows * lanes, gather, std::clamp<Index>(rows / (8 * exec.threads()), 1, 256));
}

/// The grid, row by row. Each row is followed by max_window_width numbers that mean nothing.
template <class Backend>
Array<double, 2> spread_particles(Backend backend, const Mesh& mesh,
                                  const particles::Positions& positions, const Weights& weights) {
  const Index length = mesh.points[2];
  Array<double, 2> grid(backend.exec,
                        {Index{mesh.points[0]} * mesh.points[1], length + max_window_width});
  fill(backend, grid, 0.0);
  // Batches bound the memory for the windows' values.
  const Index batch = std::max<Index>(Index{1} << 20, grid.size() / 64);
  const View<double, 2> cells = grid.view();
  for (Index first = 0; first < positions.size(); first += batch) {
    spread_batch(backend, mesh, positions, weights, first,
                 std::min(batch, positions.size() - first), cells);
  }
  for_each(backend, grid.extent(0) * max_window_width, [=] AMORPHA_HD(Index k) {
    const Index row = k / max_window_width;
    const Index column = k % max_window_width;
    cells(row, column) += cells(row, length + column);
  });
  return grid;
}

}  // namespace amorpha::glass
