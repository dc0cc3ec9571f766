#include "core/cuda_backend.cuh"
#include "particles/structure/nearest_impl.hpp"

namespace amorpha::particles {

template struct NearestKernels<Cuda>;

}  // namespace amorpha::particles
