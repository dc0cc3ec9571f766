#pragma once

#include "workflow/run_folder.hpp"
#include "workflow/statistics_file.hpp"

namespace amorpha::workflow {

/// The statistics and checkpoints of one rank's replicates, written by the executor's threads.
class ReplicateOutputs {
 public:
  /// Cuts earlier statistics back to `generation`.
  ReplicateOutputs(const Executor& exec, std::span<const RunFolder> folders, Index generation);

  /// Says which rows before `generation` the first incomplete file lacks; empty if none does.
  [[nodiscard]] std::string missing_rows(Index generation) const;

  /// The first row is that of `generation`.
  void append(Index generation, const Array<evolve::Statistics, 2>& statistics);

  /// Statistics reach the disk first, so that no checkpoint is ahead of them.
  void save(const evolve::Population& population, Index backup_step);

  void commit();

 private:
  Executor exec_;
  std::span<const RunFolder> folders_;
  std::vector<std::optional<StatisticsFile>> files_;  ///< Each replicate's best, then its mean.
};

/// Writes a line for each cell, from the replicates' checkpoints of this generation.
void write_genomes(const Executor& exec, const std::vector<RunFolder>& folders, Index generation,
                   io::OutputFile& file);

}  // namespace amorpha::workflow
