#include "core/cuda_backend.cuh"
#include "particles/structure/search_impl.hpp"

namespace amorpha::particles {

template struct SearchKernels<Cuda>;

}  // namespace amorpha::particles
