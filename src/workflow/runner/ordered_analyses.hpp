#pragma once

#include <amorpha/workflow/ordered_analysis.hpp>

#include "workflow/runner/processor.hpp"
#include "workflow/runner/schedule.hpp"

namespace amorpha::workflow {

/// Tells a job's ordered analyses whether the input can be read again.
void prepare_ordered_analyses(const io::Source& source, const Plan& plan);

/// Gives each OrderedAnalysis of a job its frames in order, and reads those again that it asks for.
/// It borrows all arguments.
class OrderedAnalyses {
 public:
  OrderedAnalyses(const io::Source& source, const Plan& plan, const Processor& processor,
                  const Schedule& schedule, const Reporter& reporter);

  /// Readies a frame that any thread or rank has processed for take().
  void hand_over(const Executor& exec, const FramePair& pair, FrameOutput& frame,
                 bool is_first_rank) const;

  // The rest is for the first rank.

  /// Gives them the frames that a resumed job has done already.
  void catch_up(const Executor& exec, Index frames);
  void take(const Executor& exec, FrameOutput& frame);
  /// Ends the job's pass, and makes the further ones.
  void finish(const Executor& exec, bool has_superseded);

 private:
  struct Member {
    OrderedAnalysis* analysis;
    std::size_t place;  ///< Among the plan's analyses.
  };

  /// Computes these frames for some of the members alone, which take them.
  void read_again(const Executor& exec, std::span<const Member> members, io::FrameRange range,
                  Restarts restarts);
  [[nodiscard]] FrameOutput compute(const Executor& exec, std::span<const Member> members,
                                    const FramePair& pair) const;

  const io::Source& source_;
  const Plan& plan_;
  const Processor& processor_;
  const Schedule& schedule_;
  const Reporter& reporter_;
  std::vector<Member> members_;
  std::vector<std::uint64_t> digests_;  ///< Of the frames taken, to which later passes are held.
};

}  // namespace amorpha::workflow
