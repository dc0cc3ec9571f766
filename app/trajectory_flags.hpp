#pragma once

#include <amorpha/io/typed_paths.hpp>

#include "command.hpp"

namespace amorpha::app {

/// The files of a trajectory, as typed.
struct TrajectoryFlags {
  std::vector<std::string> paths;
  bool keep_order = false;

  CLI::Option* add_to(CLI::App& command, const std::string& name) {
    command
        .add_flag("--keep-order", keep_order,
                  "Read the files as listed, even if a shell's pattern could have listed them so")
        ->group("Input");
    return command.add_option(name, paths, "A trajectory's file, several files, or a pattern")
        ->type_name("");
  }

  /// In the order in which they are read.
  [[nodiscard]] std::vector<std::filesystem::path> files(const workflow::Reporter& reporter) const {
    std::vector<std::filesystem::path> typed(paths.begin(), paths.end());
    if (keep_order) return typed;
    std::vector<std::filesystem::path> files = io::undo_shell_expansion(typed, reporter.warn);
    if (files.size() == typed.size() && files != typed) {
      reporter.note("the files are put in numeric order; --keep-order would read them as listed");
    }
    return files;
  }
};

}  // namespace amorpha::app
