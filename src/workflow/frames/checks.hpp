#pragma once

// What every job checks of its frames.

#include <amorpha/workflow/reading.hpp>
#include <amorpha/workflow/reporter.hpp>

#include "workflow/frames/pairs.hpp"

namespace amorpha::workflow {

/// Holds the options to the first frame. `named_types` are those that any option names.
void check_first_frame(const Executor& exec, const Reading& reading, const io::Snapshot& frame,
                       const std::vector<std::string>& named_types, const Reporter& reporter);

/// @throws UsageError unless the frame has this column.
void check_has_column(const io::FrameHeader& header, const std::string& name);

/// The particles of the two frames must be known from each other, and so must their cells.
void check_pair(const FramePair& pair, const io::Snapshot& reference, const io::Snapshot& current);

}  // namespace amorpha::workflow
