#pragma once

#include "workflow/runner/frame_output.hpp"
#include "workflow/runner/output_set.hpp"
#include "workflow/runner/plan.hpp"

namespace amorpha::workflow {

/// Takes the frames of all ranks in order, on the first rank. All that it counts and sums is kept
/// with the outputs, so a resumed job goes on from there.
class Collector {
 public:
  /// `warning_advice` follows the number of warnings that are not shown.
  Collector(const Plan& plan, OutputSet& outputs, const Reporter& reporter,
            std::string warning_advice);

  /// All but OutputSet::end_frame.
  void take(FrameOutput& frame);

  /// Ends the outputs, but does not commit them.
  [[nodiscard]] JobResult finish(const Executor& exec);

  /// @throws IncompleteFrames if any frame has failed and the job returns no result.
  void report_failures();

 private:
  void take_messages(const PlannedAnalysis& planned, const Results& tally);
  void take_sums(const std::string& name, const Results& tally, const FrameOutput& frame);
  [[nodiscard]] Totals totals_of(const std::string& name) const;
  void describe_average(const std::string& name, const Totals& totals) const;

  const Plan& plan_;
  OutputSet& outputs_;
  const Reporter& reporter_;
  std::string warning_advice_;
  JobResult result_;
  Index warnings_ = 0;
  std::set<std::string> has_printed_;
};

}  // namespace amorpha::workflow
