#include "core/cuda_backend.cuh"
#include "particles/fields/ranks_impl.hpp"

namespace amorpha::particles {

template struct RankKernels<Cuda>;

}  // namespace amorpha::particles
