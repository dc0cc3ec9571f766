#include "core/cuda_backend.cuh"
#include "fft/rows_impl.hpp"

namespace amorpha::fft {

template struct RowKernels<Cuda>;

}  // namespace amorpha::fft
