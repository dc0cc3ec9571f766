#include "core/cuda_backend.cuh"
#include "particles/fields/statistics_impl.hpp"

namespace amorpha::particles {

template struct StatisticsKernels<Cuda>;

}  // namespace amorpha::particles
