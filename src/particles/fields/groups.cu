#include "core/cuda_backend.cuh"
#include "particles/fields/groups_impl.hpp"

namespace amorpha::particles {

template struct GroupKernels<Cuda>;

}  // namespace amorpha::particles
