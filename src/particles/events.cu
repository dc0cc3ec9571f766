#include "core/cuda_backend.cuh"
#include "particles/events_impl.hpp"

namespace amorpha::particles {

template struct EventKernels<Cuda>;

}  // namespace amorpha::particles
