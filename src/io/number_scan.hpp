#pragma once

// Shortcuts for the plain decimals that fill a dump. They take eight characters at a time, so no
// branch depends on a number's length. The value is the one std::from_chars gives.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "core/simd.hpp"

#if AMORPHA_X86
#include <immintrin.h>
#endif

namespace amorpha::io {

/// Each scanner may read this many bytes, wherever the number ends.
inline constexpr std::ptrdiff_t scan_room = 32;

namespace detail {

inline constexpr std::array<std::uint64_t, 16> whole_powers_of_ten = [] {
  std::array<std::uint64_t, 16> powers{1};
  for (std::size_t k = 1; k < powers.size(); ++k) powers[k] = 10 * powers[k - 1];
  return powers;
}();

struct DigitRun {
  std::uint64_t value;
  unsigned length;
};

/// The digits that `at` starts with, up to eight.
inline DigitRun scan_digits(const char* at) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  word ^= 0x3030303030303030;
  // Adding 0x76 sets the top bit of a byte over 9. A carry spoils only the bytes after that one.
  const std::uint64_t others = (word | (word + 0x7676767676767676)) & 0x8080808080808080;
  const auto length = static_cast<unsigned>(std::countr_zero(others)) / 8;
  word = word << (32 - 4 * length) << (32 - 4 * length);  // In two steps, as 64 is too far for one.
  word = (word * (10 << 8U | 1) >> 8U) & 0x00FF00FF00FF00FF;
  word = (word * (100 << 16U | 1) >> 16U) & 0x0000FFFF0000FFFF;
  return {word * (std::uint64_t{10000} << 32U | 1) >> 32U, length};
}

}  // namespace detail

/// Reads an optional minus and up to eight digits. Returns their end, or null if there are none.
/// The caller must check that the word ends there.
inline const char* scan_number(const char* at, std::int64_t& value) {
  const bool is_negative = *at == '-';
  at += is_negative ? 1 : 0;
  const detail::DigitRun run = detail::scan_digits(at);
  value = static_cast<std::int64_t>(is_negative ? 0 - run.value : run.value);
  return run.length > 0 ? at + run.length : nullptr;
}

/// As above, then an optional point and decimals, with 15 digits at most in all. These and the
/// power of ten are exact as doubles, so their quotient is rounded correctly (Clinger, 1990).
inline const char* scan_number(const char* at, double& value) {
  using namespace detail;
  const std::uint64_t is_negative = *at == '-' ? 1 : 0;
  at += is_negative;
  const DigitRun whole = scan_digits(at);
  if (whole.length == 0) return nullptr;
  at += whole.length;
  DigitRun decimals{0, 0};
  if (*at == '.') {
    decimals = scan_digits(++at);
    if (decimals.length == 8) {
      const DigitRun more = scan_digits(at + 8);
      decimals = {decimals.value * whole_powers_of_ten[more.length] + more.value, 8 + more.length};
    }
    if (whole.length + decimals.length > 15) return nullptr;
  }
  const std::uint64_t scale = whole_powers_of_ten[decimals.length];
  const double size =
      static_cast<double>(static_cast<std::int64_t>(whole.value * scale + decimals.value)) /
      static_cast<double>(static_cast<std::int64_t>(scale));
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | is_negative << 63U);
  return at + decimals.length;
}

#if AMORPHA_X86
/// The same in half the instructions, for up to 15 characters after the minus.
[[AMORPHA_AVX2]] inline const char* scan_number_avx2(const char* at, double& value) {
  static constexpr std::array<double, 16> powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const std::uint64_t is_negative = *at == '-' ? 1 : 0;
  at += is_negative;
  const __m128i digits = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at)) ^ _mm_set1_epi8('0');
  const unsigned others = _mm_movemask_epi8(_mm_adds_epu8(digits, _mm_set1_epi8(0x76))) | 0x30000U;
  const int whole = std::countr_zero(others);
  const int has_point = at[whole] == '.' ? 1 : 0;
  const int length = std::countr_zero(others & (others - has_point));
  if (whole == 0 || length > 15) return nullptr;
  const int decimals = length - whole - has_point;

  // The digits move to the right end, and those before the point close up. A negative source is 0.
  __m128i sources = _mm_add_epi8(
      _mm_setr_epi8(-16, -15, -14, -13, -12, -11, -10, -9, -8, -7, -6, -5, -4, -3, -2, -1),
      _mm_set1_epi8(static_cast<char>(length)));
  const __m128i first_unmoved = _mm_set1_epi8(static_cast<char>(-has_point & (whole + 1)));
  sources = _mm_add_epi8(sources, _mm_cmplt_epi8(sources, first_unmoved));
  const __m128i twos = _mm_maddubs_epi16(_mm_shuffle_epi8(digits, sources), _mm_set1_epi16(0x010A));
  const __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
  const __m128d eights = _mm_cvtepi32_pd(
      _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000)));
  const double size = (eights[0] * 1e8 + eights[1]) / powers[decimals];
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | is_negative << 63U);
  return at + length;
}
#endif

}  // namespace amorpha::io
