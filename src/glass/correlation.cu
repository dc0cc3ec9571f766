#include "core/cuda_backend.cuh"
#include "glass/correlation_impl.hpp"

namespace amorpha::glass {

template struct CorrelationKernels<Cuda>;

}  // namespace amorpha::glass
