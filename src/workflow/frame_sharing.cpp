#include "workflow/frame_sharing.hpp"

#include <algorithm>

#include "workflow/frame_exchange.hpp"

namespace amorpha::workflow {
namespace {

void tell_others(const Executor& exec, const Ranks& ranks, std::string_view message) {
  for (int rank = 1; rank < ranks.size(); ++rank) ranks.send(exec, rank, {&message, 1});
}

/// Starts on this rank's share of the frames that are not yet `done`.
Pipeline start_share(const Executor& exec, const Ranks& ranks, Index done, FramePairs& pairs,
                     const Pipeline::Process& process, int most_lanes) {
  const int lanes = std::min(most_lanes, lanes_for(exec, pairs.first().current->header().count));
  return {
      exec, lanes,
      [&pairs, next = done + ranks.rank(), stride = ranks.size()](const Executor& reader) mutable {
        return pairs.read(reader, std::exchange(next, next + stride));
      },
      process};
}

void send_share(const Executor& exec, const Ranks& ranks, Pipeline share) {
  for (bool has_more = true; has_more;) {
    const std::optional<FrameOutput> frame = share.next();
    send_frame(exec, ranks, frame);
    has_more = frame.has_value();
  }
}

}  // namespace

void gather_ranks(const Executor& exec, const Ranks& ranks, const Fingerprint& job) {
  for (int rank = 1; rank < ranks.size(); ++rank) {
    if (ranks.receive(exec, rank) == job.digest()) continue;
    throw UsageError(concat("ranks 0 and ", rank,
                            " were given different options or see different input files; pass "
                            "--no-mpi if each process has a job of its own"));
  }
}

void take_frames(const Executor& exec, const Ranks& ranks, Index done, FramePairs& pairs,
                 const Pipeline::Process& process,
                 const std::function<void(const FrameOutput&)>& take, int most_lanes) {
  tell_others(exec, ranks, std::to_string(done));
  Pipeline share = start_share(exec, ranks, done, pairs, process, most_lanes);
  const auto next_of = [&](int rank) {
    return rank == 0 ? share.next() : receive_frame(exec, ranks, rank);
  };
  int turn = 0;
  for (; const std::optional<FrameOutput> frame = next_of(turn); turn = (turn + 1) % ranks.size()) {
    take(*frame);
  }
  // If a simulation still appends to the input, the ranks find its end in different places. The
  // first one counts, as frames past it would leave a gap.
  for (int rank = 0; rank < ranks.size(); ++rank) {
    for (bool has_more = rank != turn; has_more;) has_more = next_of(rank).has_value();
  }
}

void release_ranks(const Executor& exec, const Ranks& ranks) { tell_others(exec, ranks, "done"); }

void serve_first_rank(const Executor& exec, const Ranks& ranks, const Fingerprint& job,
                      FramePairs& pairs, const Pipeline::Process& process, int most_lanes) {
  const std::string digest = job.digest();
  ranks.send(exec, 0, std::array<std::string_view, 1>{digest});
  const Index done = std::stoll(ranks.receive(exec, 0));
  send_share(exec, ranks, start_share(exec, ranks, done, pairs, process, most_lanes));
  // The first rank may yet fail, and aborting ranks that are leaving MPI is not safe.
  static_cast<void>(ranks.receive(exec, 0));
}

}  // namespace amorpha::workflow
