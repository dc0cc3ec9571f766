#pragma once

#include <amorpha/workflow/analysis.hpp>

#include "particles/identity.hpp"

namespace amorpha::workflow {

/// Results for a reference frame, kept on the executor's device and joined to later frames.
class ReferenceResults {
 public:
  /// `parts` are by their places among the job's; see Catalog::Origin.
  ReferenceResults(const Executor& exec, const io::Snapshot& reference, bool matches_rows,
                   std::map<std::size_t, Results> parts);

  /// Puts each in its place, in the current frame's rows. A particle that the reference lacks is
  /// not `valid`, and has NaN or 0.
  void join(const Executor& exec, const Frames& frames, std::vector<Results>& parts) const;

 private:
  bool matches_rows_;
  particles::IdIndex ids_;
  std::map<std::size_t, Results> parts_;
};

}  // namespace amorpha::workflow
