#pragma once

// Threads that work on one item together, inside a kernel. All of them make the same calls.

#include <array>
#include <cstdint>
#include <cstring>

#include "core/backend.hpp"
#include "core/bits.hpp"

/// For a local variable that a team shares, if it is the only team in its block.
#ifdef __CUDA_ARCH__
#define AMORPHA_TEAM_SHARED __shared__
#else
#define AMORPHA_TEAM_SHARED
#endif

namespace amorpha {

inline constexpr int warp_size = 32;

/// `Size` is a power of two: one thread, which is all that the CPU has; neighbouring lanes of a
/// warp; or a whole block of several warps, which has only rank() and sync().
template <int Size>
class Team {
 public:
  static constexpr int size = Size;

  /// This thread's number within the team.
  [[nodiscard]] AMORPHA_HD static int rank() {
#ifdef __CUDA_ARCH__
    return static_cast<int>(Size > warp_size ? threadIdx.x : threadIdx.x % Size);
#else
    return 0;
#endif
  }

  /// Makes each thread's writes visible to the others.
  AMORPHA_HD static void sync() {
#ifdef __CUDA_ARCH__
    if constexpr (Size > warp_size) {
      __syncthreads();
    } else if constexpr (Size > 1) {
      __syncwarp(lanes());
    }
#endif
  }

  /// A bit for each rank.
  [[nodiscard]] AMORPHA_HD static std::uint32_t vote(bool yes) {
#ifdef __CUDA_ARCH__
    return (__ballot_sync(lanes(), yes) & lanes()) >> first_lane();
#else
    return yes ? 1 : 0;
#endif
  }

  /// How many of the lower ranks' bits are set.
  [[nodiscard]] AMORPHA_HD static int count_before(std::uint32_t votes) {
    return count_bits(votes & ((1U << rank()) - 1U));
  }

  /// A bit for each rank that passes the same value.
  [[nodiscard]] AMORPHA_HD static std::uint32_t alike([[maybe_unused]] int value) {
#ifdef __CUDA_ARCH__
    return (__match_any_sync(lanes(), value) & lanes()) >> first_lane();
#else
    return 1;
#endif
  }

  [[nodiscard]] AMORPHA_HD static bool any(bool yes) {
#ifdef __CUDA_ARCH__
    return __any_sync(lanes(), yes);
#else
    return yes;
#endif
  }

  /// The `value` that the thread of rank `source` passed.
  template <class T>
  [[nodiscard]] AMORPHA_HD static T value_in([[maybe_unused]] int source, T value) {
#ifdef __CUDA_ARCH__
    std::array<unsigned, sizeof(T) / 4> parts;
    std::memcpy(parts.data(), &value, sizeof(T));
#pragma unroll
    for (unsigned& part : parts) part = __shfl_sync(lanes(), part, source, Size);
    std::memcpy(&value, parts.data(), sizeof(T));
#endif
    return value;
  }

  /// The first index from `begin` on that is this thread's; the next is `size` further.
  [[nodiscard]] AMORPHA_HD static int first_own(int begin) {
    return begin + ((rank() - begin) & (Size - 1));
  }

  [[nodiscard]] AMORPHA_HD static int sum(int value) {
    for (int half = Size / 2; half > 0; half /= 2) value += value_in(rank() ^ half, value);
    return value;
  }

  /// Merges `term(i)` for all i < n, in the same order in a team of any size: 32 interleaved
  /// sequences, then a tree. Rank 0 has the result.
  template <class T, class Term>
  [[nodiscard]] AMORPHA_HD static T fold(int n, Term term) {
    constexpr int ways = warp_size;
    std::array<T, ways / Size> partial;
    for (int way = 0; way < ways / Size; ++way) {
      T total;
      for (int i = way * Size + rank(); i < n; i += ways) total.merge(term(i));
      partial[way] = total;
    }
    for (int half = ways / Size / 2; half > 0; half /= 2) {
      for (int way = 0; way < half; ++way) partial[way].merge(partial[way + half]);
    }
    for (int half = Size / 2; half > 0; half /= 2) {
      partial[0].merge(value_in(rank() ^ half, partial[0]));
    }
    return partial[0];
  }

 private:
#ifdef __CUDA_ARCH__
  __device__ static unsigned first_lane() { return threadIdx.x % warp_size / Size * Size; }

  __device__ static unsigned lanes() {
    static_assert(Size <= warp_size, "a team of several warps exchanges values through memory");
    return ~0U >> (warp_size - Size) << first_lane();
  }
#endif
};

/// A warp on the GPU and one thread on the CPU. It is no alias, as a kernel's name must be the same
/// in the host's code and the device's.
#ifdef __CUDA_ARCH__
struct WarpTeam : Team<warp_size> {};
#else
struct WarpTeam : Team<1> {};
#endif

/// The size of a WarpTeam, as the host sees it.
template <class Backend>
inline constexpr Index team_size = std::is_same_v<Backend, Cuda> ? warp_size : 1;

}  // namespace amorpha
