#pragma once

// Decimals to doubles on either device, without tables. A product is carried with twice a double's
// digits, which shows how it rounds in all but one case in 10¹⁰. That case is reported, for the
// standard library to settle.

#include <amorpha/core/config.hpp>
#include <cmath>
#include <cstdint>

namespace amorpha::io::decimal {

/// 10²² is the highest power that a double holds exactly.
inline constexpr int most_exact_power = 22;
/// Within these powers of ten, no part of a product overflows or is subnormal.
inline constexpr int widest_exponent = 250;

/// The sum of two doubles, of which `low` is within rounding of `high`.
struct Wide {
  double high;
  double low;
};

template <class T>
AMORPHA_HD T power_of_ten(int exponent) {
  T power = (exponent & 1) != 0 ? 10 : 1;
  if ((exponent & 2) != 0) power *= 100;
  if ((exponent & 4) != 0) power *= 10'000;
  if ((exponent & 8) != 0) power *= 100'000'000;
  if ((exponent & 16) != 0) power *= static_cast<T>(10'000'000'000'000'000);
  return power;
}

/// value · 10^exponent. Each factor of up to 10²² adds a relative error below 2⁻¹⁰².
AMORPHA_HD inline Wide scaled(Wide value, int exponent) {
  while (exponent != 0) {
    const int size = exponent < 0 ? -exponent : exponent;
    const int step = size < most_exact_power ? size : most_exact_power;
    const auto power = power_of_ten<double>(step);
    const double high = exponent > 0 ? value.high * power : value.high / power;
    const double low = exponent > 0 ? std::fma(value.low, power, std::fma(value.high, power, -high))
                                    : (std::fma(-high, power, value.high) + value.low) / power;
    value.high = high + low;
    value.low = low - (value.high - high);
    exponent += exponent > 0 ? -step : step;
  }
  return value;
}

/// The double nearest to (digits + fraction) · 10^exponent, for `digits` below 10¹⁹. False if it is
/// in doubt.
AMORPHA_HD inline bool to_double(std::uint64_t digits, double fraction, int exponent,
                                 double& value) {
  const auto high = static_cast<double>(digits);
  if (digits == 0 || (digits >> 53U == 0 && exponent <= 0 && exponent >= -most_exact_power)) {
    // Both are exact, so their quotient is rounded correctly (Clinger, 1990).
    value = digits == 0 ? 0.0 : high / power_of_ten<double>(-exponent);
    return true;
  }
  if (exponent < -widest_exponent || exponent > widest_exponent) return false;
  const auto rest = static_cast<std::int64_t>(digits - static_cast<std::uint64_t>(high));
  const Wide product = scaled({high, static_cast<double>(rest) + fraction}, exponent);
  const double doubt = product.high * 0x1p-90;
  value = product.high + (product.low + doubt);
  return value == product.high + (product.low - doubt);
}

AMORPHA_HD inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Reads a finite number as parse_real does, and returns its end. Null if there is none, or it is a
/// rare one. The text must end with a character that is in no number.
AMORPHA_HD inline const char* read_real(const char* at, double& value) {
  constexpr std::uint64_t most_to_extend = 1'000'000'000'000'000'000;
  constexpr std::ptrdiff_t longest = 400;
  const char* const start = at;
  const bool is_negative = *at == '-';
  if (is_negative || *at == '+') ++at;
  std::uint64_t digits = 0;
  double fraction = 0.0;  // What follows the first 19 digits.
  double place = 1.0;
  int exponent = 0;
  bool has_digit = false;
  bool is_past_point = false;
  for (; at - start < longest; ++at) {
    if (*at == '.' && !is_past_point) {
      is_past_point = true;
      continue;
    }
    if (!is_digit(*at)) break;
    has_digit = true;
    if (digits < most_to_extend) {
      digits = 10 * digits + static_cast<std::uint64_t>(*at - '0');
      exponent -= is_past_point ? 1 : 0;
    } else {
      place *= 0.1;
      fraction += (*at - '0') * place;
      exponent += is_past_point ? 0 : 1;
    }
  }
  if (!has_digit || at - start == longest) return nullptr;
  if (const int letter = *at | 0x20; letter == 'e' || letter == 'd') {
    const bool falls = *++at == '-';
    if (falls || *at == '+') ++at;
    if (!is_digit(*at)) return nullptr;
    int power = 0;
    for (; is_digit(*at); ++at) {
      power = 10 * power + (*at - '0');
      if (power > 2 * widest_exponent) return nullptr;
    }
    exponent += falls ? -power : power;
  }
  if (!to_double(digits, fraction, exponent, value)) return nullptr;
  value = is_negative ? -value : value;
  return at;
}

/// The same as parse_integer does.
AMORPHA_HD inline const char* read_integer(const char* start, std::int64_t& value) {
  constexpr int most_digits = 18;
  const char* first = start + (*start == '-' || *start == '+' ? 1 : 0);
  const char* at = first;
  for (value = 0; is_digit(*at) && at - first < most_digits; ++at) value = 10 * value + (*at - '0');
  value = *start == '-' ? -value : value;
  if (at > first && static_cast<unsigned char>(*at) <= ' ') return at;
  double real = 0.0;
  at = read_real(start, real);
  if (at == nullptr || !(std::abs(real) < 0x1p53) || real != std::trunc(real)) return nullptr;
  value = static_cast<std::int64_t>(real);
  return at;
}

}  // namespace amorpha::io::decimal
