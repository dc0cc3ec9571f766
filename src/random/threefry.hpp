#pragma once

#include <amorpha/random/stream.hpp>

#define R123_CUDA_DEVICE AMORPHA_HD
#define R123_USE_SSE 0  // Threefry needs no intrinsics, and their headers are slow to compile.
#ifdef __CUDACC__
#include <cuda_runtime_api.h>
#endif
#include <Random123/threefry.h>

namespace amorpha::random {

/// A stream whose cipher is inlined, so that it runs on the GPU and vectorizes on the CPU.
using InlineStream = Stream<r123::Threefry2x64>;

}  // namespace amorpha::random
