#include "particles/fields/slabs.hpp"

#include <algorithm>
#include <cmath>

namespace amorpha::particles {
namespace {

void require_edge(const Cell& given, int axis) {
  require(given.vectors[axis] != CellVector{}, "profile: cell vector ", axis,
          " is zero, so there is nothing to cut into slabs; give a cell, also for open axes");
}

CellVector center_of(const Cell& cell) {
  CellVector center{};
  for (int b = 0; b < cell.dimension; ++b) {
    center[b] = cell.origin[b];
    for (int a = 0; a < cell.dimension; ++a) center[b] += 0.5 * cell.vectors[a][b];
  }
  return center;
}

void wrap_about(const CellVector& center, const Cell& cell, const CellMatrix& vectors,
                Slabs& slabs) {
  const CellMatrix duals = reciprocal(vectors);
  slabs.wraps = true;
  slabs.center = center;
  for (int a = 0; a < cell.dimension; ++a) {
    if (!cell.periodic[a]) continue;
    slabs.periods[a] = vectors[a];
    slabs.duals[a] = duals[a];
  }
}

void cut_across(const CellVector& direction, const Cell& given, const Cell& cell, Slabs& slabs) {
  double span = 0.0;
  for (int a = 0; a < cell.dimension; ++a) {
    const double rise = std::abs(dot(cell.vectors[a], direction));
    if (rise > 0.0) require_edge(given, a);
    span += rise;
  }
  wrap_about(center_of(cell), cell, cell.vectors, slabs);
  for (int a = 0; a < cell.dimension; ++a) slabs.normal[a] = direction[a] / span;
  slabs.start = dot(slabs.center, slabs.normal) - 0.5;
}

void cut_by_planes(const CellVector& indices, const Cell& given, const Cell& cell, Slabs& slabs) {
  const CellMatrix duals = reciprocal(cell.vectors);
  CellVector normal{};
  slabs.periodic = true;
  for (int a = 0; a < cell.dimension; ++a) {
    require(indices[a] == std::round(indices[a]), "profile: a Miller index is ", indices[a],
            ", but must be an integer");
    slabs.periodic &= indices[a] == 0.0 || cell.periodic[a];
    for (int b = 0; b < cell.dimension; ++b) normal[b] += indices[a] * duals[a][b];
  }
  slabs.normal = normal;
  slabs.start = dot(cell.origin, normal);
  if (!slabs.periodic) cut_across(normal, given, cell, slabs);
}

void cut_into_shells(const std::optional<CellVector>& point, const Cell& given, const Cell& cell,
                     Slabs& slabs) {
  const CellVector middle = center_of(cell);
  wrap_about(point.value_or(middle), cell, binning_vectors(cell), slabs);
  slabs.radius = HUGE_VAL;
  for (int a = 0; a < cell.dimension; ++a) {
    if (cell.periodic[a]) slabs.radius = std::min(slabs.radius, 0.5 / norm(slabs.duals[a]));
  }
  const bool is_open = std::isinf(slabs.radius);
  for (int a = 0; a < cell.dimension && (is_open || !point); ++a) require_edge(given, a);
  if (!is_open) return;
  slabs.radius = 0.0;
  for (unsigned corner = 0; corner < 1U << cell.dimension; ++corner) {
    CellVector reach{};
    for (int b = 0; b < cell.dimension; ++b) {
      reach[b] = middle[b] - slabs.center[b];
      for (int a = 0; a < cell.dimension; ++a)
        reach[b] += ((corner >> a & 1U) != 0 ? 0.5 : -0.5) * cell.vectors[a][b];
    }
    slabs.radius = std::max(slabs.radius, norm(reach));
  }
}

}  // namespace

Slabs slabs_of(const Cell& cell, const ProfileOptions& options) {
  const Cell whole = completed(cell);
  require(options.bins >= 1 && options.bins <= max_profile_bins, "profile: bins is ", options.bins,
          ", but must be 1 to ", max_profile_bins);
  Slabs slabs{.dimension = cell.dimension, .count = options.bins};
  if (options.cut == Cut::axis) {
    require(options.axis >= 0 && options.axis < cell.dimension, "profile: there is no axis ",
            options.axis, " in ", cell.dimension, " dimensions; axes count from 0");
    require_edge(cell, options.axis);
    slabs.normal = reciprocal(whole.vectors)[options.axis];
    slabs.start = dot(whole.origin, slabs.normal);
    slabs.periodic = whole.periodic[options.axis];
    return slabs;
  }
  const CellVector vector = options.vector.value_or(CellVector{});
  for (int a = 0; a < std::ssize(vector); ++a) {
    require(std::isfinite(vector[a]), "profile: the direction or point is not finite");
    require(a < cell.dimension || vector[a] == 0.0, "profile: the direction or point has ", a + 1,
            " components, but the frame ", cell.dimension, " dimensions");
  }
  if (options.cut == Cut::shells) {
    cut_into_shells(options.vector, cell, whole, slabs);
  } else {
    require(vector != CellVector{}, "profile: the direction is zero");
    (options.cut == Cut::planes ? cut_by_planes : cut_across)(vector, cell, whole, slabs);
  }
  return slabs;
}

}  // namespace amorpha::particles
