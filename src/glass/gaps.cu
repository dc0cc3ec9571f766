#include "core/cuda_backend.cuh"
#include "glass/gaps_impl.hpp"

namespace amorpha::glass {

template struct GapKernels<Cuda>;

}  // namespace amorpha::glass
