// Frames are dealt to the ranks in batches, in turn. Every rank scans the whole input, as flips
// must be followed, but parses only its own frames; the first rank writes all results in order.

#include <amorpha/workflow/strain_job.hpp>
#include <chrono>
#include <sstream>

#include "core/cpu_backend.hpp"
#include "workflow/batch_exchange.hpp"
#include "workflow/pipeline.hpp"
#include "workflow/strain_processor.hpp"

namespace amorpha::workflow {
namespace {

/// What the first rank tells the others before they start.
struct Schedule {
  Index first_number = 0;  ///< The frames before it were written by an earlier run.
  Index batch_size = 1;
};

struct InputBatch {
  std::vector<FramePair> pairs;
  bool is_last = false;
  double fraction_read = 0.0;
};

/// A frame too small to keep all threads busy gets one thread, beside other frames.
Index batch_size_for(Index particles, int threads) {
  constexpr Index particles_per_thread = 2048;
  return particles < particles_per_thread * threads ? threads : 1;
}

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

/// The other side of gather_ranks().
Schedule join_first_rank(const Executor& exec, const Ranks& ranks, const Fingerprint& job) {
  const std::string digest = job.digest();
  ranks.send(exec, 0, std::array<std::string_view, 1>{digest});
  Schedule schedule;
  std::istringstream(ranks.receive(exec, 0)) >> schedule.first_number >> schedule.batch_size;
  return schedule;
}

/// Passes this rank's batches to `deliver`, in order.
void work(const Executor& exec, const Ranks& ranks, const Schedule& schedule, FramePairs& pairs,
          const StrainProcessor& processor,
          const std::function<void(OutputBatch, const Executor&)>& deliver) {
  Index next = schedule.first_number + ranks.rank() * schedule.batch_size;
  const auto read = [&](const Executor& reader) {
    InputBatch batch;
    while (!batch.is_last && std::ssize(batch.pairs) < schedule.batch_size) {
      std::optional<FramePair> pair = pairs.read(reader, next + std::ssize(batch.pairs));
      batch.is_last = !pair;
      if (pair) batch.pairs.push_back(std::move(*pair));
    }
    batch.fraction_read = pairs.fraction_done(next + std::ssize(batch.pairs));
    next += ranks.size() * schedule.batch_size;
    return batch;
  };
  const auto compute = [&](InputBatch batch) {
    OutputBatch results{std::vector<FrameOutput>(batch.pairs.size()), batch.is_last,
                        batch.fraction_read};
    const Executor each = batch.pairs.size() > 1 ? exec.with_stop_check({}).with_threads(1) : exec;
    for_each_chunk(Cpu{exec}, std::ssize(batch.pairs), 1, [&](Index k, Index) {
      const auto place = static_cast<std::size_t>(k);
      results.frames[place] = processor.process(each, std::exchange(batch.pairs[place], {}));
    });
    return results;
  };
  run_pipeline(exec, read, compute, deliver);
}

/// The first rank's last stage: its own batch, then one from each other rank.
class Collector {
 public:
  Collector(OutputSet& outputs, const Ranks& ranks, const Reporter& reporter)
      : outputs_(outputs),
        ranks_(ranks),
        reporter_(reporter),
        finished_(static_cast<std::size_t>(ranks.size())) {}

  void operator()(OutputBatch own, const Executor& exec) {
    const double fraction = own.fraction_read;
    const bool is_last = own.is_last;
    write(std::exchange(own, {}));
    for (int rank = 1; rank < ranks_.size(); ++rank) {
      while (!finished_[static_cast<std::size_t>(rank)]) {
        const OutputBatch batch = receive_batch(exec, ranks_, rank);
        finished_[static_cast<std::size_t>(rank)] = batch.is_last;
        write(batch);
        if (!is_last) break;
      }
    }
    reporter_.progress({.frames = outputs_.frames(), .fraction = fraction});
  }

  void report_unshown_warnings() const {
    if (warnings_ <= most_shown) return;
    reporter_.warn(concat(warnings_ - most_shown,
                          " more frames have missing or invalid particles; --summary counts them"));
  }

 private:
  static constexpr Index most_shown = 3;

  /// If a simulation still appends to the input, the ranks find its end in different places. The
  /// first one counts, as frames past it would leave a gap.
  void write(const OutputBatch& batch) {
    if (has_ended_) return;
    has_ended_ = batch.is_last;
    for (const FrameOutput& frame : batch.frames) {
      if (!frame.warning.empty() && ++warnings_ <= most_shown) reporter_.warn(frame.warning);
      outputs_.append(frame);
    }
  }

  OutputSet& outputs_;
  const Ranks& ranks_;
  const Reporter& reporter_;
  std::vector<bool> finished_;
  bool has_ended_ = false;
  Index warnings_ = 0;
};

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
    work(exec, ranks, join_first_rank(exec, ranks, fingerprint), pairs, processor,
         [&](const OutputBatch& batch, const Executor& sender) {
           send_batch(sender, ranks, batch);
         });
    // The first rank may yet fail, and aborting ranks that are leaving MPI is not safe.
    static_cast<void>(ranks.receive(exec, 0));
    return {};
  }

  gather_ranks(exec, ranks, fingerprint);
  voice.note(describe_convention(job));
  OutputSet outputs(paths, fingerprint, {.resume = job.resume, .save_every = job.checkpoint_every},
                    voice);
  const Schedule schedule{
      .first_number = outputs.frames(),
      .batch_size = batch_size_for(pairs.first().current->header().count, exec.threads())};
  Collector collector(outputs, ranks, voice);
  keep_if_resumable(outputs, job.resume, voice, [&] {
    tell_others(exec, ranks, concat(schedule.first_number, " ", schedule.batch_size));
    work(exec, ranks, schedule, pairs, processor, std::ref(collector));
    outputs.commit(exec);
  });
  tell_others(exec, ranks, "done");
  collector.report_unshown_warnings();
  return {.frames = outputs.frames(), .files = paths};
}

}  // namespace amorpha::workflow
