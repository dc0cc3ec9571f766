#pragma once

// Printing numbers is most of the time from dump to dump, and std::to_chars takes several times
// longer for a given precision than the shortcut here. The text is the same.

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace amorpha::io {

/// Each printer may write this many bytes, whatever it returns.
inline constexpr std::size_t number_room = 32;

namespace detail {

inline constexpr int lowest_power = -15;
/// From 10⁻¹⁵ on. Those from 10⁰ to 10²² are exact.
inline constexpr std::array powers_of_ten{
    1e-15, 1e-14, 1e-13, 1e-12, 1e-11, 1e-10, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3,
    1e-2,  1e-1,  1e0,   1e1,   1e2,   1e3,   1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10,
    1e11,  1e12,  1e13,  1e14,  1e15,  1e16,  1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

inline double power_of_ten(int exponent) {
  return powers_of_ten[static_cast<std::size_t>(exponent - lowest_power)];
}

inline constexpr std::uint64_t ascii_zeros = 0x3030303030303030;

/// The three decimal digits of each number, one in each byte, the first in the lowest.
inline constexpr std::array<std::uint32_t, 1000> digit_triples = [] {
  static_assert(std::endian::native == std::endian::little);
  std::array<std::uint32_t, 1000> triples{};
  for (std::uint32_t n = 0; n < 1000; ++n) triples[n] = n / 100 | n / 10 % 10 << 8U | n % 10 << 16U;
  return triples;
}();

/// The same for the eight digits of n < 10⁸.
inline std::uint64_t spread_digits(std::uint32_t n) {
  const std::uint32_t millions = n / 1'000'000;
  const std::uint32_t thousands = n / 1000;
  return digit_triples[millions] >> 8U |
         std::uint64_t{digit_triples[thousands - 1000 * millions]} << 16U |
         std::uint64_t{digit_triples[n - 1000 * thousands]} << 40U;
}

inline void put_word(char* out, std::uint64_t word) { std::memcpy(out, &word, sizeof word); }

}  // namespace detail

inline char* print_integer(char* out, std::int64_t value) {
  if (value < 0 || value >= 100'000'000) return std::to_chars(out, out + number_room, value).ptr;
  const std::uint64_t digits = detail::spread_digits(static_cast<std::uint32_t>(value));
  const int leading_zeros = std::countr_zero(digits | std::uint64_t{1} << 56U) / 8;
  detail::put_word(out, (digits | detail::ascii_zeros) >> (8 * leading_zeros));
  return out + 8 - leading_zeros;
}

/// As printf's %.*g; with `digits` = 0, the shortest text that reads back exactly.
inline char* print_real(char* out, double value, int digits) {
  using namespace detail;
  const auto by_library = [&] {
    char* end = out + number_room;
    return (digits == 0 ? std::to_chars(out, end, value)
                        : std::to_chars(out, end, value, std::chars_format::general, digits))
        .ptr;
  };
  if (std::bit_cast<std::uint64_t>(value) == 0) {
    *out = '0';
    return out + 1;
  }
  const double size = std::abs(value);
  const bool is_in_range = size >= 1e-14 && size < power_of_ten(digits) - 1.0;
  if (digits == 0 || digits > 8 || !is_in_range) return by_library();

  // The decimal exponent, from the binary one: 1233/4096 ≈ log₁₀ 2.
  const int binary = static_cast<int>(std::bit_cast<std::uint64_t>(size) >> 52U) - 1023;
  int exponent = (binary * 1233) >> 12;
  exponent += size >= power_of_ten(exponent + 1) ? 1 : 0;
  // The product is off by at most 10⁸ · 2⁻⁵³, which matters only this close to a tie.
  const double scaled = size * power_of_ten(digits - 1 - exponent);
  const double rounded = (scaled + 0x1p52) - 0x1p52;
  if (std::abs(scaled - rounded) > 0.4999999 || rounded >= power_of_ten(digits))
    return by_library();

  const std::uint64_t spread =
      spread_digits(static_cast<std::uint32_t>(rounded * power_of_ten(8 - digits)));
  // Counting from the low end is several times quicker on AMD processors.
  const int significant = 8 - (std::countr_zero(__builtin_bswap64(spread | 1U)) >> 3);
  const std::uint64_t text = spread | ascii_zeros;
  *out = '-';
  out += value < 0.0 ? 1 : 0;
  if (exponent < 0 && exponent >= -4) {
    put_word(out, ascii_zeros ^ std::uint64_t{'0' ^ '.'} << 8U);  // 0.000000
    put_word(out + 1 - exponent, text);
    return out + 1 - exponent + significant;
  }
  const int whole = exponent < 0 ? 1 : exponent + 1;
  put_word(out, text);
  out[whole] = '.';
  put_word(out + whole + 1, text >> (8 * whole - 1) >> 1U);
  out += significant > whole ? significant + 1 : whole;
  if (exponent >= 0) return out;
  out[0] = 'e';
  out[1] = '-';
  out[2] = static_cast<char>('0' + -exponent / 10);
  out[3] = static_cast<char>('0' + -exponent % 10);
  return out + 4;
}

}  // namespace amorpha::io
