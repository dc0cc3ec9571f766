#pragma once

// The summary and the profile of any analysis's fields.

#include <amorpha/particles/statistics.hpp>
#include <amorpha/workflow/analysis.hpp>

namespace amorpha::workflow {

/// One frame's results, of all analyses together.
struct FieldStatistics {
  const Executor& exec;
  const Frames& frames;
  const std::vector<Field>& fields;
  const Results& results;

  /// One row.
  [[nodiscard]] Table summary() const;
  /// A row for each slab.
  [[nodiscard]] Table profile(const particles::ProfileOptions& options) const;
};

/// @throws UsageError unless the frame can be cut into slabs along this axis.
void check_profile_axis(const io::Snapshot& frame, int axis);

}  // namespace amorpha::workflow
