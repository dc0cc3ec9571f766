#pragma once

// Messages name an option as the user writes it: a flag of the command, or a Python keyword.

#include <amorpha/core/error.hpp>
#include <atomic>
#include <string>
#include <string_view>

namespace amorpha {

/// Whether messages name keywords and not flags. It is set once, by a front end whose options are
/// keywords.
extern std::atomic<bool> spells_keywords;

/// The text for the front end in use.
[[nodiscard]] std::string worded(std::string_view for_flags, std::string_view for_keywords);

/// An option's name: "--min-overlap", or "min_overlap".
[[nodiscard]] std::string spelled(std::string_view option);

/// An option with a value, which is empty for a switch: "--flips none", or "flips=False".
[[nodiscard]] std::string spelled(std::string_view option, std::string_view flag_value,
                                  std::string_view keyword_value);

/// An option with a word as its value: "--match row", or "match="row"".
[[nodiscard]] std::string spelled(std::string_view option, std::string_view word);

/// A switch that is on: "--resume", or "resume=True".
[[nodiscard]] std::string switched_on(std::string_view option);

}  // namespace amorpha
