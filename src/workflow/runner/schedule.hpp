#pragma once

// Where a job runs, and how its frames are spread over threads. Neither changes its results, but
// for the last digits of the analyses that say so.

#include "workflow/frames/pairs.hpp"
#include "workflow/runner/plan.hpp"

namespace amorpha::workflow {

struct Schedule {
  int workers = 1;  ///< This and the next two are for each rank's Pipeline.
  Index batch = 1;
  bool keeps_host_blocks = false;
  Index longest_run = 1;  ///< The most frames in a row that one rank takes.
};

/// For a job with files as input. Call it before FramePairs::read, like the next.
[[nodiscard]] bool gpu_finishes_sooner(const Plan& plan, const FramePairs& pairs, int threads,
                                       int ranks);

[[nodiscard]] Schedule plan_schedule(const Executor& exec, const io::Source& source,
                                     const Plan& plan, const FramePairs& pairs, int ranks);

}  // namespace amorpha::workflow
