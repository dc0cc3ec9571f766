#pragma once

// Messages name an option as the user writes it: a flag of the command, or a Python keyword.

#include <algorithm>
#include <amorpha/core/error.hpp>
#include <atomic>
#include <string>
#include <string_view>

namespace amorpha {

/// Set once, by a front end whose options are keywords.
inline std::atomic<bool> spells_keywords = false;

/// The text for the front end in use.
[[nodiscard]] inline std::string worded(std::string_view for_flags, std::string_view for_keywords) {
  return std::string(spells_keywords ? for_keywords : for_flags);
}

/// "--min-overlap", or "min_overlap".
[[nodiscard]] inline std::string spelled(std::string_view option) {
  std::string keyword(option);
  std::ranges::replace(keyword, '-', '_');
  return worded("--" + std::string(option), keyword);
}

/// With a value, which is empty for a switch: "--flips none", or "flips=False".
[[nodiscard]] inline std::string spelled(std::string_view option, std::string_view flag_value,
                                         std::string_view keyword_value) {
  return spelled(option) +
         worded(concat(flag_value.empty() ? "" : " ", flag_value), concat("=", keyword_value));
}

/// With a word as its value: "--match row", or "match="row"".
[[nodiscard]] inline std::string spelled(std::string_view option, std::string_view word) {
  return spelled(option, word, concat('"', word, '"'));
}

/// "--resume", or "resume=True".
[[nodiscard]] inline std::string switched_on(std::string_view option) {
  return spelled(option, "", "True");
}

}  // namespace amorpha
