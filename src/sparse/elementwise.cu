#include "core/cuda_backend.cuh"
#include "sparse/complex_impl.hpp"
#include "sparse/elementwise_impl.hpp"

namespace amorpha::sparse {

template struct ComplexKernels<Cuda>;
template struct ElementwiseKernels<Cuda>;

}  // namespace amorpha::sparse
