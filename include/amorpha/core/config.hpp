#pragma once

#include <cstdint>

/// Marks a function or lambda that runs on both the host and the GPU.
#ifdef __CUDACC__
#define AMORPHA_HD __host__ __device__
#else
#define AMORPHA_HD
#endif

namespace amorpha {

/// Sizes, offsets and loop counters.
using Index = std::int64_t;

}  // namespace amorpha
