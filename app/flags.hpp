#pragma once

// Options that several subcommands have, and the reading of their values.

#include <amorpha/workflow/glass_jobs.hpp>

#include "command.hpp"
#include "console.hpp"
#include "group.hpp"

namespace amorpha::app {

template <class T>
std::optional<T> parse_number(const std::string& text) {
  T value{};
  std::istringstream stream(text);
  return stream >> value && stream.eof() ? std::optional(value) : std::nullopt;
}

/// @throws UsageError unless it is positive and finite.
[[nodiscard]] double parse_length(std::string_view flag, const std::string& text);

void add_overwrite_flag(Group group, bool& overwrite);
void add_resume_flags(Group group, bool& resume, std::optional<double>& checkpoint_every);

/// The flags that choose the frames of a trajectory, as typed.
struct InputFlags {
  std::vector<std::string> paths;
  std::string frames, types, periodic, box;
  int dimension = 0;
  double shear = 0.0;
  bool centered = false;
  bool keep_order = false;

  CLI::Option* add_paths_to(CLI::App& command, const std::string& name = "TRAJ");
  /// `verb` is what is done with the frames. Returns --box.
  CLI::Option* add_to(Group group, const std::string& verb);

  /// The paths in the order in which they are read.
  [[nodiscard]] std::vector<std::filesystem::path> files(const workflow::Reporter& reporter) const;

  /// @throws UsageError
  [[nodiscard]] workflow::FrameInput parsed(Console& console, const Context& context) const;
};

/// The flags of a subcommand that averages over frames.
struct AverageFlags {
  InputFlags input;
  ComputeFlags compute;
  std::string plane, output;
  double tolerance = glass::default_tolerance;
  int digits = 8;
  bool overwrite = false;

  /// Adds all but --plane and --tolerance. Returns the group for outputs.
  Group add_to(CLI::App& command, const std::string& output_help);

  [[nodiscard]] std::optional<glass::Plane> parsed_plane() const;
};

}  // namespace amorpha::app
