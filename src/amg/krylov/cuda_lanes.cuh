#pragma once

#include "amg/krylov/lanes.hpp"
#include "core/cuda_backend.cuh"

namespace amorpha::amg::krylov {

inline constexpr int lane_block = 256;

/// Each takes every so-manyth run of `lane_block` numbers.
[[nodiscard]] inline Index lane_blocks(Layout layout, Index most = 4096) {
  return std::clamp<Index>((layout.size() + 2 * lane_block - 1) / (2 * lane_block), 1, most);
}

/// Combines a block's terms by column, and writes term t of column c to `to[(t·width + c)·stride]`.
/// All of the block's threads call it, and K × width is at most their number.
template <class Combine, std::size_t K>
__device__ void combine_in_block(const Lane<K>& terms, int width, double* to, Index stride) {
  constexpr int warps = lane_block / 32;
  __shared__ double of_warps[warps][K * max_width];
  const int place = threadIdx.x % 32;
#pragma unroll
  for (int t = 0; t < static_cast<int>(K); ++t) {
    double total = terms[t];
    for (int step = 16; step >= width; step /= 2) {
      total = Combine{}(total, __shfl_xor_sync(0xFFFFFFFFU, total, step));
    }
    if (place < width) of_warps[threadIdx.x / 32][t * width + place] = total;
  }
  __syncthreads();
  if (threadIdx.x >= K * width) return;
  double total = of_warps[0][threadIdx.x];
  for (int warp = 1; warp < warps; ++warp) total = Combine{}(total, of_warps[warp][threadIdx.x]);
  to[threadIdx.x * stride] = total;
}

template <class Combine>
__global__ void __launch_bounds__(lane_block)
    totals_kernel(const double* partials, Index blocks, double* totals) {
  Lane<1> total{};
  for (Index k = threadIdx.x; k < blocks; k += lane_block) {
    total[0] = Combine{}(total[0], partials[blockIdx.x * blocks + k]);
  }
  combine_in_block<Combine>(total, 1, totals + blockIdx.x, 1);
}

/// Brings to the host the totals of (count, blocks) partial results, which `count` spare numbers
/// follow.
template <class Combine>
std::vector<double> totals_of(Cuda backend, double* partials, Index count, Index blocks) {
  double* totals = partials + count * blocks;
  amorpha::launch(backend, totals_kernel<Combine>, count * lane_block, lane_block, partials, blocks,
                  totals);
  return downloaded(backend.exec, totals, count);
}

template <std::size_t K, class Combine, std::size_t M, class Body>
struct LaneKernel {
  static constexpr int block = lane_block;
  static constexpr int resident_blocks = 0;
  Layout layout;
  Index blocks;
  RowFactor rows;
  Factors<M> factors;
  Body body;
  double* partials;

  __device__ void operator()() const {
    Lane<M> lane;
#pragma unroll
    for (std::size_t m = 0; m < M; ++m) lane[m] = factors[m][threadIdx.x & (layout.width() - 1)];
    const Index step = blocks * block;
    if constexpr (K == 0) {
      for (Index k = thread_index(); k < layout.size(); k += step) {
        body(k, rows(k >> layout.bits), lane);
      }
    } else {
      Lane<K> totals{};
#pragma unroll 2
      for (Index k = thread_index(); k < layout.size(); k += step) {
        const Lane<K> terms = body(k, rows(k >> layout.bits), lane);
#pragma unroll
        for (std::size_t t = 0; t < K; ++t) totals[t] = Combine{}(totals[t], terms[t]);
      }
      combine_in_block<Combine>(totals, layout.width(), partials + blockIdx.x, blocks);
    }
  }
};

template <std::size_t M, class Body>
void for_each_lane(Cuda backend, Layout layout, RowFactor rows, const Factors<M>& factors,
                   const Body& body) {
  const Index blocks = lane_blocks(layout, 16384);
  launch(backend, blocks * lane_block,
         LaneKernel<0, Sum, M, Body>{layout, blocks, rows, factors, body, nullptr});
}

[[nodiscard]] inline Index scratch_size(Cuda /*backend*/, Layout layout, Index terms) {
  return (lane_blocks(layout) + 1) * terms * layout.width();
}

template <std::size_t K, class Combine, std::size_t M, class Body>
Factors<K> reduce_lanes(Cuda backend, Layout layout, double* scratch, RowFactor rows,
                        const Factors<M>& factors, const Body& body) {
  const Index blocks = lane_blocks(layout);
  const int width = layout.width();
  launch(backend, blocks * lane_block,
         LaneKernel<K, Combine, M, Body>{layout, blocks, rows, factors, body, scratch});
  const std::vector<double> totals = totals_of<Combine>(backend, scratch, K * width, blocks);
  Factors<K> results{};
  for (std::size_t t = 0; t < K; ++t) std::copy_n(&totals[t * width], width, results[t].data());
  return results;
}

}  // namespace amorpha::amg::krylov
