#include "core/cuda_backend.cuh"
#include "sparse/elementwise_impl.hpp"

namespace amorpha::sparse {

template struct ElementwiseKernels<Cuda>;

}  // namespace amorpha::sparse
