#include "core/cuda_backend.cuh"
#include "particles/identity_impl.hpp"

namespace amorpha::particles {

template struct IdentityKernels<Cuda>;

}  // namespace amorpha::particles
