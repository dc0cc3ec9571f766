#pragma once

// The forms that a frame's moduli are written in. Each frame has the same entries, with NaN or null
// for what it lacks.

#include "workflow/analyses/moduli/frame.hpp"

namespace amorpha::workflow {

[[nodiscard]] std::vector<Scalar> moduli_scalars(const FrameModuli& results);
[[nodiscard]] std::vector<Field> moduli_fields(const ModuliOptions& options, int dimension);
/// For a frame that has moduli.
[[nodiscard]] std::map<std::string, FieldValues> moduli_field_values(const Executor& exec,
                                                                     FrameModuli&& results);

/// The whole JSON file for a single frame. A trajectory's has an entry for each.
[[nodiscard]] std::string moduli_json(const FrameModuli& results);
[[nodiscard]] Framing moduli_json_framing(const io::PotentialFile& potential);
[[nodiscard]] std::string moduli_json_entry(const FrameModuli& results);

/// The report for people on a single frame, which has not failed. A trajectory's is a table.
[[nodiscard]] std::string moduli_report(const FrameModuli& results);
[[nodiscard]] std::string moduli_report_header(const ModuliOptions& options);
[[nodiscard]] std::string moduli_report_row(const FrameModuli& results);

}  // namespace amorpha::workflow
