#pragma once

// What every job checks of its first frame.

#include <amorpha/workflow/strain_job.hpp>

#include "io/at_place.hpp"

namespace amorpha::workflow {

using io::at_place;

/// A type that does not occur is most likely mistyped.
void check_named_types(const StrainJob& job, const io::Snapshot& frame, const Reporter& reporter);

void check_dimension(const StrainJob& job, const io::Snapshot& frame, const Reporter& reporter);

/// @throws UsageError unless the frame has this column.
void check_has_column(const io::FrameHeader& header, const std::string& name);

}  // namespace amorpha::workflow
