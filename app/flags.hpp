#pragma once

// Options that several subcommands have, and the reading of their values.

#include <amorpha/workflow/glass_jobs.hpp>

#include "command.hpp"

namespace amorpha::app {

/// Without spaces around the items, and without empty ones.
[[nodiscard]] std::vector<std::string> split(const std::string& list, char separator = ',');

template <class T>
std::optional<T> parse_number(const std::string& text) {
  T value{};
  std::istringstream stream(text);
  return stream >> value && stream.eof() ? std::optional(value) : std::nullopt;
}

/// @throws UsageError unless it is positive and finite.
[[nodiscard]] double parse_length(std::string_view flag, const std::string& text);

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

/// The flags that choose the frames of a trajectory, as typed.
struct InputFlags {
  std::vector<std::string> paths;
  std::string frames, types, periodic, box;
  int dimension = 0;
  double shear = 0.0;
  bool centered = false;

  void add_paths_to(CLI::App& command);
  /// `verb` is what is done with the frames. Returns --box.
  CLI::Option* add_to(Group group, const std::string& verb);

  /// @throws UsageError
  [[nodiscard]] workflow::FrameInput parsed() const;
};

/// The flags of a subcommand that averages over frames.
struct AverageFlags {
  InputFlags input;
  ComputeFlags compute;
  std::string plane, output;
  double tolerance = glass::default_tolerance;
  int digits = 8;

  /// Adds all but --plane and --tolerance. Returns the group for outputs.
  Group add_to(CLI::App& command, const std::string& output_help);

  [[nodiscard]] std::optional<glass::Plane> parsed_plane() const;
};

}  // namespace amorpha::app
