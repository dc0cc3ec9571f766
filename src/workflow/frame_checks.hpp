#pragma once

// What every job checks of its first frame.

#include <amorpha/workflow/strain_job.hpp>

namespace amorpha::workflow {

/// The kernels know rows but not files; this puts the frame's place in front of their refusals.
template <class Refusal = FormatError, class Run>
auto at_place(const io::FrameHeader& header, Run run) {
  try {
    return run();
  } catch (const InvalidArgument& error) {
    throw Refusal(concat(header.place, ": ", error.what()));
  }
}

/// For checks of a job's options.
template <class Run>
auto as_usage(Run run) {
  try {
    return run();
  } catch (const InvalidArgument& error) {
    throw UsageError(error.what());
  }
}

/// A type that does not occur is most likely mistyped.
void check_named_types(const StrainJob& job, const io::Snapshot& frame, const Reporter& reporter);

void check_dimension(const StrainJob& job, const io::Snapshot& frame, const Reporter& reporter);

}  // namespace amorpha::workflow
