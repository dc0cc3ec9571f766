#include "core/cuda_bin_counts.cuh"
#include "particles/dynamics/pair_kernels_impl.hpp"
#include "particles/dynamics/traced_frame_impl.hpp"
#include "particles/dynamics/unwrapper_impl.hpp"

namespace amorpha::particles {

template struct TracingKernels<Cuda>;
template struct UnwrapperKernels<Cuda>;
template struct PairKernels<Cuda>;

}  // namespace amorpha::particles
