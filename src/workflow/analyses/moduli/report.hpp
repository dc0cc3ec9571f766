#pragma once

// The moduli, for people to read.

#include "workflow/analyses/moduli/frame.hpp"

namespace amorpha::workflow {

/// All of a single frame, which has not failed.
[[nodiscard]] std::string moduli_report(const FrameModuli& results);

/// The lines of a trajectory's table.
[[nodiscard]] std::string moduli_report_header(const ModuliOptions& options);
[[nodiscard]] std::string moduli_report_row(const FrameModuli& results);

}  // namespace amorpha::workflow
