#include "particles/fields/extent.hpp"

#include <algorithm>
#include <span>

#include "particles/lattice.hpp"

namespace amorpha::particles {

Extent::Extent(const Executor& exec, View<const double, 2> positions, const Cell& cell) {
  const auto edges = std::span(cell.vectors).first(cell.dimension);
  if (std::ranges::count(edges, CellVector{}) == 0) return;
  const Array<double, 2> points = to_host(exec, positions);
  const CellMatrix duals = reciprocal(completed(cell).vectors);
  for (Index row = 0; row < points.extent(0); ++row) {
    for (int a = 0; a < cell.dimension; ++a) {
      double u = 0.0;
      for (int b = 0; b < cell.dimension; ++b) u += points(row, b) * duals[a][b];
      low_[a] = row == 0 ? u : std::min(low_[a], u);
      high_[a] = row == 0 ? u : std::max(high_[a], u);
    }
  }
}

Cell Extent::applied(Cell cell, double least) const {
  const Cell whole = completed(cell);
  const CellMatrix duals = reciprocal(whole.vectors);
  for (int a = 0; a < cell.dimension; ++a) {
    const double span = std::max(high_[a] - low_[a], least);
    if (cell.vectors[a] != CellVector{} || span == 0.0) continue;
    const double shift = (low_[a] + high_[a] - span) / 2 - dot(whole.origin, duals[a]);
    for (int b = 0; b < cell.dimension; ++b) {
      cell.vectors[a][b] = span * whole.vectors[a][b];
      cell.origin[b] += shift * whole.vectors[a][b];
    }
  }
  return cell;
}

}  // namespace amorpha::particles
