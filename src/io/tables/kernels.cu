#include "core/cuda_backend.cuh"
#include "io/tables/device_text_impl.hpp"
#include "io/tables/gsd_frame_impl.hpp"

namespace amorpha::io {

template struct TextKernels<Cuda>;
template struct GsdKernels<Cuda>;

}  // namespace amorpha::io
