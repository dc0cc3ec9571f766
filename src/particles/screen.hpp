#pragma once

// A cheap first test of distance. A position is rounded to 1/80 of the longest reach and kept
// modulo 256, a byte per axis, so that a candidate costs one 4-byte load and a few integer
// instructions. Wrapping can only make a difference look shorter and rounding is allowed for,
// so no neighbour is lost. About 7% too many pass, and the exact test removes them.

#include <cstdint>
#include <cstring>

#include "core/small_matrix.hpp"

namespace amorpha::particles {

inline constexpr double steps_per_reach = 80.0;

template <std::size_t D>
AMORPHA_HD std::uint32_t coarse_position(const Vector<D>& x, double steps_per_length) {
  std::uint32_t word = 0;
  for (std::size_t a = 0; a < D; ++a) {
    // Adding 1.5 · 2⁵² leaves the nearest integer in the low bits.
    const double shifted = std::fma(x[a], steps_per_length, 0x1.8p52);
    std::uint64_t bits = 0;
    std::memcpy(&bits, &shifted, sizeof bits);
    word |= static_cast<std::uint32_t>(bits & 0xFFU) << (8 * a);
  }
  return word;
}

/// Coarse squared distances below this pass. Rounding moves each difference by at most a step.
template <std::size_t D>
AMORPHA_HD int screen_limit(double reach_in_steps) {
  constexpr double root_of_dimension = D == 1 ? 1.0 : (D == 2 ? 1.415 : (D == 3 ? 1.733 : 2.0));
  const double widened = reach_in_steps + root_of_dimension;
  return static_cast<int>(widened * widened) + 1;
}

/// Bit 31 − k is set if candidate k passes; `count` is 1 to 32.
AMORPHA_HD inline std::uint32_t screen(const std::uint32_t* candidates, int count,
                                       std::uint32_t probe, int limit) {
  std::uint32_t passed = 0;
#ifdef __CUDA_ARCH__
  // Four at a time; the array is padded, and the surplus is shifted out below.
  int tested = 0;
#pragma unroll 1
  for (; tested < count; tested += 4) {
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const auto difference = static_cast<int>(__vsub4(__ldg(candidates + tested + k), probe));
      passed = __funnelshift_l(__dp4a(difference, difference, -limit), passed, 1);
    }
  }
  return (passed >> (tested - count)) << (32 - count);
#else
  for (int k = 0; k < count; ++k) {
    int squared = 0;
    for (unsigned shift = 0; shift < 32; shift += 8) {
      const auto difference = static_cast<std::int8_t>((candidates[k] >> shift) - (probe >> shift));
      squared += difference * difference;
    }
    passed |= static_cast<std::uint32_t>(squared < limit) << (31 - k);
  }
  return passed;
#endif
}

/// Clears the highest set bit of a result of screen() and returns its k.
AMORPHA_HD inline int take_next(std::uint32_t& passed) {
#ifdef __CUDA_ARCH__
  const int k = __clz(static_cast<int>(passed));
#else
  const int k = __builtin_clz(passed);
#endif
  passed ^= 0x80000000U >> k;
  return k;
}

}  // namespace amorpha::particles
