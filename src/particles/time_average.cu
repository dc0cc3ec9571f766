#include "core/cuda_backend.cuh"
#include "particles/time_average_impl.hpp"

namespace amorpha::particles {

template struct TimeAverageKernels<Cuda>;

}  // namespace amorpha::particles
