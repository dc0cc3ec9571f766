#include "core/cuda_backend.cuh"
#include "particles/clusters_impl.hpp"

namespace amorpha::particles {

template struct ClusterKernels<Cuda>;

}  // namespace amorpha::particles
