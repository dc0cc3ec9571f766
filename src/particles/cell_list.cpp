#include "core/cpu_bin_counts.hpp"
#include "particles/cell_list_impl.hpp"
#include "particles/structure/stored_bonds.hpp"

namespace amorpha::particles {

extern template struct CellListKernels<Cuda>;

int cheapest_size_class(const std::vector<Index>& counts, int dimension) {
  // A far candidate is tested twice without the screen, and its bonds take the careful fit.
  constexpr double far_weight = 10.0;
  const auto volume = [dimension](double radius) {
    double power = 1.0;
    for (int a = 0; a < dimension; ++a) power *= radius;
    return power;
  };
  std::array<double, size_classes> radii{1.0};
  for (int k = 1; k < size_classes; ++k) radii[k] = radii[k - 1] / size_class_ratio;
  std::array<double, size_classes> costs{};
  for (int cap = 0; cap < size_classes; ++cap) {
    for (int k = 0; k < size_classes; ++k) {
      const double far = k < cap ? far_weight * volume(2.0 * radii[k]) : 0.0;
      costs[cap] +=
          static_cast<double>(counts[k]) * (volume(radii[std::max(k, cap)] + radii[cap]) + far);
    }
  }
  const double least = std::ranges::min(costs);
  if (costs[0] < 2.0 * least) return 0;
  // The largest cap that does nearly as well, as finer bins would be empty ones for the large to
  // walk.
  const auto is_cheap = [&](double cost) { return cost <= 1.15 * least; };
  return static_cast<int>(std::ranges::find_if(costs, is_cheap) - costs.begin());
}

CellList build_cell_list(const Executor& exec, const Frame& frame, const NeighborOptions& options,
                         std::string_view name, Binning kind) {
  if (!frame.positions.empty() && !options.is_by_cutoff()) {
    return options.voronoi ? list_voronoi_faces(exec, frame, *options.voronoi, name)
                           : list_nearest(exec, frame, options.nearest, name);
  }
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return CellListKernels<Backend>::build(backend, frame, options, name, kind);
  });
}

void check_positions(const Executor& exec, const Frame& frame, std::string_view name) {
  dispatch(exec, [&]<class Backend>(Backend backend) {
    CellListKernels<Backend>::check_positions(backend, frame, name);
  });
}

}  // namespace amorpha::particles
