#pragma once

// The ranks take frames in turn, with a lag in runs. Every rank scans the whole input, as flips
// must be followed, but parses only its own frames; the first rank takes all results in order.

#include <amorpha/workflow/ranks.hpp>

#include "workflow/runner/checkpoint.hpp"
#include "workflow/runner/pipeline.hpp"

namespace amorpha::workflow {

struct Sharing {
  int workers = 1;        ///< On each rank; see Pipeline.
  Index longest_run = 1;  ///< The most frames in a row that one rank takes.
};

/// Waits for the other ranks to be ready for the same job, so that no file is touched otherwise.
void gather_ranks(const Executor& exec, const Ranks& ranks, const Fingerprint& job);

/// On the first rank: processes its part of the frames that are not yet `done`, and calls `take`
/// with those of all ranks in order.
void take_frames(const Executor& exec, const Ranks& ranks, Index done, FramePairs& pairs,
                 const Pipeline::Process& process, const Sharing& sharing,
                 const std::function<void(FrameOutput&)>& take);

/// Lets the other ranks leave, once the first can no longer fail.
void release_ranks(const Executor& exec, const Ranks& ranks);

/// On any other rank: answers the first rank's gather_ranks, take_frames and release_ranks.
void serve_first_rank(const Executor& exec, const Ranks& ranks, const Fingerprint& job,
                      FramePairs& pairs, const Pipeline::Process& process, const Sharing& sharing);

}  // namespace amorpha::workflow
