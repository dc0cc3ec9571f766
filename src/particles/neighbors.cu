#include "core/cuda_backend.cuh"
#include "particles/neighbors_impl.hpp"

namespace amorpha::particles {

template struct NeighborKernels<Cuda>;

}  // namespace amorpha::particles
