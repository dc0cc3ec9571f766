#pragma once

#include <amorpha/workflow/strain_job.hpp>
#include <optional>

#include "workflow/frames/pairs.hpp"
#include "workflow/output_set.hpp"
#include "workflow/strain/columns.hpp"
#include "workflow/strain/options.hpp"

namespace amorpha::workflow {

/// Turns a pair of frames into the bytes of a job's outputs.
class StrainProcessor {
 public:
  /// Settles what the first reference decides: the dimension, and so the columns.
  /// @throws UsageError if the job does not fit its input, or has no cutoff.
  StrainProcessor(const Executor& exec, const StrainJob& job, const FramePair& first,
                  const particles::Cell& initial_cell, const Reporter& reporter);

  /// Several threads may call it at once.
  [[nodiscard]] FrameOutput process(const Executor& exec, const FramePair& pair) const;

 private:
  [[nodiscard]] particles::StrainReference prepare(const Executor& exec,
                                                   const JobFrame& reference) const;
  /// Gives a reference from another file the equivalent cell from which the trajectory's follow.
  void join_reference_file(const Executor& exec, const JobFrame& reference,
                           const JobFrame& current);
  [[nodiscard]] const io::FrameHeader& header_of(const JobFrame& reference) const;

  const StrainJob& job_;
  std::vector<OutputSpec> outputs_;
  particles::Cell initial_cell_;
  io::ParseOptions parse_options_;
  StrainColumns columns_;
  particles::StrainOptions options_;
  std::optional<io::FrameHeader> file_reference_;
  std::optional<particles::StrainReference> fixed_reference_;
};

}  // namespace amorpha::workflow
