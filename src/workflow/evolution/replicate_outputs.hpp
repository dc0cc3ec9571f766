#pragma once

#include <amorpha/evolve/population.hpp>
#include <amorpha/workflow/evolution_job.hpp>

#include "workflow/evolution/run_folder.hpp"
#include "workflow/evolution/statistics_file.hpp"

namespace amorpha::workflow {

/// The statistics and checkpoints of one rank's replicates, written by the executor's threads.
class ReplicateOutputs {
 public:
  ReplicateOutputs(const Executor& exec, std::span<const RunFolder> folders);

  /// Opens the statistics, and records where the run is to end. A replicate that has got further
  /// than that keeps its results and its plan, and only gains checkpoints.
  void begin(const evolve::Population& population, const EvolutionJob& job, Index last_generation);

  /// Says which rows before `generation` the first incomplete file lacks; empty if none does.
  [[nodiscard]] std::string missing_rows(Index generation) const;

  /// The first row is that of `generation`.
  void append(Index generation, const evolve::History& history);

  /// Statistics reach the disk first, so that no checkpoint is ahead of them.
  void save(const evolve::Population& population, Index backup_step);

  /// Under aevol5, also writes the genome of each replicate's best organism. The plans go last.
  void commit(const evolve::Population& population);

 private:
  Executor exec_;
  std::span<const RunFolder> folders_;
  std::vector<std::vector<StatisticsFile>> files_;  ///< Of each replicate; none if it is ahead.
  Index cells_ = 0;
};

/// Writes a line for each cell, from the replicates' checkpoints of this generation.
void write_genomes(const Executor& exec, const std::vector<RunFolder>& folders, Index generation,
                   io::OutputFile& file);

}  // namespace amorpha::workflow
