#pragma once

// Counts and finds the set bits of a 32-bit or 64-bit word, on the host and the GPU.

#include <amorpha/core/config.hpp>
#include <bit>
#include <concepts>
#include <cstdint>

namespace amorpha {

template <std::unsigned_integral Bits>
[[nodiscard]] AMORPHA_HD int count_bits(Bits bits) {
#ifdef __CUDA_ARCH__
  return sizeof bits > 4 ? __popcll(bits) : __popc(static_cast<unsigned>(bits));
#else
  return std::popcount(bits);
#endif
}

/// The place of the lowest set bit. `bits` is not 0.
template <std::unsigned_integral Bits>
[[nodiscard]] AMORPHA_HD int lowest_bit(Bits bits) {
#ifdef __CUDA_ARCH__
  return (sizeof bits > 4 ? __ffsll(static_cast<long long>(bits)) : __ffs(static_cast<int>(bits))) -
         1;
#else
  return std::countr_zero(bits);
#endif
}

/// The number of zeros above the highest set bit. `bits` is not 0.
template <std::unsigned_integral Bits>
  requires(sizeof(Bits) >= 4)
[[nodiscard]] AMORPHA_HD int leading_zeros(Bits bits) {
#ifdef __CUDA_ARCH__
  return sizeof bits > 4 ? __clzll(static_cast<long long>(bits)) : __clz(static_cast<int>(bits));
#else
  return sizeof bits > 4 ? __builtin_clzll(bits) : __builtin_clz(static_cast<unsigned>(bits));
#endif
}

/// The place of the highest set bit, or −1 if there is none.
[[nodiscard]] AMORPHA_HD inline int highest_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(bits));
#else
  return 31 - std::countl_zero(bits);
#endif
}

}  // namespace amorpha
