#include <cmath>

#include "core/cpu_backend.hpp"
#include "particles/cell_list.hpp"
#include "particles/field.hpp"
#include "particles/fields/coarse_grain_impl.hpp"

namespace amorpha::particles {

extern template struct MapKernels<Cuda>;

namespace {

/// A frame as seen along one of its cell vectors, or a 2D frame as it is.
struct Projection {
  Cell plane;
  std::array<CellVector, 2> rows{};  ///< A point x is seen at x · rows[k] + shift[k].
  Vector<2> shift{};
};

// Only a projection along a period puts all images of a particle on images in the plane.
Projection projection_of(const Cell& cell, int axis) {
  const bool is_flat = cell.dimension == 2;
  require(is_flat || (axis >= 0 && axis < 3), "coarse_grain: there is no axis ", axis,
          " in 3 dimensions; axes count from 0");
  if (is_flat) axis = 2;
  CellVector sight{};
  sight[axis] = 1.0;
  if (!is_flat && cell.periodic[axis]) sight = cell.vectors[axis];
  require(sight[axis] != 0.0, "coarse_grain: cell vector ", axis, " has no ", "xyz"[axis],
          " component, so nothing can be seen along it; choose another axis");
  const std::array kept{axis == 0 ? 1 : 0, axis == 2 ? 1 : 2};
  Projection seen{.plane = {.dimension = 2}};
  for (std::size_t k = 0; k < 2; ++k) {
    const double slope = sight[kept[k]] / sight[axis];
    seen.rows[k][kept[k]] = 1.0;
    seen.rows[k][axis] = -slope;
    seen.shift[k] = is_flat ? 0.0 : slope * cell.origin[axis];
    seen.plane.origin[k] = cell.origin[kept[k]];
    seen.plane.periodic[k] = cell.periodic[kept[k]];
    for (std::size_t edge = 0; edge < 2; ++edge) {
      const CellVector& vector = cell.vectors[kept[edge]];
      seen.plane.vectors[edge][k] = vector[kept[k]] - (is_flat ? 0.0 : slope * vector[axis]);
    }
  }
  return seen;
}

MapGrid grid_for(const Executor& exec, const Frame& frame, const MapOptions& options) {
  constexpr double most_widths = 10.0;
  const double length = options.length;
  const double spacing = options.spacing > 0.0 ? options.spacing : length / 2;
  const Projection seen = projection_of(frame.cell, options.axis);
  const Cell plane = completed(seen.plane);
  const CellMatrix duals = reciprocal(plane.vectors);
  MapGrid grid{.slow = {}, .fast = {}, .corner = head<2>(plane.origin)};
  grid.dimension = frame.cell.dimension;
  double bins = 1.0;
  for (std::size_t k = 0; k < 2; ++k) {
    MapAxis& axis = k == 0 ? grid.slow : grid.fast;
    CellVector dual{};
    for (int a = 0; a < grid.dimension; ++a)
      dual[a] = duals[k][0] * seen.rows[0][a] + duals[k][1] * seen.rows[1][a];
    const double start =
        dot(head<2>(duals[k]), head<2>(plane.origin)) - dot(head<2>(duals[k]), seen.shift);
    Range<double> covered{start, start + 1.0};
    if (seen.plane.vectors[k] == CellVector{} && !frame.positions.empty()) {
      covered = dispatch(exec, [&]<class Backend>(Backend backend) {
        return MapKernels<Backend>::extent(backend, frame.positions, dual, grid.dimension);
      });
      const double lacking = std::max(0.0, spacing - (covered.high - covered.low));
      covered = {covered.low - lacking / 2, covered.high + lacking / 2};
    }
    const double span = covered.high - covered.low;
    const double width = span / norm(duals[k]);
    const double points = std::ceil(span * norm(plane.vectors[k]) / spacing);
    const double margin =
        plane.periodic[k] ? 0.0 : std::ceil(gaussian_reach * length * points / width);
    bins *= points + 2 * margin;
    require(length <= most_widths * width, "coarse_grain: the length is ", length,
            ", but must be at most ", most_widths, " times the cell's width of ", width);
    require(points * static_cast<double>(grid.slow.points) <= static_cast<double>(max_map_points) &&
                bins <= 4.0 * static_cast<double>(max_map_points),
            "coarse_grain: at a spacing of ", spacing, " the map would have more than ",
            max_map_points, " points; give a greater length or spacing");
    axis.points = static_cast<Index>(points);
    axis.margin = static_cast<Index>(margin);
    axis.periodic = plane.periodic[k];
    axis.start = covered.low * points / span;
    for (int a = 0; a < grid.dimension; ++a) axis.dual[a] = dual[a] * points / span;
    for (std::size_t a = 0; a < 2; ++a) {
      axis.step[a] = plane.vectors[k][a] * span / points;
      grid.corner[a] += (covered.low - start) * plane.vectors[k][a];
    }
  }
  const Vector<2>& slow = grid.slow.step;
  const Vector<2>& fast = grid.fast.step;
  grid.width = norm(fast) / length;
  grid.lean = dot(slow, fast) / dot(fast, fast);
  grid.height = std::abs(slow[0] * fast[1] - slow[1] * fast[0]) / (norm(fast) * length);
  return grid;
}

}  // namespace

FieldMap coarse_grain(const Executor& exec, const Frame& frame, View<const double, 1> values,
                      View<const bool, 1> selected, const MapOptions& options) {
  constexpr std::string_view name = "coarse_grain: the frame";
  check_frame(exec, frame, name);
  check_positions(exec, frame, name);
  check_field(exec, frame.positions.size(), values, selected, "coarse_grain");
  require(frame.cell.dimension == 2 || frame.cell.dimension == 3, name, " has ",
          frame.cell.dimension, " dimensions, but must have 2 or 3");
  require(options.length > 0.0 && std::isfinite(options.length), "coarse_grain: the length is ",
          options.length, ", but must be positive");
  // A finer grid shows no more, and each particle would cost more.
  require(options.spacing == 0.0 ||
              (options.spacing >= options.length / 8 && std::isfinite(options.spacing)),
          "coarse_grain: the spacing is ", options.spacing,
          ", but must be at least an eighth of the length, ", options.length / 8);
  const MapGrid grid = grid_for(exec, frame, options);
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return MapKernels<Backend>::smooth(backend, frame.positions, values, selected, grid);
  });
}

}  // namespace amorpha::particles
