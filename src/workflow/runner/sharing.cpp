#include "workflow/runner/sharing.hpp"

#include <algorithm>
#include <amorpha/workflow/reporter.hpp>

#include "workflow/runner/exchange.hpp"

namespace amorpha::workflow {
namespace {

void tell_others(const Executor& exec, const Ranks& ranks, std::string_view message) {
  for (int rank = 1; rank < ranks.size(); ++rank) ranks.send(exec, rank, {&message, 1});
}

/// Each round gives every rank a run of frames. Runs grow by one a round, so that a short job is
/// shared too.
Index run_length(Index round, Index longest) { return std::min(round + 1, longest); }

/// Starts on this rank's part of the frames that are not yet `done`.
Pipeline start_part(const Executor& exec, const Ranks& ranks, Index done, FramePairs& pairs,
                    const Pipeline::Process& process, const Sharing& sharing) {
  const auto read = [&pairs, &ranks, longest = sharing.longest_run, round = Index{0},
                     taken = Index{0}, done](const Executor& reader) mutable {
    if (taken == run_length(round, longest)) {
      done += std::exchange(taken, 0) * ranks.size();
      ++round;
    }
    return pairs.read(reader, done + ranks.rank() * run_length(round, longest) + taken++);
  };
  return {exec, sharing.workers, read, process};
}

/// Up to `length` frames; fewer mean that the input has ended.
template <class Next>
std::vector<FrameOutput> run_of(Index length, Next next) {
  std::vector<FrameOutput> run;
  while (std::ssize(run) < length) {
    std::optional<FrameOutput> frame = next();
    if (!frame) break;
    run.push_back(std::move(*frame));
  }
  return run;
}

/// A run is sent only when whole, as sending waits for the first rank to finish its own.
void send_part(const Executor& exec, const Ranks& ranks, Index longest, Pipeline part) {
  for (Index round = 0;; ++round) {
    std::vector<FrameOutput> run = run_of(run_length(round, longest), [&] { return part.next(); });
    for (FrameOutput& frame : run) send_frame(exec, ranks, std::move(frame));
    if (std::ssize(run) < run_length(round, longest)) return send_frame(exec, ranks, std::nullopt);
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
                 const Pipeline::Process& process, const Sharing& sharing,
                 const std::function<void(FrameOutput&)>& take) {
  tell_others(exec, ranks, std::to_string(done));
  const Index longest = sharing.longest_run;
  Pipeline part = start_part(exec, ranks, done, pairs, process, sharing);
  const auto next_of = [&](int rank) {
    return rank == 0 ? part.next() : receive_frame(exec, ranks, rank);
  };
  // Another rank's run is received at once, so that it works on while this one writes.
  const auto take_run = [&](int rank, Index length) {
    const Index batch = rank == 0 ? 1 : length;
    for (Index taken = 0; taken < length; taken += batch) {
      std::vector<FrameOutput> run = run_of(batch, [&] { return next_of(rank); });
      for (FrameOutput& frame : run) take(frame);
      if (std::ssize(run) < batch) return false;
    }
    return true;
  };
  int turn = 0;
  for (Index round = 0; take_run(turn, run_length(round, longest)); round += turn == 0 ? 1 : 0) {
    turn = (turn + 1) % ranks.size();
  }
  // If a simulation still appends to the input, the ranks find its end in different places. The
  // first one counts, as frames past it would leave a gap.
  for (int rank = 0; rank < ranks.size(); ++rank) {
    for (bool has_more = rank != turn; has_more;) has_more = next_of(rank).has_value();
  }
}

void release_ranks(const Executor& exec, const Ranks& ranks) { tell_others(exec, ranks, "done"); }

void serve_first_rank(const Executor& exec, const Ranks& ranks, const Fingerprint& job,
                      FramePairs& pairs, const Pipeline::Process& process, const Sharing& sharing) {
  const std::string digest = job.digest();
  ranks.send(exec, 0, std::array<std::string_view, 1>{digest});
  const Index done = std::stoll(ranks.receive(exec, 0));
  const Index longest = sharing.longest_run;
  send_part(exec, ranks, longest, start_part(exec, ranks, done, pairs, process, sharing));
  // The first rank may yet fail, and aborting ranks that are leaving MPI is not safe.
  static_cast<void>(ranks.receive(exec, 0));
}

}  // namespace amorpha::workflow
