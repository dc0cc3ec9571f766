#include "io/last_row.hpp"

#include <algorithm>
#include <vector>

#include "io/text.hpp"

namespace amorpha::io {
namespace {

/// A longer table was hardly typed.
constexpr Index most_typed_rows = 30;

struct Spelling {
  bool is_number = false;
  bool has_point = false;
  Index digits = 0;  ///< Before any exponent.
  Index significant = 0;
  Index decimals = 0;
  Index exponent_digits = 0;
};

Index digits_in(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return c >= '0' && c <= '9'; });
}

Spelling spelling_of(std::string word) {
  std::ranges::replace(word, ',', '.');
  const std::string_view mantissa = std::string_view(word).substr(0, word.find_first_of("eEdD"));
  const auto from = [&](std::size_t at) { return mantissa.substr(std::min(at, mantissa.size())); };
  return {.is_number = parse_real(word).has_value(),
          .has_point = mantissa.find('.') != std::string::npos,
          .digits = digits_in(mantissa),
          .significant = digits_in(from(mantissa.find_first_of("123456789"))),
          .decimals = digits_in(from(mantissa.find('.'))),
          .exponent_digits = digits_in(std::string_view(word).substr(mantissa.size()))};
}

std::vector<Spelling> spellings_of(const std::vector<std::string>& words) {
  std::vector<Spelling> spellings(words.size());
  std::ranges::transform(words, spellings.begin(), spelling_of);
  return spellings;
}

std::pair<Index, Index> range_of(const std::vector<Spelling>& spellings, Index Spelling::* part) {
  const auto [least, most] = std::ranges::minmax(spellings, {}, part);
  return {least.*part, most.*part};
}

bool is_shorter(const Spelling& last, const std::vector<Spelling>& above, bool may_be_typed) {
  constexpr Index fewest_printed_digits = 6;  // Shorter numbers were typed, or are integers.
  if (!last.is_number) return true;
  const auto [least_exponent, most_exponent] = range_of(above, &Spelling::exponent_digits);
  // printf gives an exponent two digits or more.
  if (last.exponent_digits < least_exponent || (last.exponent_digits == 1 && most_exponent != 1)) {
    return true;
  }
  const auto [least_decimals, most_decimals] = range_of(above, &Spelling::decimals);
  if (last.has_point && last.decimals == 0 && most_decimals > 0) return true;
  if (least_decimals == most_decimals && most_decimals > 0) {
    if (last.decimals == most_decimals) return false;
    if (above.size() > 2) return last.decimals < most_decimals;
  }
  const auto [least_digits, most_digits] = range_of(above, &Spelling::digits);
  if (last.digits < (may_be_typed ? least_digits : most_digits) && most_decimals == 0) return true;
  if (last.decimals < least_decimals && (above.size() > 1 || least_decimals > 2)) return true;
  const Index most_significant = range_of(above, &Spelling::significant).second;
  return (most_significant >= fewest_printed_digits || !may_be_typed) &&
         last.significant < most_significant;
}

std::vector<std::string> words_before_comment(std::string_view line) {
  const Words words = split_words(line.substr(0, line.find('#')));
  return {words.begin(), words.end()};
}

}  // namespace

LastField::LastField(std::string_view text, Index rows, const Split& split) : rows_(rows) {
  const auto take_last_line = [&] {
    const std::size_t start = text.rfind('\n') + 1;
    const std::string_view line = text.substr(start);
    text = text.substr(0, std::max<std::size_t>(start, 1) - 1);
    return line;
  };
  const Split& fields_of = split ? split : words_before_comment;
  const std::string_view line = take_last_line();
  const std::vector<std::string> fields = fields_of(line);
  fields_in_row_ = fields.size();
  has_ended_ = fields.empty() || !line.ends_with(fields.back());
  if (has_ended_) return;
  last_ = fields.back();

  constexpr Index most_compared = 32;
  for (Index left = std::min(rows - 1, most_compared); left > 0 && !text.empty();) {
    const std::vector<std::string> row = fields_of(take_last_line());
    left -= row.empty() ? 0 : 1;
    if (row.size() >= fields.size() && !row[fields.size() - 1].empty())
      above_.push_back(row[fields.size() - 1]);
  }
}

bool LastField::looks_cut_short() const {
  if (has_ended_ || above_.empty()) return false;
  const std::vector<Spelling> above = spellings_of(above_);
  if (std::ranges::all_of(above, &Spelling::is_number)) {
    return is_shorter(spelling_of(last_), above, rows_ <= most_typed_rows);
  }
  // A label, such as the C of Cu.
  return std::ranges::count(above_, last_) == 0 &&
         std::ranges::any_of(above_, [&](const auto& word) { return word.starts_with(last_); });
}

bool LastField::has_full_precision() const {
  const Spelling last = spelling_of(last_);
  const auto has_exponent = [](const std::string& word) {
    return spelling_of(word).exponent_digits > 0;
  };
  return last.is_number && last.significant >= 15 && !has_exponent(last_) &&
         std::ranges::none_of(above_, has_exponent);
}

bool LastField::is_clearly_whole() const {
  if (has_ended_) return true;
  if (above_.size() < 2) return false;
  const Spelling last = spelling_of(last_);
  const std::vector<Spelling> above = spellings_of(above_);
  const bool is_printed_alike = std::ranges::all_of(above, [&](const Spelling& other) {
    return other.has_point == last.has_point && other.decimals == last.decimals &&
           other.exponent_digits == last.exponent_digits;
  });
  if (is_printed_alike && (last.exponent_digits > 1 || last.decimals > 2)) return true;
  if (rows_ > most_typed_rows) return false;
  // No program signs some of its positive numbers, and a typed file was saved whole.
  const auto has_plus = [](const std::string& word) { return word.starts_with('+'); };
  if (std::ranges::any_of(above_, has_plus) && !has_plus(last_) && last_.front() != '-')
    return true;
  return is_printed_alike && last.digits >= range_of(above, &Spelling::digits).second;
}

}  // namespace amorpha::io
