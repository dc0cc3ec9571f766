#pragma once

// Chooses how to make the levels: from the matrix where that tells, and else by trying them.

#include "amg/levels.hpp"

namespace amorpha::amg {

/// The factor by which the residual falls in an iteration, at the end of a short solve for noise.
[[nodiscard]] double trial_rate(const Executor& exec, const Multigrid& data);

/// Whether a trial is quick, or not much slower than when the recipe was chosen.
[[nodiscard]] bool is_still_quick(const Executor& exec, const Multigrid& data);

/// As set_up(), by the first recipe that is quick, or else the quickest.
void set_up_best(const Executor& exec, Multigrid& data, bool keeps_plan);

}  // namespace amorpha::amg
