#pragma once

// The ranks take frames in turn, with a lag in runs. Every rank reads all headers, as flips must be
// followed, but only its own frames' rows. The first rank takes all results in order, and tells the
// others where to write theirs; see shared_writing.hpp.

#include <amorpha/workflow/ranks.hpp>

#include "workflow/runner/output_set.hpp"
#include "workflow/runner/pipeline.hpp"
#include "workflow/runner/schedule.hpp"

namespace amorpha::workflow {

/// What each rank needs for its part of the frames.
struct Part {
  const Executor& exec;
  const Ranks& ranks;
  Schedule schedule;
  /// The frame with this number among those of the job.
  std::function<std::optional<FramePair>(const Executor&, Index)> read;
  Pipeline::Process process;
};

/// Waits for the other ranks to be ready for the same job, so that no file is touched otherwise.
void gather_ranks(const Executor& exec, const Ranks& ranks, const Fingerprint& job);

/// On the first rank: all ranks' frames that the outputs lack.
class OrderedFrames {
 public:
  /// Starts the other ranks, and lets them write to the outputs if `shares_writing`.
  OrderedFrames(const Part& part, OutputSet& outputs, bool shares_writing);
  OrderedFrames(const OrderedFrames&) = delete;
  OrderedFrames& operator=(const OrderedFrames&) = delete;
  ~OrderedFrames();

  /// Calls `append` and then `end` for each in order.
  void take_all(const std::function<void(FrameOutput&)>& append,
                const std::function<void(const FrameOutput&)>& end);

 private:
  class OtherRank;

  const Part& part_;
  OutputSet& outputs_;
  std::vector<std::unique_ptr<OtherRank>> others_;
};

/// Lets the other ranks leave, once the first can no longer fail.
void release_ranks(const Executor& exec, const Ranks& ranks);

/// On any other rank: answers the first rank's gather_ranks, OrderedFrames and release_ranks.
void serve_first_rank(const Part& part, const Fingerprint& job,
                      const std::vector<std::filesystem::path>& outputs);

}  // namespace amorpha::workflow
