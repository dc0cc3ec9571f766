#include "core/cuda_backend.cuh"
#include "particles/statistics_impl.hpp"

namespace amorpha::particles {

template struct StatisticsKernels<Cuda>;

}  // namespace amorpha::particles
