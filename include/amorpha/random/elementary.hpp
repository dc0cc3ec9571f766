#pragma once

// Elementary functions with the same bits on every device and under every C library, for values
// that feed a decision. They use only operations that IEEE 754 rounds correctly, so compile them
// without contraction (-ffp-contract=off, --fmad=false). Each is within 5 units in the last place.

#include <amorpha/core/config.hpp>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>

namespace amorpha::random {
namespace detail {

// ln 2 in two parts; the first has 32 bits, so that its product with an exponent is exact.
inline constexpr double ln2_high = 0x1.62e42feep-1;  // NOLINT(modernize-use-std-numbers)
inline constexpr double ln2_low = 0x1.a39ef35793c76p-33;

template <class To, class From>
AMORPHA_HD To reinterpreted(From from) {
  To to;
  std::memcpy(&to, &from, sizeof(To));
  return to;
}

AMORPHA_HD inline double power_of_two(int exponent) {
  return reinterpreted<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

/// The coefficients start with the constant one.
template <class... Higher>
AMORPHA_HD double polynomial([[maybe_unused]] double x, double lowest, Higher... higher) {
  if constexpr (sizeof...(Higher) == 0) {
    return lowest;
  } else {
    return lowest + x * polynomial(x, higher...);
  }
}

}  // namespace detail

/// eˣ, for x ≤ 709.
AMORPHA_HD inline double exp(double x) {
  if (x < -746.0) return 0.0;
  const double twos = std::floor(x * (1.0 / detail::ln2_high) + 0.5);
  const double r = (x - twos * detail::ln2_high) - twos * detail::ln2_low;
  const double tail = detail::polynomial(r, 1 / 2.0, 1 / 6.0, 1 / 24.0, 1 / 120.0, 1 / 720.0,
                                         1 / 5040.0, 1 / 40320.0, 1 / 362880.0, 1 / 3628800.0,
                                         1 / 39916800.0, 1 / 479001600.0, 1 / 6227020800.0);
  const int half = static_cast<int>(twos) / 2;  // Two steps reach the subnormal numbers.
  return (1.0 + (r + r * r * tail)) * detail::power_of_two(half) *
         detail::power_of_two(static_cast<int>(twos) - half);
}

/// ln x, for a positive normal x.
AMORPHA_HD inline double log(double x) {
  // x = 2ᵉ (1 + f) with 1 + f within a factor √2 of 1, and ln(1 + f) = 2 atanh(f / (2 + f)).
  constexpr std::uint64_t root_of_half = 0x3FE6A09E667F3BCD;
  const auto bits = detail::reinterpreted<std::uint64_t>(x);
  const std::int32_t twos = static_cast<std::int32_t>((bits - root_of_half) >> 32) >> 20;
  const double f =
      detail::reinterpreted<double>(bits - (static_cast<std::uint64_t>(twos) << 52)) - 1.0;
  const double s = f / (2.0 + f);
  const double tail = s * s *
                      detail::polynomial(s * s, 2 / 3.0, 2 / 5.0, 2 / 7.0, 2 / 9.0, 2 / 11.0,
                                         2 / 13.0, 2 / 15.0, 2 / 17.0, 2 / 19.0, 2 / 21.0);
  const auto e = static_cast<double>(twos);
  return e * detail::ln2_high + (f - (s * (f - tail) - e * detail::ln2_low));
}

/// ln(1 + x), for x > −1.
AMORPHA_HD inline double log1p(double x) {
  const double sum = 1.0 + x;
  return log(sum) + (x - (sum - 1.0)) / sum;
}

/// sin πx, for |x| ≤ ½.
AMORPHA_HD inline double sin_pi(double x) {
  const double r = std::numbers::pi * x;
  return r - r * (r * r) *
                 detail::polynomial(-r * r, 1 / 6.0, 1 / 120.0, 1 / 5040.0, 1 / 362880.0,
                                    1 / 39916800.0, 1 / 6227020800.0, 1 / 1307674368000.0,
                                    1 / 355687428096000.0, 1 / 121645100408832000.0,
                                    1 / 51090942171709440000.0);
}

/// tan πx, for a multiple of 2⁻⁵³ in [0, 1].
AMORPHA_HD inline double tan_pi(double x) {
  return sin_pi(x < 0.5 ? x : 1.0 - x) / sin_pi(0.5 - x);
}

}  // namespace amorpha::random
