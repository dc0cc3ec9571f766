#include "core/cuda_backend.cuh"
#include "glass/structure_factor_impl.hpp"

namespace amorpha::glass {

template struct StructureFactorKernels<Cuda>;

}  // namespace amorpha::glass
