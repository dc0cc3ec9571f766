#pragma once

// Shortcuts for the plain decimals that fill a dump. They take eight characters at a time, so no
// branch depends on a number's length. The value is the one std::from_chars gives.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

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

}  // namespace amorpha::io
