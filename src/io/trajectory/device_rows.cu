#include "core/cuda_backend.cuh"
#include "io/trajectory/device_rows_impl.hpp"

namespace amorpha::io {

template struct RowKernels<Cuda>;

}  // namespace amorpha::io
