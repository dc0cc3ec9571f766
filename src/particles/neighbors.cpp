#include "core/cpu_backend.hpp"
#include "particles/neighbors_impl.hpp"

namespace amorpha::particles {

extern template struct NeighborKernels<Cuda>;

NeighborList neighbor_list(const Executor& exec, const Frame& frame, const NeighborOptions& options,
                           const ListOptions& wanted) {
  constexpr std::string_view name = "neighbor_list: the frame";
  validate(options);
  require(!wanted.areas || options.voronoi, "neighbor_list: only Voronoi neighbours have areas");
  require(!wanted.half || options.nearest == 0,
          "neighbor_list: the nearest neighbours are not mutual, so they have no half list");
  check_frame(exec, frame, name);
  const CellList list = build_cell_list(exec, frame, options, name);
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return NeighborKernels<Backend>::collect(backend, list, frame.positions, wanted);
  });
}

}  // namespace amorpha::particles
