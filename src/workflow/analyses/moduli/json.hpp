#pragma once

#include "workflow/analyses/moduli/frame.hpp"

namespace amorpha::workflow {

/// The whole file for a single frame.
[[nodiscard]] std::string moduli_json(const FrameModuli& results);

/// A trajectory's file has an entry for each frame.
[[nodiscard]] Framing moduli_json_framing(const io::PotentialFile& potential);
[[nodiscard]] std::string moduli_json_entry(const FrameModuli& results);

}  // namespace amorpha::workflow
