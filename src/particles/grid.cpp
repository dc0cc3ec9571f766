#include "particles/grid.hpp"

#include <algorithm>
#include <amorpha/particles/neighbors.hpp>

namespace amorpha::particles {
namespace {

constexpr double most_bins_per_axis = 0x1p28;  // Windows are counted in an int.
constexpr double most_bins = 0x1p62;

/// The stretch of an axis that is binned, in fractions of its lattice vector.
struct Stretch {
  double start = 0.0;
  double length = 1.0;
  bool periodic = true;
};

Stretch stretch_of(bool periodic, Range<double> span, double reach, double longest) {
  const double occupied = span.high - span.low;
  if (!periodic || occupied + longest < 1.0) {
    return {.start = span.low, .length = std::max(occupied, reach), .periodic = false};
  }
  // Wrapping rounds a position, so the period is laid where the particles already are.
  return {.start = occupied < 2.0 ? 0.5 * (span.low + span.high) - 0.5 : 0.0};
}

}  // namespace

void refuse_crowding(double reach, double neighbors) {
  throw InvalidArgument(concat("a cutoff of ", reach, " reaches about ", neighbors,
                               " neighbours from each particle, but the limit is ", max_neighbors,
                               "; check that the cutoff, positions and cell share one unit"));
}

Grid plan_grid(const Cell& cell, const CellMatrix& vectors,
               const std::array<Range<double>, max_dimension>& spans, Index n, double reach,
               double longest) {
  const auto dimension = static_cast<std::size_t>(cell.dimension);
  const CellMatrix normals = reciprocal(vectors);
  Grid grid;
  grid.slack = 1e-9 * longest;
  double wrapping = 0.0;
  for (std::size_t a = 0; a < dimension; ++a) {
    const double farthest = std::max(std::abs(spans[a].low), std::abs(spans[a].high));
    require(!cell.periodic[a] || farthest < farthest_image, "a particle lies ", farthest,
            " cells from the origin, but the limit is ", farthest_image);
    grid.slack += 0x1p-46 * (farthest + (cell.periodic[a] ? 1.0 : 0.0)) * norm(vectors[a]);
    if (cell.periodic[a]) wrapping += 0x1p-48 * (farthest + 1.0) * norm(vectors[a]);
  }
  grid.coincident = wrapping * wrapping;

  std::array<Stretch, max_dimension> stretches;
  CellVector bins{1.0, 1.0, 1.0, 1.0};
  double images = 1.0;
  auto per_cube = static_cast<double>(n);  // Particles in a cube of one reach.
  for (std::size_t a = 0; a < dimension; ++a) {
    const double fraction = (reach + grid.slack) * norm(normals[a]);
    const double widest = (longest + grid.slack) * norm(normals[a]);
    stretches[a] = stretch_of(cell.periodic[a], spans[a], fraction, widest);
    bins[a] = stretches[a].length / fraction;
    per_cube /= bins[a];
    if (stretches[a].periodic) images *= std::max(1.0, 2.0 * widest);
  }
  if (!(images <= 4.0 * max_neighbors)) refuse_crowding(longest, std::max(images, 4.0 * per_cube));

  // About one particle in a bin makes runs tight without making the table large.
  bins[0] *= std::clamp(std::round(per_cube), 2.0, 8.0);
  for (double& count : bins) count = std::clamp(std::floor(count), 1.0, most_bins_per_axis);
  while (bins[0] * bins[1] * bins[2] * bins[3] > most_bins) {
    double& largest = *std::ranges::max_element(bins);
    largest = std::floor(0.5 * largest);
  }

  for (std::size_t a = 0; a < dimension; ++a) {
    const double scale = bins[a] / stretches[a].length;
    grid.axes[a] = {.edge = vectors[a],
                    .normal = scale * normals[a],
                    .start = scale * stretches[a].start,
                    .per_length = scale * norm(normals[a]),
                    .per_bin = 1.0 / bins[a],
                    .bins = static_cast<int>(bins[a]),
                    .periodic = stretches[a].periodic};
    grid.bins *= static_cast<std::uint64_t>(bins[a]);
  }
  return grid;
}

}  // namespace amorpha::particles
