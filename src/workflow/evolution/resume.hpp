#pragma once

#include <amorpha/workflow/evolution_job.hpp>

#include "workflow/evolution/lockstep.hpp"
#include "workflow/evolution/run_folder.hpp"

namespace amorpha::workflow {

struct SavedReplicates {
  Index generation = 0;
  Index backup_step = 0;
  std::vector<evolve::State> states;  ///< This rank's share.
  /// The last generation that every replicate has saved, but for those found damaged.
  Index reached = 0;
};

/// Reads the checkpoints that `job.resume` asks for. All ranks call it, and get one generation.
[[nodiscard]] SavedReplicates load_replicates(const Executor& exec, const EvolutionJob& job,
                                              const std::vector<RunFolder>& folders,
                                              const Lockstep& lockstep, const Reporter& reporter);

}  // namespace amorpha::workflow
