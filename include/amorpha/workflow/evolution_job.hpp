#pragma once

#include <amorpha/workflow/evolution_setup.hpp>
#include <amorpha/workflow/ranks.hpp>
#include <amorpha/workflow/reporter.hpp>
#include <filesystem>
#include <functional>
#include <optional>

namespace amorpha::workflow {

/// The most replicates of a job, each of which has a folder.
inline constexpr Index max_job_replicates = 100'000;

/// For EvolutionJob::resume: the latest generation at which every replicate has a sound checkpoint.
inline constexpr Index last_checkpoint = -1;

inline constexpr Index default_generations = 1000;

/// A keyword, and the values that a sweep gives it.
struct VariedKeyword {
  std::string keyword;
  std::vector<std::string> values;
};

/// One combination of a sweep's values.
struct EvolutionCondition {
  std::string name;                 ///< Of its folder, such as "mutation_rate=1e-5,k=750".
  std::vector<std::string> values;  ///< One for each of EvolutionSweep::keywords.
  EvolutionSetup setup;
};

/// The conditions of a sweep, from plan_sweep().
struct EvolutionSweep {
  std::vector<std::string> keywords;
  std::vector<EvolutionCondition> conditions;
  Index replicates = 1;  ///< Of each.
};

/// Takes a value for each varied keyword.
using ConditionSetup = std::function<EvolutionSetup(const std::vector<std::string>& values)>;

/// Every combination of the values, with the last keyword changing fastest. The seed of condition c
/// is raised by c · `replicates`, so that no two runs share one, unless the values set the seed.
/// By default there is a replicate for each population that is continued, or else one.
///
/// @throws UsageError, which names each condition that `setup_of` refuses or that repeats another.
[[nodiscard]] EvolutionSweep plan_sweep(const std::vector<VariedKeyword>& varied,
                                        std::optional<Index> replicates,
                                        const ConditionSetup& setup_of);

/// What run_evolution() runs, for how long, and where it writes.
struct EvolutionJob {
  std::filesystem::path folder;  ///< Required. See docs/evolution.md for its layout.

  // A resumed job takes these three from its folder.
  EvolutionSetup setup{};
  Index replicates = 1;
  EvolutionSweep sweep{};  ///< If it has conditions, it takes the place of the other two.

  bool overwrite = false;  ///< Whether a run that is already in the folder may be replaced.

  std::optional<Index> resume{};  ///< The generation to continue from.
  /// If set, the rules that the checkpoints must have.
  std::optional<evolve::Rules> resumed_rules{};
  /// Without this or `until`, a new run has default_generations, and a resumed one goes to its own
  /// end: the planned one, or else the generation that it had reached.
  std::optional<Index> generations{};
  std::optional<Index> until{};  ///< The last generation, in place of `generations`.

  std::filesystem::path final_genomes{};  ///< If set, gets a line for each replicate and cell.
  bool takes_gpu_if_faster = false;       ///< In place of the executor's CPU threads.
};

/// How far a job got.
struct EvolutionJobResult {
  Index first_generation = 0;
  Index last_generation = 0;
  Index replicates = 0;       ///< Of all conditions together.
  bool was_finished = false;  ///< The resumed run had nothing left to do, and its files are intact.
};

/// Evolves populations, and writes their statistics and checkpoints. All conditions and replicates
/// advance together. Ranks share them, and must all see the folder.
///
/// @throws UsageError for bad options; Interrupted once the first rank's stop check has fired and
///   a checkpoint is written; OutOfMemory, also after a checkpoint, if a population can grow no
///   more.
EvolutionJobResult run_evolution(const Executor& exec, const EvolutionJob& job,
                                 const Reporter& reporter = {}, const Ranks& ranks = {});

}  // namespace amorpha::workflow
