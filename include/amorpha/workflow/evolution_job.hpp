#pragma once

#include <amorpha/workflow/evolution_setup.hpp>
#include <amorpha/workflow/ranks.hpp>
#include <amorpha/workflow/reporter.hpp>
#include <filesystem>
#include <optional>

namespace amorpha::workflow {

/// Each has a folder.
inline constexpr Index max_job_replicates = 100'000;

/// For EvolutionJob::resume: the latest generation at which every replicate has a sound checkpoint.
inline constexpr Index last_checkpoint = -1;

inline constexpr Index default_generations = 1000;

struct EvolutionJob {
  std::filesystem::path folder;  ///< Required. See docs/evolution.md for its layout.

  // A resumed job takes these two from its checkpoints.
  EvolutionSetup setup{};
  Index replicates = 1;
  bool overwrite = false;  ///< Whether a run that is already in the folder may be replaced.

  std::optional<Index> resume{};  ///< The generation to continue from.
  std::optional<evolve::Rules>
      resumed_rules{};  ///< If set, those of the checkpoints must be these.
  /// Without this or `until`, a new run has default_generations, and a resumed one goes to its own
  /// end: the planned one, or else the generation that it had reached.
  std::optional<Index> generations{};
  std::optional<Index> until{};  ///< The last generation, in place of `generations`.

  std::filesystem::path final_genomes{};  ///< If set, gets a line for each replicate and cell.
  bool takes_gpu_if_faster = false;       ///< In place of the executor's CPU threads.
};

struct EvolutionJobResult {
  Index first_generation = 0;
  Index last_generation = 0;
  Index replicates = 0;
  bool was_finished = false;  ///< The resumed run had nothing left to do, and its files are intact.
};

/// Evolves populations, and writes their statistics and checkpoints. Ranks share the replicates,
/// and must all see the folder.
///
/// @throws UsageError for bad options; Interrupted once the first rank's stop check has fired and
///   a checkpoint is written.
EvolutionJobResult run_evolution(const Executor& exec, const EvolutionJob& job,
                                 const Reporter& reporter = {}, const Ranks& ranks = {});

}  // namespace amorpha::workflow
