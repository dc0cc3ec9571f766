// The shortcuts that print and scan numbers, against the C library.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "io/decimal_print.hpp"
#include "io/number_format.hpp"
#include "io/number_scan.hpp"

namespace amorpha::io {
namespace {

std::string by_printf(double value, int digits) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.*g", digits, value);
  return text.data();
}

// Inlined with a constant, this draws a false bounds warning from GCC 13.
[[gnu::noinline]] std::string printed(double value, int digits) {
  std::array<char, number_room> text{};
  return {text.data(), print_real(text.data(), value, digits)};
}

/// Powers of ten, ties and the values just beside them, where rounding changes the exponent.
std::vector<double> awkward_reals() {
  using Limits = std::numeric_limits<double>;
  std::vector<double> values{0.0, Limits::denorm_min(), Limits::max(), Limits::infinity()};
  for (int exponent = -18; exponent <= 18; ++exponent) {
    for (const std::string digits : {"1", "1.5", "2.5", "1.25", "1.0000005", "1.00000005", "9.5",
                                     "9.95", "9.9995", "9.9999995", "9.99999995", "9.99999994"}) {
      const double value = std::stod(digits + "e" + std::to_string(exponent));
      values.insert(values.end(), {std::nextafter(value, 0.0), value, std::nextafter(value, 1e30)});
    }
  }
  for (int exponent = -60; exponent <= 60; ++exponent) values.push_back(std::ldexp(1.0, exponent));
  return values;
}

TEST(PrintReal, MatchesPrintfOnAwkwardValues) {
  for (const double value : awkward_reals()) {
    for (int digits = 1; digits <= 17; ++digits) {
      ASSERT_EQ(printed(value, digits), by_printf(value, digits));
      ASSERT_EQ(printed(-value, digits), by_printf(-value, digits));
    }
  }
  EXPECT_EQ(printed(std::nan(""), 8), "nan");
}

TEST(PrintReal, MatchesPrintfOnRandomValues) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> exponent(-17.0, 10.0);
  for (int trial = 0; trial < 200'000; ++trial) {
    double value = std::pow(10.0, exponent(random)) * (trial % 2 == 0 ? 1.0 : -1.0);
    const auto digits = static_cast<int>(1 + random() % 9);
    // A value read from a file has few digits, and so is often a near tie.
    if (trial % 3 == 0) value = std::stod(by_printf(value, digits + 1));
    ASSERT_EQ(printed(value, digits), by_printf(value, digits));
    ASSERT_EQ(std::stod(printed(value, 0)), value);
  }
}

TEST(PrintInteger, MatchesTheLibrary) {
  using Limits = std::numeric_limits<std::int64_t>;
  std::vector<std::int64_t> values{Limits::min(), Limits::max()};
  for (std::int64_t power = 1; power < 1'000'000'000'000; power *= 10) {
    values.insert(values.end(), {power - 1, power, power + 1, -power});
  }
  for (std::int64_t value = 0; value < 100'000'000; value += 9973) values.push_back(value);
  for (const std::int64_t value : values) {
    std::array<char, number_room> text{};
    ASSERT_EQ(std::string(text.data(), print_integer(text.data(), value)), std::to_string(value));
  }
}

/// Whatever the scanners take must be the number that the library reads from the same characters.
TEST(ScanNumber, MatchesStrtodOrDeclines) {
  std::mt19937_64 random(2);
  int whole_words = 0;
  for (int trial = 0; trial < 200'000; ++trial) {
    std::string word = random() % 2 == 0 ? "-" : "";
    for (auto k = random() % 11; k > 0; --k) word += static_cast<char>('0' + random() % 10);
    if (random() % 4 != 0) word += '.';
    for (auto k = random() % 19; k > 0; --k) word += static_cast<char>('0' + random() % 10);
    // The vector is exactly as long as promised, so that the sanitizer sees any read past it.
    std::vector<char> text(scan_room);
    for (char& c : text) c = static_cast<char>(random());
    std::ranges::copy(word, text.begin());

    double real = 0.0;
    if (const char* end = scan_number(text.data(), real)) {
      const std::string taken(std::as_const(text).data(), end);
      ASSERT_EQ(by_printf(real, 17), by_printf(std::stod(taken), 17)) << taken;
      whole_words += taken == word ? 1 : 0;
    }
#if AMORPHA_X86
    if (const char* end =
            simd_level() >= Simd::avx2 ? scan_number_avx2(text.data(), real) : nullptr) {
      const std::string taken(std::as_const(text).data(), end);
      ASSERT_EQ(by_printf(real, 17), by_printf(std::stod(taken), 17)) << taken;
    }
#endif
    std::int64_t integer = 0;
    if (const char* end = scan_number(text.data(), integer)) {
      ASSERT_EQ(integer, std::stoll(std::string(std::as_const(text).data(), end))) << word;
    }
  }
  EXPECT_GT(whole_words, 50'000);
}

/// False if the kernels' reader declines the word.
bool reads_as_from_chars(const std::string& word) {
  double found = 0.0;
  const char* end = decimal::read_real(word.c_str(), found);
  if (end == nullptr) return false;
  double expected = 0.0;
  EXPECT_EQ(end, std::from_chars(word.data(), word.data() + word.size(), expected).ptr) << word;
  EXPECT_EQ(std::bit_cast<std::uint64_t>(found), std::bit_cast<std::uint64_t>(expected)) << word;
  return true;
}

TEST(KernelDecimals, AreReadAsFromCharsReadsThem) {
  std::mt19937_64 random(3);
  std::uniform_real_distribution<double> exponent(-40.0, 12.0);
  int declined = 0;
  for (int trial = 0; trial < 200'000 && !HasFailure(); ++trial) {
    const double value = std::pow(10.0, exponent(random) * (trial % 50 == 0 ? 5 : 1));
    const auto digits = static_cast<int>(1 + random() % (trial % 10 == 0 ? 40 : 19));
    declined += reads_as_from_chars(by_printf(trial % 2 == 0 ? value : -value, digits)) ? 0 : 1;
  }
  EXPECT_LT(declined, 100);
  for (const char* word : {"0", "-0", "-0.0e9", ".5", "5.", "00012.500", "1E5", "1e+022"})
    EXPECT_TRUE(reads_as_from_chars(word)) << word;
  for (const char* word : {"", "-", ".", "e5", "1e", "1e+", "1e999", "1e-320", "--1"})
    EXPECT_FALSE(reads_as_from_chars(word)) << word;
}

/// Midway between two doubles, and just beside that, a shortcut is most likely to go wrong.
TEST(KernelDecimals, AreReadRightOrDeclinedNearTies) {
  std::mt19937_64 random(4);
  int taken = 0;
  for (int trial = 0; trial < 50'000 && !HasFailure(); ++trial) {
    const auto odd = static_cast<long double>(random() >> 10U | std::uint64_t{1} << 53U | 1U);
    const long double tie = std::ldexp(odd, static_cast<int>(random() % 120) - 110);
    std::array<char, 128> text{};
    std::snprintf(text.data(), text.size(), "%.*Lg", static_cast<int>(16 + random() % 45), tie);
    taken += reads_as_from_chars(text.data()) ? 1 : 0;
  }
  EXPECT_GT(taken, 5000);
}

/// False if the kernels' printer declines the value.
bool prints_as_library(double value, int digits) {
  std::array<char, 24> found{};
  char* end = decimal::print_real(found.data(), value, digits);
  if (end == nullptr) return false;
  std::array<char, 64> shortest{};
  std::to_chars(shortest.data(), shortest.data() + shortest.size(), value);
  EXPECT_EQ(std::string(found.data(), end), digits > 0 ? by_printf(value, digits) : shortest.data())
      << digits << " digits";
  return true;
}

TEST(KernelDecimals, ArePrintedAsTheLibraryPrintsThem) {
  for (const double value : awkward_reals()) {
    for (int digits = 0; digits <= 17 && !HasFailure(); ++digits) prints_as_library(-value, digits);
  }
  std::mt19937_64 random(5);
  std::uniform_real_distribution<double> exponent(-35.0, 4.0);
  int declined = 0;
  for (int trial = 0; trial < 200'000 && !HasFailure(); ++trial) {
    double value = std::pow(10.0, exponent(random));
    const auto digits = static_cast<int>(random() % 18);
    if (trial % 3 == 0) value = std::stod(by_printf(value, digits + 1));
    declined += prints_as_library(value, digits) || trial % 3 == 0 ? 0 : 1;
  }
  EXPECT_LT(declined, 10);
}

}  // namespace
}  // namespace amorpha::io
