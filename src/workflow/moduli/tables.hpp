#pragma once

// The two tables of a moduli job. Every frame has the same columns, with NaN for what it lacks.

#include <amorpha/io/table_writer.hpp>

#include "workflow/moduli/frame.hpp"

namespace amorpha::workflow {

/// One row.
[[nodiscard]] std::vector<io::Chunk> format_moduli_summary(const Executor& exec,
                                                           const FrameModuli& results,
                                                           const io::WriteOptions& options);

/// A row for each particle of a frame that has moduli.
[[nodiscard]] std::vector<io::Chunk> format_moduli_fields(const Executor& exec,
                                                          const FrameModuli& results,
                                                          const io::WriteOptions& options);

}  // namespace amorpha::workflow
