#pragma once

#include <deque>
#include <set>

#include "workflow/evolution/replicate_outputs.hpp"

namespace amorpha::workflow {

/// The most rows of statistics in one step of a rank.
inline constexpr Index most_rows = Index{1} << 18;

/// One of a rank's runs, before it is part of a population.
struct WaitingRun {
  RunRecord record;
  const EvolutionSetup* setup = nullptr;  ///< With `replicate`, for a new run.
  Index replicate = 0;
  std::optional<evolve::State> state{};  ///< For a resumed one.

  [[nodiscard]] const evolve::Parameters& parameters() const {
    return state ? state->parameters : setup->settings.parameters;
  }
};

/// A rank's runs and their files. The runs that can_run_together() are one population, a cohort.
class Cohorts {
 public:
  /// Chooses the device of a cohort, from its dearest parameters and its size.
  using Placement = std::function<Executor(const evolve::Parameters&, Index replicates)>;

  /// Finds the founders of new runs, and writes nothing.
  Cohorts(const Executor& exec, std::vector<WaitingRun> runs, const Placement& place);

  /// Opens the files. Says which rows before this generation they lack; empty if none.
  [[nodiscard]] std::string begin(const EvolutionJob& job, Index last_generation);

  /// The first generation after this one at which a run wants a checkpoint.
  [[nodiscard]] Index next_backup(Index generation) const;

  /// Evolves all runs up to `target`, and returns that. If memory runs out, it returns the
  /// generation of the cohort that is furthest behind.
  [[nodiscard]] Index advance(Index target);

  /// Why advance() fell short, and how to avoid it; empty if it has not.
  [[nodiscard]] std::string shortage() const;

  void save();

  /// Saves an earlier `generation` than some cohorts have reached: those run again from their
  /// checkpoints of the generation `saved`. No run can go on afterwards.
  void save_earlier(Index generation, Index saved);

  /// Returns once all that was saved is on the disk.
  void wait() { queue_.wait(); }

  void commit();

 private:
  struct Cohort {
    Executor exec;
    std::optional<evolve::Population> population;
    ReplicateOutputs outputs;
    std::string shortage{};
  };

  void for_each_cohort(const std::function<void(Cohort&)>& work);

  Executor among_cohorts_;  ///< Has several threads if each cohort has one.
  std::deque<Cohort> cohorts_;
  std::set<Index> backup_steps_;
  WriteQueue queue_;  ///< Last, as its tasks use the cohorts.
};

}  // namespace amorpha::workflow
