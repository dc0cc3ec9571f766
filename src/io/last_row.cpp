#include "io/last_row.hpp"

#include <algorithm>
#include <vector>

#include "io/text.hpp"

namespace amorpha::io {
namespace {

struct Spelling {
  bool is_number = false;
  Index significant = 0;
  Index decimals = 0;
  Index exponent_digits = 0;
};

Index digits_in(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return c >= '0' && c <= '9'; });
}

Spelling spelling_of(std::string_view word) {
  const std::string_view mantissa = word.substr(0, word.find_first_of("eEdD"));
  const auto from = [&](std::size_t at) { return mantissa.substr(std::min(at, mantissa.size())); };
  return {.is_number = parse_real(word).has_value(),
          .significant = digits_in(from(mantissa.find_first_of("123456789"))),
          .decimals = digits_in(from(mantissa.find('.'))),
          .exponent_digits = digits_in(word.substr(mantissa.size()))};
}

bool is_shorter(const Spelling& last, const std::vector<Spelling>& above) {
  constexpr Index fewest_printed_digits = 6;  // Shorter numbers were typed, or are integers.
  if (above.empty() || !std::ranges::all_of(above, &Spelling::is_number)) return false;
  if (!last.is_number) return true;
  const auto range_of = [&](Index Spelling::* part) {
    const auto [least, most] = std::ranges::minmax(above, {}, part);
    return std::pair(least.*part, most.*part);
  };
  const auto [least_exponent, most_exponent] = range_of(&Spelling::exponent_digits);
  // printf gives an exponent two digits or more.
  if (last.exponent_digits < least_exponent || (last.exponent_digits == 1 && most_exponent != 1)) {
    return true;
  }
  const auto [least_decimals, most_decimals] = range_of(&Spelling::decimals);
  if (least_decimals == most_decimals && last.decimals == most_decimals) return false;
  if (least_decimals == most_decimals && above.size() > 2) return last.decimals < most_decimals;
  const Index most_significant = range_of(&Spelling::significant).second;
  return most_significant >= fewest_printed_digits && last.significant < most_significant;
}

}  // namespace

bool looks_cut_short(std::string_view text, Index rows, std::size_t columns) {
  const auto take_last_line = [&] {
    const std::size_t start = text.rfind('\n') + 1;
    const std::string_view line = text.substr(start);
    text = text.substr(0, std::max<std::size_t>(start, 1) - 1);
    return line;
  };
  const std::string_view last = take_last_line();
  const Words words = split_words(last);
  if (words.empty() || words.size() < columns) return true;
  if (is_gap(last.back())) return false;  // The last field has ended.

  constexpr Index most_compared = 32;
  std::vector<Spelling> above;
  while (!text.empty() && std::ssize(above) < std::min(rows - 1, most_compared)) {
    const Words row = split_words(take_last_line());
    if (!row.empty()) above.push_back(spelling_of(row.back()));
  }
  return is_shorter(spelling_of(words.back()), above);
}

}  // namespace amorpha::io
