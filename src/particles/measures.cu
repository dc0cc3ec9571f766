#include "core/cuda_backend.cuh"
#include "particles/measures_impl.hpp"

namespace amorpha::particles {

template struct MeasureKernels<Cuda>;

}  // namespace amorpha::particles
