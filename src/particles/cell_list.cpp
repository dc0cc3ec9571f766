#include "core/cpu_backend.hpp"
#include "particles/cell_list_impl.hpp"

namespace amorpha::particles {

extern template struct CellListKernels<Cuda>;

CellList build_cell_list(const Executor& exec, const Frame& frame, const NeighborOptions& options,
                         std::string_view name) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return CellListKernels<Backend>::build(backend, frame, options, name);
  });
}

void check_positions(const Executor& exec, const Frame& frame, std::string_view name) {
  dispatch(exec, [&]<class Backend>(Backend backend) {
    CellListKernels<Backend>::check_positions(backend, frame, name);
  });
}

}  // namespace amorpha::particles
