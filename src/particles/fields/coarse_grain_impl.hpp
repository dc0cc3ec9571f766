#pragma once

#include <amorpha/particles/statistics.hpp>

#include "core/histogram.hpp"
#include "particles/lattice.hpp"

namespace amorpha::particles {

/// Where the Gaussian is cut off, in lengths. Its weight there is 4 · 10⁻⁶.
inline constexpr double gaussian_reach = 5.0;

/// exp(−t) for 0 ≤ t ≤ 12.5, to 10⁻¹⁰ of itself, with the same bits on every device.
AMORPHA_HD inline double decay(double t) {
  const double x = t * (-1.0 / 64);
  const double square = x * x;
  const double low = (1.0 + x) + square * (1.0 / 2 + x * (1.0 / 6));
  const double high = (1.0 / 24 + x * (1.0 / 120)) +
                      square * ((1.0 / 720 + x * (1.0 / 5040)) + square * (1.0 / 40320));
  double power = low + (square * square) * high;
  power *= power;
  power *= power;
  power *= power;
  power *= power;
  power *= power;
  return power * power;
}

/// One of a map's two axes. The coordinate x · dual − start counts pixels, whose middles are the
/// grid points.
struct MapAxis {
  CellVector dual = {};
  double start = 0.0;
  Vector<2> step = {};  ///< From one pixel to the next, in the plane.
  Index points = 1;
  Index margin = 0;  ///< If it is open: the pixels beyond each end that reach a grid point.
  bool periodic = false;

  [[nodiscard]] AMORPHA_HD Index bins() const { return points + 2 * margin; }

  /// Wrapped if it is periodic, and counted from the margin's start.
  [[nodiscard]] AMORPHA_HD double coordinate(const Positions& positions, Index row,
                                             int dimension) const {
    double u = -start;
    for (int a = 0; a < dimension; ++a) u += positions(row, a) * dual[a];
    if (!periodic) return u + static_cast<double>(margin);
    const auto period = static_cast<double>(points);
    u -= period * std::floor(u / period);
    return u >= 0.0 && u < period ? u : 0.0;
  }
};

struct MapGrid {
  MapAxis slow;
  MapAxis fast;
  Vector<2> corner = {};
  int dimension = 2;
  /// For an offset of (i, j) pixels along the slow and the fast axis, r² in lengths is
  /// (i · height)² + ((j + i · lean) · width)².
  double height = 0.0;
  double width = 0.0;
  double lean = 0.0;
};

template <class Backend>
struct MapKernels {
  /// The range of x · dual over the particles.
  static Range<double> extent(Backend backend, Positions positions, CellVector dual, int dimension);
  static FieldMap smooth(Backend backend, Positions positions, View<const double, 1> values,
                         View<const bool, 1> selected, MapGrid grid);
};

template <class Backend>
Range<double> MapKernels<Backend>::extent(Backend backend, Positions positions, CellVector dual,
                                          int dimension) {
  const auto range_of = [=] AMORPHA_HD(Index row) -> Range<double> {
    double u = 0.0;
    for (int a = 0; a < dimension; ++a) u += positions(row, a) * dual[a];
    return {u, u};
  };
  return reduce(backend, positions.size(), Range<double>{}, range_of, Merge{});
}

struct MapSource {
  double slow;
  double fast;
  double value;
};

/// The particles by pixel, from which each grid point gathers.
struct MapSources {
  MapGrid grid;
  const MapSource* sources;
  const std::int32_t* starts;

  /// Σ w v and Σ w at a point. Each row of pixels within reach is one run of sources for each
  /// period that it spans.
  [[nodiscard]] AMORPHA_HD Vector<2> sums_at(double u, double v) const {
    const auto floored = [](double x) { return static_cast<Index>(std::floor(x)); };
    const auto turn_of = [](Index k, Index period) {
      return k >= 0 && k < period ? 0 : (k < 0 ? k - period + 1 : k) / period;
    };
    const Index rows = grid.slow.bins();
    const Index columns = grid.fast.bins();
    const double reach = gaussian_reach / grid.height;
    Vector<2> sums{};
    for (Index i = floored(u - reach); i <= floored(u + reach); ++i) {
      const Index slow_turn = turn_of(i, rows);
      if (slow_turn != 0 && !grid.slow.periodic) continue;
      const double offset = static_cast<double>(i) + 0.5 - u;
      const double nearest = Greatest{}(std::abs(offset) - 0.5, 0.0) * grid.height;
      const double chord = Greatest{}(gaussian_reach * gaussian_reach - nearest * nearest, 0.0);
      const double half = std::sqrt(chord) / grid.width + 0.5 * std::abs(grid.lean);
      Index j = floored(v - offset * grid.lean - half);
      Index end = floored(v - offset * grid.lean + half) + 1;
      if (!grid.fast.periodic) {
        j = j > 0 ? j : 0;
        end = end < columns ? end : columns;
      }
      const std::int32_t* row_starts = starts + (i - slow_turn * rows) * columns;
      while (j < end) {
        const Index base = turn_of(j, columns) * columns;
        const Index stop = end < base + columns ? end : base + columns;
        add_run(row_starts[j - base], row_starts[stop - base],
                u - static_cast<double>(slow_turn * rows), v - static_cast<double>(base), sums);
        j = stop;
      }
    }
    return sums;
  }

  /// The weights of some sources are found first, in a loop without branches that a CPU vectorises.
  AMORPHA_HD void add_run(Index begin, Index end, double u, double v, Vector<2>& sums) const {
    constexpr Index batch = 8;
    constexpr double farthest = 0.5 * gaussian_reach * gaussian_reach;
    for (Index first = begin; first < end; first += batch) {
      Vector<batch> exponents{};
      Vector<batch> weights{};
      const Index count = end - first < batch ? end - first : batch;
      for (Index k = 0; k < count; ++k) {
        const double offset = sources[first + k].slow - u;
        const double across = offset * grid.height;
        const double along = (sources[first + k].fast - v + offset * grid.lean) * grid.width;
        exponents[k] = 0.5 * (across * across + along * along);
      }
      for (Index k = 0; k < batch; ++k) weights[k] = decay(exponents[k]);
      for (Index k = 0; k < count; ++k) {
        if (exponents[k] > farthest) continue;
        sums[0] += weights[k] * sources[first + k].value;
        sums[1] += weights[k];
      }
    }
  }
};

template <class Backend>
FieldMap MapKernels<Backend>::smooth(Backend backend, Positions positions,
                                     View<const double, 1> values, View<const bool, 1> selected,
                                     MapGrid grid) {
  const Executor& exec = backend.exec;
  const Index n = positions.size();
  const Index pixels = grid.slow.bins() * grid.fast.bins();
  const auto source_of = [=] AMORPHA_HD(Index row) -> MapSource {
    return {grid.slow.coordinate(positions, row, grid.dimension),
            grid.fast.coordinate(positions, row, grid.dimension), values(row)};
  };
  const Bins bins = sort_into_bins(backend, n, pixels, [=] AMORPHA_HD(Index row) -> Index {
    const MapSource at = source_of(row);
    const bool is_near = at.slow >= 0.0 && at.slow < static_cast<double>(grid.slow.bins()) &&
                         at.fast >= 0.0 && at.fast < static_cast<double>(grid.fast.bins());
    if (!is_near || !selected(row) || std::isnan(at.value)) return pixels;
    return static_cast<Index>(at.slow) * grid.fast.bins() + static_cast<Index>(at.fast);
  });
  Array<MapSource, 1> sorted(exec, {n});
  MapSource* source = sorted.data();
  const std::int32_t* item = bins.items.data();
  for_each(backend, n, [=] AMORPHA_HD(Index k) { source[k] = source_of(item[k]); });

  const auto plane = [&] { return Array<double, 2>(exec, {grid.slow.points, grid.fast.points}); };
  FieldMap map{plane(), plane(), plane()};
  double* x = map.x.data();
  double* y = map.y.data();
  double* mean = map.values.data();
  const MapSources sources{grid, source, bins.starts.data()};
  const double least_weight = decay(0.5 * 3.0 * 3.0);
  const auto gather = [=] AMORPHA_HD(Index point) {
    const MapGrid& at = sources.grid;
    const Index row = point / at.fast.points;
    const double u = static_cast<double>(row) + 0.5;
    const double v = static_cast<double>(point % at.fast.points) + 0.5;
    x[point] = at.corner[0] + u * at.slow.step[0] + v * at.fast.step[0];
    y[point] = at.corner[1] + u * at.slow.step[1] + v * at.fast.step[1];
    const Vector<2> sums = sources.sums_at(u + static_cast<double>(at.slow.margin),
                                           v + static_cast<double>(at.fast.margin));
    mean[point] =
        sums[1] >= least_weight ? sums[0] / sums[1] : std::numeric_limits<double>::quiet_NaN();
  };
  for_each(backend, map.values.size(), gather, 16);
  return map;
}

}  // namespace amorpha::particles
