#pragma once

// A scan and a sort by one block of threads. CUB's own cannot join a batch, and in a batch the
// other items' blocks fill the GPU.

#include <cub/block/block_scan.cuh>

#include "core/cuda_backend.cuh"

namespace amorpha::in_block {

template <class T>
struct Scan {
  static constexpr int block = 1024;
  static constexpr int resident_blocks = 0;
  static constexpr int per_thread = 4;
  T* values;
  Index n;

  __device__ void operator()() const {
    using BlockScan = cub::BlockScan<T, block, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename BlockScan::TempStorage storage;
    T before = 0;
    for (Index tile = 0; tile < n; tile += block * per_thread) {
      const Index first = tile + threadIdx.x * per_thread;
      T own[per_thread];
      for (int k = 0; k < per_thread; ++k) own[k] = first + k < n ? values[first + k] : 0;
      T total;
      BlockScan(storage).ExclusiveSum(own, own, total);
      for (int k = 0; k < per_thread; ++k) {
        if (first + k < n) values[first + k] = before + own[k];
      }
      before += total;
      __syncthreads();
    }
  }
};

/// A stable pass of a radix sort. Each warp counts the digits of its own stretch of the keys, and
/// then moves them in order.
template <class T>
struct SortByDigit {
  static constexpr int block = 1024;
  static constexpr int resident_blocks = 0;
  static constexpr int digit_bits = 8;
  const std::uint64_t* keys;
  const T* values;
  std::uint64_t* sorted_keys;
  T* sorted_values;
  int n;
  int shift;
  unsigned mask;

  __device__ void operator()() const {
    constexpr int warps = block / 32;
    constexpr int digits = 1 << digit_bits;
    constexpr int per_thread = digits * warps / block;
    using BlockScan = cub::BlockScan<int, block, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename BlockScan::TempStorage storage;
    __shared__ int places[warps][digits + 1];  // The padding spreads a digit over the banks.
    const auto thread = static_cast<int>(threadIdx.x);
    const int warp = thread / 32;
    const int lane = thread % 32;
    const int begin = static_cast<int>(Index{n} * warp / warps);
    const int end = static_cast<int>(Index{n} * (warp + 1) / warps);

    for (int digit = lane; digit < digits; digit += 32) places[warp][digit] = 0;
    __syncwarp();
    for (int i = begin + lane; i < end; i += 32)
      atomicAdd(&places[warp][keys[i] >> shift & mask], 1);
    __syncthreads();
    const auto place_of = [&](int k) -> int& {
      return places[(thread * per_thread + k) % warps][(thread * per_thread + k) / warps];
    };
    int own[per_thread];
    for (int k = 0; k < per_thread; ++k) own[k] = place_of(k);
    BlockScan(storage).ExclusiveSum(own, own);
    for (int k = 0; k < per_thread; ++k) place_of(k) = own[k];
    __syncthreads();

    for (int first = begin; first < end; first += 32) {
      const bool has_key = first + lane < end;
      const std::uint64_t key = has_key ? keys[first + lane] : 0;
      const unsigned digit = has_key ? key >> shift & mask : digits;
      const unsigned alike = __match_any_sync(0xFFFFFFFFU, digit);
      const int rank = __popc(alike & ((1U << lane) - 1));
      const int place = has_key ? places[warp][digit] + rank : 0;
      __syncwarp();
      if (has_key) {
        sorted_keys[place] = key;
        sorted_values[place] = values[first + lane];
        if (rank == 0) places[warp][digit] = place + __popc(alike);
      }
      __syncwarp();
    }
  }
};

}  // namespace amorpha::in_block
