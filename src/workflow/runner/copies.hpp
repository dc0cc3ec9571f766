#pragma once

// What a job that copies frames reads and writes. See Declaration::copies_frames.

#include "workflow/runner/columns.hpp"
#include "workflow/runner/plan.hpp"

namespace amorpha::workflow {

void read_for_copy(const Plan& plan, const io::FrameHeader& first, io::ParseOptions& options);

/// `first` are the first frame's columns, or none for that frame. @throws InvalidArgument
[[nodiscard]] std::vector<FieldColumn> columns_to_copy(const Plan& plan, const io::Snapshot& frame,
                                                       const std::vector<FieldColumn>& first);

}  // namespace amorpha::workflow
