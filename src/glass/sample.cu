#include "core/cuda_backend.cuh"
#include "glass/sample_impl.hpp"

namespace amorpha::glass {

template struct SampleKernels<Cuda>;

}  // namespace amorpha::glass
