#pragma once

// Frames are dealt to the ranks in turn, with a lag in runs. Every rank scans the whole input, as
// flips must be followed, but parses only its own frames; the first rank takes all results in
// order.

#include <amorpha/workflow/ranks.hpp>

#include "workflow/frames/pipeline.hpp"

namespace amorpha::workflow {

/// Waits for the other ranks to be ready for the same job, so that no file is touched otherwise.
void gather_ranks(const Executor& exec, const Ranks& ranks, const Fingerprint& job);

/// On the first rank: processes its share of the frames that are not yet `done`, and calls `take`
/// with those of all ranks in order.
void take_frames(const Executor& exec, const Ranks& ranks, Index done, FramePairs& pairs,
                 const Pipeline::Process& process,
                 const std::function<void(const FrameOutput&)>& take, int most_lanes = max_threads);

/// Lets the other ranks leave, once the first can no longer fail.
void release_ranks(const Executor& exec, const Ranks& ranks);

/// The other side of all three.
void serve_first_rank(const Executor& exec, const Ranks& ranks, const Fingerprint& job,
                      FramePairs& pairs, const Pipeline::Process& process,
                      int most_lanes = max_threads);

}  // namespace amorpha::workflow
