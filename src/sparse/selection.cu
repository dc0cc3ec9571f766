#include "core/cuda_backend.cuh"
#include "sparse/boundary_impl.hpp"
#include "sparse/selection_impl.hpp"

namespace amorpha::sparse {

template struct BoundaryKernels<Cuda>;
template struct RightSideKernels<Cuda, float>;
template struct RightSideKernels<Cuda, double>;
template struct SelectionKernels<Cuda>;

}  // namespace amorpha::sparse
