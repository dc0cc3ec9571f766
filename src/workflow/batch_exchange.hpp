#pragma once

// Carries finished frames from the other ranks to the first, which writes them.

#include <amorpha/workflow/ranks.hpp>
#include <vector>

#include "workflow/output_set.hpp"

namespace amorpha::workflow {

struct OutputBatch {
  std::vector<FrameOutput> frames;
  bool is_last = false;  ///< Of this rank.
  double fraction_read = 0.0;
};

void send_batch(const Executor& exec, const Ranks& ranks, const OutputBatch& batch);
[[nodiscard]] OutputBatch receive_batch(const Executor& exec, const Ranks& ranks, int from);

}  // namespace amorpha::workflow
