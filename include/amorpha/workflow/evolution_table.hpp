#pragma once

// Many runs of an evolution in one table. docs/evolution-study.md describes its columns.

#include <amorpha/workflow/reporter.hpp>
#include <amorpha/workflow/results.hpp>
#include <filesystem>

namespace amorpha::workflow {

inline constexpr Index max_run_table_rows = 5'000'000;

/// Whose traits are averaged over time.
enum class AverageOf : std::uint8_t {
  lineage,  ///< The ancestors of the last best organism.
  best,     ///< The best organism of each generation, from the statistics files.
  mean,     ///< The mean over the population, from those too.
};

inline constexpr std::array<std::string_view, 3> average_names{"lineage", "best", "mean"};

/// Which traits tabulate_runs() averages, and over which generations.
struct RunTableOptions {
  /// Default: the lineage if all runs have a tree, and the best if none has.
  std::optional<AverageOf> of{};
  /// The first generation. Default: the one after half of `to` or, in a long table, 0.
  std::optional<Index> from{};
  std::optional<Index> to{};  ///< The last one. Default: each run's last.
  /// Makes the table long, with a row for the generations up to each multiple of this.
  std::optional<Index> every{};
  /// Also makes it long, with `every` chosen so that the longest run has about so many rows.
  std::optional<Index> stretches{};
};

/// A row for each run: where it is, the settings in which the runs differ, and time averages.
/// A source is the folder of a run, of replicates or of a sweep. Each thread takes one run at a
/// time.
///
/// @throws UsageError if the options do not suit the runs; FileError; FormatError.
[[nodiscard]] Table tabulate_runs(const Executor& exec,
                                  const std::vector<std::filesystem::path>& sources,
                                  const RunTableOptions& options = {},
                                  const Reporter& reporter = {});

/// Writes a table from tabulate_runs(), as the tables of evolution_reports.hpp are written.
void write_run_table(const Executor& exec, const std::filesystem::path& path, Table table);

}  // namespace amorpha::workflow
