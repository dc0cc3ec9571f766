// Frames are dealt to the ranks in turn. Every rank scans the whole input, as flips must be
// followed, but parses only its own frames; the first rank writes all results in order.

#include <amorpha/workflow/strain_job.hpp>
#include <chrono>

#include "workflow/frame_exchange.hpp"
#include "workflow/pipeline.hpp"
#include "workflow/strain_processor.hpp"

namespace amorpha::workflow {
namespace {

/// Waits for the other ranks to be ready for the same job, so that no file is touched otherwise.
void gather_ranks(const Executor& exec, const Ranks& ranks, const Fingerprint& job) {
  for (int rank = 1; rank < ranks.size(); ++rank) {
    if (ranks.receive(exec, rank) == job.digest()) continue;
    throw UsageError(concat("ranks 0 and ", rank,
                            " were given different options or see different input files; pass "
                            "--no-mpi if each process has a job of its own"));
  }
}

void tell_others(const Executor& exec, const Ranks& ranks, std::string_view message) {
  for (int rank = 1; rank < ranks.size(); ++rank) ranks.send(exec, rank, {&message, 1});
}

/// The other side of gather_ranks(). Returns how many frames an earlier run has written.
Index join_first_rank(const Executor& exec, const Ranks& ranks, const Fingerprint& job) {
  const std::string digest = job.digest();
  ranks.send(exec, 0, std::array<std::string_view, 1>{digest});
  return std::stoll(ranks.receive(exec, 0));
}

/// Starts on this rank's share of the frames that are not yet `written`.
Pipeline start_share(const Executor& exec, const Ranks& ranks, Index written, FramePairs& pairs,
                     const StrainProcessor& processor) {
  const int lanes = lanes_for(exec, pairs.first().current->header().count);
  return {exec, lanes,
          [&pairs, next = written + ranks.rank(),
           stride = ranks.size()](const Executor& reader) mutable {
            return pairs.read(reader, std::exchange(next, next + stride));
          },
          [&processor](const Executor& lane, const FramePair& pair) {
            return processor.process(lane, pair);
          }};
}

void send_share(const Executor& exec, const Ranks& ranks, Pipeline share) {
  for (bool has_more = true; has_more;) {
    const std::optional<FrameOutput> frame = share.next();
    send_frame(exec, ranks, frame);
    has_more = frame.has_value();
  }
}

/// Writes the frames of all ranks in order; `share` is the first rank's own.
void write_frames(const Executor& exec, const Ranks& ranks, Pipeline share, OutputSet& outputs,
                  const Reporter& reporter) {
  constexpr Index most_shown = 3;
  const auto next_of = [&](int rank) {
    return rank == 0 ? share.next() : receive_frame(exec, ranks, rank);
  };
  Index warnings = 0;
  int turn = 0;
  for (; const std::optional<FrameOutput> frame = next_of(turn); turn = (turn + 1) % ranks.size()) {
    if (!frame->warning.empty() && ++warnings <= most_shown) reporter.warn(frame->warning);
    outputs.append(*frame);
    reporter.progress({.frames = outputs.frames(), .fraction = frame->fraction_done});
  }
  // If a simulation still appends to the input, the ranks find its end in different places. The
  // first one counts, as frames past it would leave a gap.
  for (int rank = 0; rank < ranks.size(); ++rank) {
    for (bool has_more = rank != turn; has_more;) has_more = next_of(rank).has_value();
  }
  if (warnings > most_shown) {
    reporter.warn(concat(warnings - most_shown, " more of the frames have missing or invalid ",
                         "particles; --summary counts them"));
  }
}

/// Runs `write`. If it fails, what it wrote is kept only if that is worth resuming.
void keep_if_resumable(OutputSet& outputs, bool was_asked, const Reporter& reporter,
                       const std::function<void()>& write) {
  const auto start = std::chrono::steady_clock::now();
  const auto keep = [&] {
    if (outputs.keep_for_resume())
      reporter.warn("the work so far is kept; add --resume to continue it");
  };
  try {
    write();
  } catch (const Interrupted&) {
    keep();
    throw;
  } catch (const FormatError&) {
    throw;  // The input must change, and then the job cannot be resumed.
  } catch (const UsageError&) {
    throw;  // So must the options.
  } catch (const std::exception&) {
    // A full disk or a lack of memory can be mended, so a long run's work is not thrown away.
    if (was_asked || std::chrono::steady_clock::now() - start > std::chrono::minutes(1)) keep();
    throw;
  }
}

}  // namespace

StrainJobResult run_strain(const Executor& exec, const StrainJob& job, const Reporter& reporter,
                           const Ranks& ranks) {
  const Reporter voice = ranks.is_first() ? reporter : Reporter{};
  validate(job);
  FramePairs pairs(exec, job, voice);
  std::vector<std::filesystem::path> paths;
  for (const OutputSpec& output : outputs_of(job)) paths.push_back(output.path);
  check_outputs(paths, pairs.files());
  const StrainProcessor processor(exec, job, pairs.first(), pairs.initial_cell(), voice);
  const Fingerprint fingerprint{.options = options_by_flag(job),
                                .inputs = fingerprint_files(pairs.files())};

  if (!ranks.is_first()) {
    const Index written = join_first_rank(exec, ranks, fingerprint);
    send_share(exec, ranks, start_share(exec, ranks, written, pairs, processor));
    // The first rank may yet fail, and aborting ranks that are leaving MPI is not safe.
    static_cast<void>(ranks.receive(exec, 0));
    return {};
  }

  gather_ranks(exec, ranks, fingerprint);
  voice.note(describe_convention(job));
  OutputSet outputs(paths, fingerprint, {.resume = job.resume, .save_every = job.checkpoint_every},
                    voice);
  keep_if_resumable(outputs, job.resume, voice, [&] {
    tell_others(exec, ranks, std::to_string(outputs.frames()));
    write_frames(exec, ranks, start_share(exec, ranks, outputs.frames(), pairs, processor), outputs,
                 voice);
    outputs.commit(exec);
  });
  tell_others(exec, ranks, "done");
  return {.frames = outputs.frames(), .files = paths};
}

}  // namespace amorpha::workflow
