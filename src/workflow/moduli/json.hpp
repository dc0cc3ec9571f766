#pragma once

#include "workflow/moduli/frame.hpp"

namespace amorpha::workflow {

/// The whole file for a single frame.
[[nodiscard]] std::string moduli_json(const FrameModuli& results,
                                      const io::PotentialFile& potential);

/// A trajectory's file is its start, the entries with ",\n" between them, and its end.
[[nodiscard]] std::string moduli_json_start(const io::PotentialFile& potential);
[[nodiscard]] std::string moduli_json_entry(const FrameModuli& results);
inline constexpr std::string_view moduli_json_end = "\n  ]\n}\n";

}  // namespace amorpha::workflow
