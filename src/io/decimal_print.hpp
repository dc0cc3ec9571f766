#pragma once

// Doubles to text on either device, as number_format.hpp prints them. See decimal.hpp for the rare
// cases that are left to the standard library.

#include <cstdlib>

#include "io/decimal.hpp"

namespace amorpha::io::decimal {

/// digits · 10^(exponent − count + 1), where `digits` has `count` of them.
struct Rounded {
  std::uint64_t digits;
  int count;
  int exponent;
};

/// The nearest integer, or of two the even one. False if a product that is not exact is near a tie.
AMORPHA_HD inline bool round_product(Wide product, bool is_exact, std::int64_t& nearest) {
  const double whole = std::rint(product.high);
  const double rest = (product.high - whole) + product.low;
  const double carry = std::rint(rest);
  nearest = static_cast<std::int64_t>(whole) + static_cast<std::int64_t>(carry);
  if (std::abs(rest - carry) < 0.5 - 0x1p-36) return true;
  const double side = rest > carry ? 1.0 : -1.0;
  const double beyond_tie = side * (((product.high - whole) - carry - 0.5 * side) + product.low);
  if (beyond_tie > 0.0 || (beyond_tie == 0.0 && nearest % 2 != 0))
    nearest += static_cast<std::int64_t>(side);
  return is_exact;
}

/// Rounds a positive number to `count` significant digits. False if that is in doubt.
AMORPHA_HD inline bool round_to(double size, int count, Rounded& result) {
  constexpr double log10_of_2 = 0.30102999566398120;  // NOLINT(modernize-use-std-numbers)
  const auto limit = power_of_ten<std::int64_t>(count);
  int exponent = static_cast<int>(std::floor(std::ilogb(size) * log10_of_2));
  std::int64_t digits = 0;
  // The first exponent is right, or one too low.
  for (;; ++exponent) {
    const int shift = count - 1 - exponent;
    if (!round_product(scaled({size, 0.0}, shift), shift >= 0 && shift <= most_exact_power, digits))
      return false;
    if (digits <= limit) break;
  }
  const bool has_carried = digits == limit;
  result = {static_cast<std::uint64_t>(has_carried ? digits / 10 : digits), count,
            exponent + (has_carried ? 1 : 0)};
  return true;
}

/// The fewest digits that read back as `size`. Up to 15 always do, so those are the 15 nearest.
AMORPHA_HD inline bool round_to_shortest(double size, Rounded& result) {
  for (int count = 15; count < 17; ++count) {
    double back = 0.0;
    if (!round_to(size, count, result) ||
        !to_double(result.digits, 0.0, result.exponent - count + 1, back)) {
      return false;
    }
    if (back == size) return true;
  }
  // Above a power of two the doubles are further apart, so 16 other digits may do.
  return size != std::ldexp(1.0, std::ilogb(size)) && round_to(size, 17, result);
}

/// Writes just `count` digits, with a point after `whole` of them if more follow.
AMORPHA_HD inline char* print_digits(char* out, std::uint64_t digits, int count, int whole) {
  for (int k = count; k-- > 0; digits /= 10)
    out[k + (k >= whole ? 1 : 0)] = static_cast<char>('0' + digits % 10);
  if (whole >= count) return out + count;
  out[whole] = '.';
  return out + count + 1;
}

AMORPHA_HD inline char* print_integer(char* out, std::int64_t value) {
  if (value < 0) *out++ = '-';
  const auto bits = static_cast<std::uint64_t>(value);
  const std::uint64_t size = value < 0 ? 0 - bits : bits;
  int count = 1;
  for (std::uint64_t rest = size; rest >= 10; rest /= 10) ++count;
  return print_digits(out, size, count, count);
}

AMORPHA_HD inline char* print_scientific(char* out, const Rounded& number) {
  out = print_digits(out, number.digits, number.count, 1);
  *out++ = 'e';
  *out++ = number.exponent < 0 ? '-' : '+';
  const int size = std::abs(number.exponent);
  return print_digits(out, static_cast<std::uint64_t>(size), size < 100 ? 2 : 3, 3);
}

AMORPHA_HD inline char* print_fixed(char* out, const Rounded& number) {
  const auto [digits, count, exponent] = number;
  if (exponent < 0) return print_digits(out, digits, count - exponent, 1);
  out = print_digits(out, digits, count, exponent + 1);
  for (int k = count; k <= exponent; ++k) *out++ = '0';
  return out;
}

/// As io::print_real, in at most 24 characters. Null for a rare number.
AMORPHA_HD inline char* print_real(char* out, double value, int digits) {
  if (std::signbit(value)) *out++ = '-';
  const double size = std::abs(value);
  if (size == 0.0) return print_digits(out, 0, 1, 1);
  if (!std::isfinite(size)) {
    const char* word = std::isnan(size) ? "nan" : "inf";
    for (int k = 0; k < 3; ++k) *out++ = word[k];
    return out;
  }
  Rounded number{};
  if (size < 1e-230 || size > 1e230 ||
      !(digits == 0 ? round_to_shortest(size, number) : round_to(size, digits, number))) {
    return nullptr;
  }
  for (; number.digits % 10 == 0; number.digits /= 10) --number.count;
  const int exponent = number.exponent;
  const int point = number.count > 1 ? 1 : 0;
  const bool is_fixed = digits > 0 ? exponent >= -4 && exponent < digits
                                   : exponent >= -3 - point && exponent < number.count + point + 4;
  // The shortest form of a large whole number has its true digits, and not zeros.
  if (digits == 0 && is_fixed && exponent >= 15) return nullptr;
  return is_fixed ? print_fixed(out, number) : print_scientific(out, number);
}

}  // namespace amorpha::io::decimal
