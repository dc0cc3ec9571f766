#include "core/cuda_backend.cuh"
#include "sparse/assembly_impl.hpp"

namespace amorpha::sparse {

template struct AssemblyKernels<Cuda>;

}  // namespace amorpha::sparse
