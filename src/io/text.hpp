#pragma once

// Words and numbers in lines of text.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace amorpha::io {

using Words = std::vector<std::string_view>;

/// Space, tab or carriage return.
constexpr bool is_gap(char c) { return c == ' ' || c == '\t' || c == '\r'; }

constexpr bool ends_word(char c) { return c == ' ' || c == '\n' || is_gap(c); }

/// The text ends with a line feed.
inline const char* skip_gaps(const char* at) {
  while (is_gap(*at)) ++at;
  return at;
}

[[nodiscard]] std::string_view trimmed(std::string_view text);
[[nodiscard]] Words split_words(std::string_view line);
[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] std::string joined(const std::vector<std::string>& words, std::string_view between);

/// The whole word as a number, which may be NaN or infinite, or have Fortran's exponent D.
[[nodiscard]] std::optional<double> parse_real(std::string_view word);

/// The whole word as an integer, also if written as 3.0 or 3e+00, as `numpy.savetxt` does.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view word);

/// Input for a message: in quotes, shortened, and without control characters.
[[nodiscard]] std::string excerpt(std::string_view text);

/// In double quotes, with a backslash before each quote and backslash, as extended XYZ has it.
[[nodiscard]] std::string with_quotes(std::string_view text);

/// The length of the quoted word that `text` starts with, or 0 if it has no closing quote.
[[nodiscard]] std::size_t quoted_length(std::string_view text);

/// Undoes with_quotes(); any other word is returned as it is.
[[nodiscard]] std::string without_quotes(std::string_view word);

}  // namespace amorpha::io
