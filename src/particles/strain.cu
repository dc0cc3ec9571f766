#include "core/cuda_backend.cuh"
#include "particles/strain_impl.hpp"

namespace amorpha::particles {

template struct StrainKernels<Cuda>;

}  // namespace amorpha::particles
