#pragma once

// What the subcommands share.

#include <CLI/CLI.hpp>
#include <amorpha/core/executor.hpp>
#include <amorpha/workflow/options.hpp>
#include <amorpha/workflow/ranks.hpp>
#include <amorpha/workflow/reporter.hpp>
#include <filesystem>
#include <span>
#include <string>

namespace amorpha::app {

using workflow::Option;
using workflow::Options;
using workflow::Ranks;

/// Each adds subcommands whose callbacks do the work.
void add_info(CLI::App& app);
/// Which flags an analysis takes depends on any --with among the `arguments`.
void add_analyses(CLI::App& app, Ranks& ranks, std::span<char* const> arguments);
void add_solve(CLI::App& app, Ranks& ranks);
void add_evolve(CLI::App& app, Ranks& ranks);

/// Replaces this process by `amorpha-plot` with these arguments, which end with a null.
[[noreturn]] void hand_over_to_plot(char** arguments);

/// The flags of options that have more than --name, as in {"guess", "--guess,--x0"}.
using Spellings = std::map<std::string, std::string>;

/// Gives the command a flag for each option. One whose form ends in "..." may be repeated.
void add_flags(CLI::App& command, const Options& options, Spellings spellings = {});

/// @throws UsageError if an output is one of the inputs.
void protect_inputs(std::initializer_list<std::filesystem::path> outputs,
                    std::initializer_list<std::filesystem::path> inputs);

/// The flags of every computing subcommand.
struct ComputeFlags {
  std::string device = "auto";
  int threads = 0;
  bool quiet = false;
  bool no_mpi = false;

  void declare(Options& options, const std::string& devices =
                                     "auto (a usable GPU, or else the CPU), cpu, cuda or cuda:N");

  /// Joins the other ranks, if any, and gives an executor that stops at SIGINT and SIGTERM.
  [[nodiscard]] Executor start(Ranks& ranks) const;
};

/// The signal that asked the executor to stop, or 0.
[[nodiscard]] int stop_signal();

}  // namespace amorpha::app
