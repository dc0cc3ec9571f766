#include "core/cuda_backend.cuh"
#include "sparse/structure_impl.hpp"

namespace amorpha::sparse {

template struct StructureKernels<Cuda>;

}  // namespace amorpha::sparse
