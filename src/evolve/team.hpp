#pragma once

// The threads that work on one genome or one tile of cells: a warp on the GPU, and a single thread
// on the CPU. All lanes make the same calls.

#include <array>
#include <cstring>

#include "evolve/strand.hpp"

/// For a local variable that a team's lanes share.
#ifdef __CUDA_ARCH__
#define AMORPHA_TEAM_SHARED __shared__
#else
#define AMORPHA_TEAM_SHARED
#endif

namespace amorpha::evolve {

class Team {
 public:
#ifdef __CUDA_ARCH__
  static constexpr int size = 32;
  __device__ int lane() const { return static_cast<int>(threadIdx.x % size); }
  __device__ void sync() const { __syncwarp(); }
  __device__ Word vote(bool yes) const { return __ballot_sync(~0U, yes); }

  template <class T>
  __device__ T value_in(int lane, T value) const {
    std::array<unsigned, sizeof(T) / 4> parts;
    std::memcpy(parts.data(), &value, sizeof(T));
#pragma unroll
    for (unsigned& part : parts) part = __shfl_sync(~0U, part, lane);
    std::memcpy(&value, parts.data(), sizeof(T));
    return value;
  }
#else
  static constexpr int size = 1;
  [[nodiscard]] AMORPHA_HD int lane() const { return 0; }
  /// Makes each lane's writes visible to the others.
  AMORPHA_HD void sync() const {}
  /// A bit for each lane.
  [[nodiscard]] AMORPHA_HD Word vote(bool yes) const { return yes ? 1 : 0; }

  template <class T>
  [[nodiscard]] AMORPHA_HD T value_in(int /*lane*/, T value) const {
    return value;
  }
#endif

  /// The first index from `begin` on that is this lane's; the next is `size` further.
  [[nodiscard]] AMORPHA_HD int first_own(int begin) const {
    return begin + ((lane() - begin) & (size - 1));
  }

  [[nodiscard]] AMORPHA_HD int sum(int value) const {
    for (int half = size / 2; half > 0; half /= 2) value += value_in(lane() ^ half, value);
    return value;
  }

  /// Merges `term(i)` for all i < n, in the same order on every device: 32 interleaved sequences,
  /// then a tree. Lane 0 has the result.
  template <class T, class Term>
  [[nodiscard]] AMORPHA_HD T fold(int n, Term term) const {
    constexpr int ways = 32;
    std::array<T, ways / size> partial;
    for (int way = 0; way < ways / size; ++way) {
      T total;
      for (int i = way + lane(); i < n; i += ways) total.merge(term(i));
      partial[way] = total;
    }
    for (int half = ways / size / 2; half > 0; half /= 2) {
      for (int way = 0; way < half; ++way) partial[way].merge(partial[way + half]);
    }
    for (int half = size / 2; half > 0; half /= 2) {
      partial[0].merge(value_in(lane() ^ half, partial[0]));
    }
    return partial[0];
  }
};

}  // namespace amorpha::evolve
