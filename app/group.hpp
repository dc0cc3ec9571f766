#pragma once

#include <amorpha/workflow/options.hpp>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "command.hpp"

namespace amorpha::app {

using workflow::split;

template <class T>
std::optional<T> parse_number(const std::string& text) {
  T value{};
  std::istringstream stream(text);
  return stream >> value && stream.eof() ? std::optional(value) : std::nullopt;
}

/// Adds options to one group of the help.
class Group {
 public:
  Group(CLI::App& command, std::string title) : command_(command), title_(std::move(title)) {}

  template <class T>
  CLI::Option* option(const std::string& name, T& value, const std::string& type,
                      const std::string& help) {
    // An unset shell variable would otherwise pass for the default.
    const auto refuse_blank = [](const std::string& text) -> std::string {
      return text.find_first_not_of(", ") == std::string::npos ? "the value is empty" : "";
    };
    CLI::Option* added = command_.add_option(name, value, help)->type_name(type)->group(title_);
    if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::optional<Index>>) {
      added->transform(without_leading_zeros);
    }
    return added->check(refuse_blank);
  }

  /// `choices` is "a|b".
  CLI::Option* choice(const std::string& name, std::string& value, const std::string& choices,
                      const std::string& help) {
    return option(name, value, choices, help)
        ->transform(CLI::IsMember(split(choices, '|'), CLI::ignore_case).description(""));
  }

  CLI::Option* flag(const std::string& name, bool& value, const std::string& help) {
    return command_.add_flag(name, value, help)->group(title_);
  }

 private:
  CLI::App& command_;
  std::string title_;
};

}  // namespace amorpha::app
