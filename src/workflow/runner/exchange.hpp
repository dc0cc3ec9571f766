#pragma once

// Carries finished frames from the other ranks to the first.

#include <amorpha/workflow/ranks.hpp>

#include "workflow/runner/frame_output.hpp"

namespace amorpha::workflow {

void send_frame(const Executor& exec, const Ranks& ranks, const FrameOutput& frame);
/// After its first message, which starts with a digit.
[[nodiscard]] FrameOutput receive_frame(const Executor& exec, const Ranks& ranks, int from,
                                        const std::string& first_message);

}  // namespace amorpha::workflow
