#include "core/cuda_backend.cuh"
#include "glass/vapour_impl.hpp"

namespace amorpha::glass {

template struct VapourKernels<Cuda, 2>;
template struct VapourKernels<Cuda, 3>;

}  // namespace amorpha::glass
