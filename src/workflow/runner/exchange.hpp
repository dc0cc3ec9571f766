#pragma once

// Carries finished frames from the other ranks to the first, which writes them.

#include <amorpha/workflow/ranks.hpp>
#include <optional>

#include "workflow/runner/frame_output.hpp"

namespace amorpha::workflow {

/// No frame says that this rank has reached the end of the input.
void send_frame(const Executor& exec, const Ranks& ranks, const std::optional<FrameOutput>& frame);
[[nodiscard]] std::optional<FrameOutput> receive_frame(const Executor& exec, const Ranks& ranks,
                                                       int from);

}  // namespace amorpha::workflow
