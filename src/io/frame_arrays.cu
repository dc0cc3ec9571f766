#include "core/cuda_bin_counts.cuh"
#include "io/frame_arrays_impl.hpp"

namespace amorpha::io {

template struct FrameKernels<Cuda>;

}  // namespace amorpha::io
