#pragma once

// What the subcommands share.

#include <CLI/CLI.hpp>
#include <amorpha/core/executor.hpp>
#include <amorpha/workflow/ranks.hpp>
#include <amorpha/workflow/reporter.hpp>
#include <filesystem>
#include <string>

namespace amorpha::app {

/// The state of one run of the command.
struct Context {
  workflow::Ranks ranks;
};

/// Each adds subcommands whose callbacks do the work.
void add_info(CLI::App& app);
void add_analyses(CLI::App& app, Context& context);
void add_solve(CLI::App& app, Context& context);
void add_evolve(CLI::App& app, Context& context);
void add_plot(CLI::App& app);

/// Replaces this process by `amorpha-plot` with these arguments, which end with a null.
[[noreturn]] void hand_over_to_plot(char** arguments);

/// For integer options. CLI11 would read a padded number, such as 010, as octal.
[[nodiscard]] std::string without_leading_zeros(std::string text);

/// Checks an option's range, and keeps it out of the help.
template <class T>
[[nodiscard]] CLI::Validator within(T least, T most) {
  return CLI::Range(least, most).description("");
}

/// @throws UsageError if an output is one of the inputs.
void protect_inputs(std::initializer_list<std::filesystem::path> outputs,
                    std::initializer_list<std::filesystem::path> inputs);

/// The flags of every computing subcommand.
struct ComputeFlags {
  std::string device = "auto";
  int threads = 0;
  bool quiet = false;
  bool no_mpi = false;

  void add_to(CLI::App& command);

  /// Joins the other ranks, if any, and gives an executor that stops at SIGINT and SIGTERM.
  [[nodiscard]] Executor start(Context& context) const;
};

/// The signal that asked the executor to stop, or 0.
[[nodiscard]] int stop_signal();

}  // namespace amorpha::app
