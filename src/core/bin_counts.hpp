#pragma once

// A histogram of counts, for items that each add to any number of bins:
//
//   count_by_bin(backend, n, bins, f)   calls f(i, counts) for every i < n; gives the counts
//
// cpu_bin_counts.hpp and cuda_bin_counts.cuh define it. The counts are integers, so the order of
// the additions does not matter.

#include <amorpha/core/config.hpp>
#include <cstdint>

namespace amorpha {

struct BinCounts {
  /// A CPU thread's own counts, or those of the whole GPU.
  Index* wide = nullptr;
  /// Replaces `wide` where a block of GPU threads has room for its own in shared memory.
  std::uint32_t* narrow = nullptr;

  AMORPHA_HD void add(int bin) const {
#ifdef __CUDA_ARCH__
    if (wide == nullptr) {
      atomicAdd(narrow + bin, 1U);
    } else {
      atomicAdd(reinterpret_cast<unsigned long long*>(wide + bin), 1ULL);
    }
#else
    ++wide[bin];
#endif
  }
};

}  // namespace amorpha
