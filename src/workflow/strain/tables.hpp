#pragma once

// Lays one frame's results out as the three tables that a strain job can write.

#include <amorpha/io/table_writer.hpp>

#include "workflow/strain/results.hpp"

namespace amorpha::workflow {

struct FrameReport {
  const StrainJob& job;
  const io::FrameHeader& reference;
  const io::Snapshot& current;
  const particles::Cell& initial_cell;
  const FrameResults& results;
};

[[nodiscard]] std::vector<io::Chunk> format_particles(const Executor& exec,
                                                      const FrameReport& report,
                                                      const StrainColumns& columns,
                                                      const io::WriteOptions& options);
[[nodiscard]] std::vector<io::Chunk> format_summary(const Executor& exec, const FrameReport& report,
                                                    const io::WriteOptions& options);
[[nodiscard]] std::vector<io::Chunk> format_profile(const Executor& exec, const FrameReport& report,
                                                    const io::WriteOptions& options);

}  // namespace amorpha::workflow
