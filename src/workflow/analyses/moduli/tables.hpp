#pragma once

// A frame's moduli as scalars and fields. Every frame has the same, with NaN for what it lacks.

#include "workflow/analyses/moduli/frame.hpp"

namespace amorpha::workflow {

[[nodiscard]] std::vector<Scalar> moduli_scalars(const FrameModuli& results);

[[nodiscard]] std::vector<Field> moduli_fields(const ModuliOptions& options, int dimension);

/// For a frame that has moduli.
[[nodiscard]] std::map<std::string, FieldValues> moduli_field_values(const Executor& exec,
                                                                     FrameModuli&& results);

}  // namespace amorpha::workflow
