#include "io/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace amorpha::io {
namespace {

template <class T>
std::optional<T> parse_whole(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return error == std::errc{} && end == word.data() + word.size() ? std::optional(value)
                                                                  : std::nullopt;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_gap(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_gap(text.back())) text.remove_suffix(1);
  return text;
}

Words split_words(std::string_view line) {
  Words words;
  for (line = trimmed(line); !line.empty(); line = trimmed(line.substr(words.back().size()))) {
    words.emplace_back(line.begin(), std::ranges::find_if(line, is_gap));
  }
  return words;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::string joined(const std::vector<std::string>& words, std::string_view between) {
  std::string text;
  for (const std::string& word : words) {
    if (&word != words.data()) text += between;
    text += word;
  }
  return text;
}

std::optional<double> parse_real(std::string_view word) {
  const std::size_t fortran_exponent = word.find_first_of("dD");
  if (fortran_exponent == std::string_view::npos) return parse_whole<double>(word);
  return parse_whole<double>(std::string(word).replace(fortran_exponent, 1, "e"));
}

std::optional<std::int64_t> parse_integer(std::string_view word) {
  if (const auto exact = parse_whole<std::int64_t>(word)) return exact;
  const std::optional<double> real = parse_real(word);
  if (!real || !(std::abs(*real) < 0x1p53) || *real != std::trunc(*real)) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown(trimmed(text).substr(0, longest));
  for (char& c : shown) c = c == '\t' ? ' ' : (c >= ' ' && c <= '~' ? c : '?');
  return "'" + shown + (trimmed(text).size() > longest ? "...'" : "'");
}

std::string with_quotes(std::string_view text) {
  std::ostringstream out;
  out << std::quoted(text);
  return out.str();
}

std::size_t quoted_length(std::string_view text) {
  for (std::size_t at = 1; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == '"') return at + 1;
    if (text[at] == '\\' && at + 1 < text.size() && text[at + 1] != '\n') ++at;
  }
  return 0;
}

std::string without_quotes(std::string_view word) {
  std::string text(word);
  if (word.starts_with('"') && quoted_length(word) == word.size()) {
    std::istringstream(text) >> std::quoted(text);
  }
  return text;
}

}  // namespace amorpha::io
