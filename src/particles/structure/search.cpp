#include <span>

#include "core/cpu_bin_counts.hpp"
#include "particles/structure/search_impl.hpp"

namespace amorpha::particles {

extern template struct SearchKernels<Cuda>;

namespace {

/// The least length at which `suffices` holds, to 1%, by steps that round alike everywhere.
template <class Suffices>
double least_length(double low, double high, Suffices suffices) {
  while (high > 1.01 * low) {
    const double middle = std::sqrt(low) * std::sqrt(high);
    (suffices(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace

double Search::radius_of(double count) const {
  return scale * least_length(1e-3, 1e3, [&](double ratio) {
           double held = rank;
           for (int a = 0; a < dimension; ++a) held *= ratio;
           return held >= count;
         });
}

double even_radius(const Cell& cell, const CellMatrix& vectors,
                   const std::array<Range<double>, max_dimension>& spans, Index n, double count) {
  constexpr std::array<double, max_dimension> ball_in_cube{1.0, 0.785, 0.524, 0.308};
  const CellMatrix normals = reciprocal(vectors);
  CellVector widths{};
  for (int a = 0; a < cell.dimension; ++a)
    widths[a] = (cell.periodic[a] ? 1.0 : spans[a].high - spans[a].low) / norm(normals[a]);
  const double widest = std::ranges::max(widths);
  if (!(widest > 1e-50)) return 1.0;
  const bool repeats = std::ranges::count(cell.periodic, true) > 0;
  return least_length(1e-60, repeats ? count * widest : widest, [&](double radius) {
    double held = static_cast<double>(n) * ball_in_cube.at(cell.dimension - 1);
    for (int a = 0; a < cell.dimension; ++a)
      held *= cell.periodic[a] || 2.0 * radius < widths[a] ? 2.0 * radius / widths[a] : 1.0;
    return held >= count;
  });
}

std::pair<CellVector, double> cube_around(const Grid& grid, int dimension) {
  CellVector corner{};
  CellVector extents{};
  for (const GridAxis& axis : std::span(grid.axes).first(dimension)) {
    const CellVector step = (1.0 / dot(axis.edge, axis.normal)) * axis.edge;  // Across one bin.
    for (int b = 0; b < dimension; ++b) {
      corner[b] += (axis.start + (step[b] < 0.0 ? axis.bins : 0)) * step[b];
      extents[b] += axis.bins * std::abs(step[b]);
    }
  }
  return {corner, 1.00001 * std::ranges::max(extents)};
}

std::array<Period, max_dimension> periods_of(const CellList& list) {
  std::array<Period, max_dimension> periods;
  for (int a = 0; a < list.cell.dimension; ++a) {
    if (!list.cell.periodic[a]) continue;
    const GridAxis& axis = list.grid.axes[a];
    const double per_bin = 1.0 / dot(axis.edge, axis.normal);
    periods[a] = {per_bin * axis.normal, per_bin * axis.start, per_bin * axis.per_length,
                  farthest_packed_image};
  }
  return periods;
}

Search build_search(const Executor& exec, const Frame& frame, const SearchGoal& goal,
                    std::string_view name) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return SearchKernels<Backend>::build(backend, frame, goal, name);
  });
}

}  // namespace amorpha::particles
