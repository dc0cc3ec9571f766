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

template <class Body>
__global__ void __launch_bounds__(counting_block, counting_blocks_resident)
    count_in_blocks_kernel(Index n, int bins, const __grid_constant__ Body body, Index* totals) {
  __shared__ std::uint32_t counts[most_shared_bins];
  const auto first = static_cast<int>(threadIdx.x);
  for (int bin = first; bin < bins; bin += counting_block) counts[bin] = 0;
  __syncthreads();
  if (thread_index() < n) body(thread_index(), BinCounts{nullptr, counts});
  __syncthreads();
  for (int bin = first; bin < bins; bin += counting_block) {
    const unsigned long long count = counts[bin];
    if (count != 0) atomicAdd(reinterpret_cast<unsigned long long*>(totals + bin), count);
  }
}

template <class Body>
__global__ void __launch_bounds__(counting_block, counting_blocks_resident)
    count_directly_kernel(Index n, int /*bins*/, const __grid_constant__ Body body, Index* totals) {
  if (thread_index() < n) body(thread_index(), BinCounts{totals, nullptr});
}

}  // namespace detail

/// An item adds to one bin fewer than 2²⁴ times, so that a block's count fits in 32 bits.
template <class Body>
[[nodiscard]] std::vector<Index> count_by_bin(Cuda backend, Index n, int bins, const Body& body,
                                              Index /*chunk*/ = 0) {
  Array<Index, 1> totals(backend.exec, {bins});
  fill(backend, totals, Index{0});
  const auto kernel = bins <= detail::most_shared_bins ? detail::count_in_blocks_kernel<Body>
                                                       : detail::count_directly_kernel<Body>;
  launch(backend, kernel, n, detail::counting_block, n, bins, body, totals.data());
  return downloaded(backend.exec, totals.data(), bins);
}

}  // namespace amorpha
