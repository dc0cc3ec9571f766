#include "core/cuda_backend.cuh"
#include "particles/fields/coarse_grain_impl.hpp"

namespace amorpha::particles {

template struct MapKernels<Cuda>;

}  // namespace amorpha::particles
