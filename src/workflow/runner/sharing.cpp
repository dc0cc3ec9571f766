// A send waits for its receiver, so the ranks speak in turn. Another rank sends a run of frames. If
// it writes for itself, it then listens until each is placed, and after its last run until it is
// released. Only while it listens is it asked to sync.

#include "workflow/runner/sharing.hpp"

#include <algorithm>
#include <amorpha/workflow/reporter.hpp>

#include "io/text.hpp"
#include "workflow/runner/exchange.hpp"
#include "workflow/runner/shared_writing.hpp"

namespace amorpha::workflow {
namespace {

constexpr std::string_view end_word = "end";
constexpr std::string_view sync_word = "sync";
constexpr std::string_view synced_word = "synced";
constexpr std::string_view release_word = "done";

void tell(const Executor& exec, const Ranks& ranks, int rank, std::string_view message) {
  ranks.send(exec, rank, {&message, 1});
}

/// Each round gives every rank a run of frames. Runs grow by one a round, so that a short job is
/// shared too.
Index run_length(Index round, const Schedule& schedule) {
  return std::min(round + 1, schedule.longest_run);
}

/// Starts on this rank's part of the frames that are not yet `done`.
Pipeline start_part(const Part& part, Index done) {
  const auto read = [&part, round = Index{0}, taken = Index{0},
                     done](const Executor& reader) mutable {
    if (taken == run_length(round, part.schedule)) {
      done += std::exchange(taken, 0) * part.ranks.size();
      ++round;
    }
    return part.read(reader, done + part.ranks.rank() * run_length(round, part.schedule) + taken++);
  };
  return {part.exec,    part.schedule.workers, read,
          part.process, part.schedule.batch,   part.schedule.keeps_host_blocks};
}

/// Follows one instruction of the first rank. False once released.
bool listen(const Part& part, RangeWriter& writer) {
  const std::string message = part.ranks.receive(part.exec, 0);
  if (message == release_word) return false;
  if (message == sync_word) {
    writer.sync();
    tell(part.exec, part.ranks, 0, synced_word);
    return true;
  }
  std::vector<std::uint64_t> starts;
  for (const std::string_view word : io::split_words(message))
    starts.push_back(static_cast<std::uint64_t>(io::parse_integer(word).value()));
  writer.place(starts);
  return true;
}

/// A run is sent only when whole, as sending waits for the first rank to finish its own.
void send_part(const Part& part, Pipeline pipeline, RangeWriter& writer) {
  const auto& [exec, ranks, schedule, read, process] = part;
  for (Index round = 0;; ++round) {
    const Index length = run_length(round, schedule);
    std::vector<FrameOutput> run;
    try {
      for (std::optional<FrameOutput> frame; std::ssize(run) < length && (frame = pipeline.next());)
        run.push_back(std::move(*frame));
    } catch (const std::exception&) {
      // The frames before the failure can be kept.
      writer.sync();
      tell(exec, ranks, 0, synced_word);
      for (const FrameOutput& frame : run) send_frame(exec, ranks, frame);
      throw;
    }
    for (FrameOutput& frame : run) {
      if (writer.has_files()) writer.withhold(frame);
      send_frame(exec, ranks, frame);
    }
    if (std::ssize(run) < length) return tell(exec, ranks, 0, end_word);
    while (writer.awaits_place()) listen(part, writer);
    writer.write();
  }
}

}  // namespace

/// The first rank's view of another.
class OrderedFrames::OtherRank {
 public:
  OtherRank(const Part& part, int rank) : part_(part), rank_(rank) {}

  /// Its whole run is received at once, so that it can work on.
  std::optional<FrameOutput> next() {
    if (run_.empty()) receive_run(part_.exec);
    if (run_.empty() && failure_) std::rethrow_exception(failure_);
    if (run_.empty()) return std::nullopt;
    FrameOutput frame = std::move(run_.front());
    run_.pop_front();
    return frame;
  }

  /// Answers a frame that next() gave.
  void place(const FrameOutput& frame) {
    if (frame.withheld.empty() || failure_) return;
    std::string message;
    for (const std::uint64_t start : frame.starts) message += concat(start, " ");
    --unplaced_;
    is_synced_ &= std::ranges::count(frame.withheld, 0) == std::ssize(frame.withheld);
    tell(part_.exec, part_.ranks, rank_, message);
  }

  /// Returns once all that was placed for it is on the disk.
  void sync() {
    const Executor patient = part_.exec.with_stop_check({});
    if (!is_synced_ && (received_ > 0 || unplaced_ == 0)) receive_run(patient);
    if (!is_synced_ && !failure_) {
      tell(patient, part_.ranks, rank_, sync_word);
      receive(patient);
    }
    if (!is_synced_) std::rethrow_exception(failure_);
  }

 private:
  void receive_run(const Executor& exec) {
    while (received_ < run_length(round_, part_.schedule) && !has_ended_ && !failure_)
      receive(exec);
    received_ = 0;
    ++round_;
  }

  void receive(const Executor& exec) {
    try {
      const std::string message = part_.ranks.receive(exec, rank_);
      if (message == end_word || message == synced_word) {
        (message == end_word ? has_ended_ : is_synced_) = true;
        return;
      }
      run_.push_back(receive_frame(exec.with_stop_check({}), part_.ranks, rank_, message));
      unplaced_ += run_.back().withheld.empty() ? 0 : 1;
      ++received_;
    } catch (const Interrupted&) {
      throw;
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
  }

  const Part& part_;
  int rank_;
  std::deque<FrameOutput> run_;
  Index round_ = 0;
  Index received_ = 0;  ///< Of a run that is not yet whole.
  Index unplaced_ = 0;
  bool is_synced_ = true;
  bool has_ended_ = false;
  std::exception_ptr failure_;
};

void gather_ranks(const Executor& exec, const Ranks& ranks, const Fingerprint& job) {
  for (int rank = 1; rank < ranks.size(); ++rank) {
    if (ranks.receive(exec, rank) == job.digest()) continue;
    throw UsageError(concat("ranks 0 and ", rank,
                            " were given different options or see different input files; pass "
                            "--no-mpi if each process has a job of its own"));
  }
}

OrderedFrames::OrderedFrames(const Part& part, OutputSet& outputs, bool shares_writing)
    : part_(part), outputs_(outputs) {
  if (part.ranks.size() == 1) return;
  const std::string start =
      concat(outputs.frames(), " ", shares_writing ? io::joined(outputs.stamps(), " ") : "");
  for (int rank = 1; rank < part.ranks.size(); ++rank) {
    tell(part.exec, part.ranks, rank, start);
    others_.push_back(std::make_unique<OtherRank>(part, rank));
  }
  // The first write changes the stamps.
  for (int rank = 1; rank < part.ranks.size(); ++rank)
    static_cast<void>(part.ranks.receive(part.exec, rank));
  outputs.sync_others = [this] { std::ranges::for_each(others_, &OtherRank::sync); };
}

OrderedFrames::~OrderedFrames() { outputs_.sync_others = {}; }

void OrderedFrames::take_all(const std::function<void(FrameOutput&)>& append,
                             const std::function<void(const FrameOutput&)>& end) {
  const int ranks = part_.ranks.size();
  Pipeline own = start_part(part_, outputs_.frames());
  const auto take_one = [&](int rank, bool is_wanted) {
    std::optional<FrameOutput> frame = rank == 0 ? own.next() : others_[rank - 1]->next();
    if (!frame) return false;
    if (is_wanted) append(*frame);
    if (rank > 0) others_[rank - 1]->place(*frame);
    if (is_wanted) end(*frame);
    return true;
  };
  const auto take_run = [&](int rank, Index length) {
    while (length > 0 && take_one(rank, true)) --length;
    return length == 0;
  };
  int turn = 0;
  for (Index round = 0; take_run(turn, run_length(round, part_.schedule));
       round += turn == 0 ? 1 : 0) {
    turn = (turn + 1) % ranks;
  }
  // If a simulation still appends to the input, the ranks find its end in different places. The
  // first one counts, as frames past it would leave a gap.
  for (int rank = 0; rank < ranks; ++rank) {
    for (bool has_more = rank != turn; has_more;) has_more = take_one(rank, false);
  }
}

void release_ranks(const Executor& exec, const Ranks& ranks) {
  for (int rank = 1; rank < ranks.size(); ++rank) tell(exec, ranks, rank, release_word);
}

void serve_first_rank(const Part& part, const Fingerprint& job,
                      const std::vector<std::filesystem::path>& outputs) {
  tell(part.exec, part.ranks, 0, job.digest());
  const std::string start = part.ranks.receive(part.exec, 0);
  const io::Words words = io::split_words(start);
  RangeWriter writer(outputs, {words.begin() + 1, words.end()});
  tell(part.exec, part.ranks, 0, "");
  send_part(part, start_part(part, io::parse_integer(words[0]).value()), writer);
  // The first rank may yet fail, and aborting ranks that are leaving MPI is not safe.
  while (listen(part, writer)) {
  }
}

}  // namespace amorpha::workflow
