#pragma once

// A cheap first test of distance. A position is rounded to qₐ steps of 1/80 of the longest reach,
// and kept as the word Σ qₐ 256ᵃ modulo 2³². The difference of two neighbours' words then holds
// one small signed digit for each axis, so a candidate costs four bytes and four instructions.
// Rounding is allowed for, so no neighbour is lost. About 7% too many pass, and the exact test
// removes them.

#include <cstdint>
#include <cstring>

#include "core/bits.hpp"
#include "core/small_matrix.hpp"

namespace amorpha::particles {

inline constexpr double steps_per_reach = 80.0;

/// With 128 added to each digit of a difference, none borrows from the next.
inline constexpr std::uint32_t digit_bias = 0x80808080U;

/// Candidates that screen() takes at a time. The low byte of its result is left to the caller.
inline constexpr int screen_length = 24;

template <std::size_t D>
AMORPHA_HD std::uint32_t coarse_position(const Vector<D>& x, double steps_per_length) {
  std::uint32_t word = 0;
  for (std::size_t a = 0; a < D; ++a) {
    // Adding 1.5 · 2⁵² leaves the nearest integer in the low bits.
    const double shifted = std::fma(x[a], steps_per_length, 0x1.8p52);
    std::uint64_t bits = 0;
    std::memcpy(&bits, &shifted, sizeof bits);
    word += static_cast<std::uint32_t>(bits) << (8 * a);
  }
  return word;
}

/// Coarse squared distances below this pass. Rounding moves each difference by at most a step.
template <std::size_t D>
AMORPHA_HD int screen_limit(double reach_in_steps) {
  const double widened = reach_in_steps + std::sqrt(double{D}) + 1e-3;
  return static_cast<int>(widened * widened) + 1;
}

/// Bit 31 − k is set if candidate k passes. `count` is 1 to screen_length, and `candidates` is
/// aligned to 16 bytes and padded.
AMORPHA_HD inline std::uint32_t screen(const std::uint32_t* candidates, int count,
                                       std::uint32_t probe, int limit) {
  const std::uint32_t offset = digit_bias - probe;
  std::uint32_t passed = 0;
#ifdef __CUDA_ARCH__
  int tested = 0;
#pragma unroll 1
  do {
    const uint4* quads = reinterpret_cast<const uint4*>(candidates + tested);
    const uint4 low = __ldg(quads);
    const uint4 high = __ldg(quads + 1);
    const std::uint32_t words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
    for (const std::uint32_t word : words) {
      const auto digits = static_cast<int>((word + offset) ^ digit_bias);
      passed = __funnelshift_l(__dp4a(digits, digits, -limit), passed, 1);
    }
    tested += 8;
  } while (tested < count);
  passed <<= 32 - tested;
#else
  // A fixed length and no branch, so that the compiler vectorises it.
  for (int k = 0; k < screen_length; ++k) {
    int squared = 0;
    for (unsigned shift = 0; shift < 32; shift += 8) {
      const int digit = static_cast<int>((candidates[k] + offset) >> shift & 0xFFU) - 128;
      squared += digit * digit;
    }
    passed |= (static_cast<std::uint32_t>(squared - limit) & 0x80000000U) >> k;
  }
#endif
  return passed & ~(0xFFFFFFFFU >> count);
}

/// Clears the highest set bit of a result of screen() and returns its k.
AMORPHA_HD inline int take_next(std::uint32_t& passed) {
  const int k = leading_zeros(passed);
  passed ^= 0x80000000U >> k;
  return k;
}

}  // namespace amorpha::particles
