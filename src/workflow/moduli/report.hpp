#pragma once

// A moduli job's results for people to read.

#include "workflow/moduli/frame.hpp"

namespace amorpha::workflow {

/// All of a single frame, which has not failed.
[[nodiscard]] std::string moduli_report(const FrameModuli& results);

/// The lines of a trajectory's table.
[[nodiscard]] std::string moduli_report_header(const ModuliJob& job);
[[nodiscard]] std::string moduli_report_row(const FrameModuli& results);

}  // namespace amorpha::workflow
