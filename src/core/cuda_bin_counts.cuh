#pragma once

#include <vector>

#include "core/algorithms.hpp"
#include "core/bin_counts.hpp"
#include "core/cuda_backend.cuh"

namespace amorpha {
namespace detail {

inline constexpr int counting_block = 256;
/// Leaves a thread the registers for a neighbour search.
inline constexpr int counting_blocks_resident = 3;
/// 16 KiB for each block, which leaves most of the L1 cache.
inline constexpr int most_shared_bins = 4096;

template <class Body, bool InBlocks>
struct CountByBin {
  static constexpr int block = counting_block;
  static constexpr int resident_blocks = counting_blocks_resident;
  Index n;
  int bins;
  Body body;
  Index* totals;

  __device__ void operator()() const {
    if constexpr (InBlocks) {
      __shared__ std::uint32_t counts[most_shared_bins];
      const auto first = static_cast<int>(threadIdx.x);
      for (int bin = first; bin < bins; bin += block) counts[bin] = 0;
      __syncthreads();
      if (thread_index() < n) body(thread_index(), BinCounts{nullptr, counts});
      __syncthreads();
      for (int bin = first; bin < bins; bin += block) {
        const unsigned long long count = counts[bin];
        if (count != 0) atomicAdd(reinterpret_cast<unsigned long long*>(totals + bin), count);
      }
    } else if (thread_index() < n) {
      body(thread_index(), BinCounts{totals, nullptr});
    }
  }
};

}  // namespace detail

/// An item adds to one bin fewer than 2²⁴ times, so that a block's count fits in 32 bits.
template <class Body>
[[nodiscard]] std::vector<Index> count_by_bin(Cuda backend, Index n, int bins, const Body& body,
                                              Index /*chunk*/ = 0) {
  Array<Index, 1> totals(backend.exec, {bins});
  fill(backend, totals, Index{0});
  if (bins <= detail::most_shared_bins) {
    launch(backend, n, detail::CountByBin<Body, true>{n, bins, body, totals.data()});
  } else {
    launch(backend, n, detail::CountByBin<Body, false>{n, bins, body, totals.data()});
  }
  return downloaded(backend.exec, totals.data(), bins);
}

}  // namespace amorpha
