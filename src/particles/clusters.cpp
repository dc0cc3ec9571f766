#include "core/cpu_backend.hpp"
#include "particles/clusters_impl.hpp"
#include "particles/field.hpp"

namespace amorpha::particles {

extern template struct ClusterKernels<Cuda>;

Clusters find_clusters(const Executor& exec, const Frame& frame, View<const double, 1> values,
                       View<const bool, 1> selected, double threshold,
                       const NeighborOptions& options) {
  constexpr std::string_view name = "find_clusters: the frame";
  validate(options);
  require(!std::isnan(threshold), "find_clusters: the threshold is NaN");
  check_frame(exec, frame, name);
  check_field(exec, frame.positions.size(), values, selected, "find_clusters");
  const CellList list = build_cell_list(exec, frame, options, name);
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return ClusterKernels<Backend>::find(backend, list, values, selected, threshold);
  });
}

}  // namespace amorpha::particles
