#include "core/cuda_backend.cuh"
#include "sparse/assembly_impl.hpp"
#include "sparse/given_csr_impl.hpp"

namespace amorpha::sparse {

template struct AssemblyKernels<Cuda>;
template struct GivenCsrKernels<Cuda>;

}  // namespace amorpha::sparse
