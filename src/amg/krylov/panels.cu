#include "amg/krylov/cuda_lanes.cuh"
#include "amg/krylov/panels_impl.hpp"

namespace amorpha::amg::krylov {

template struct PanelKernels<Cuda>;

}  // namespace amorpha::amg::krylov
