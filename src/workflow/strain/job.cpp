#include <algorithm>
#include <amorpha/workflow/strain_job.hpp>
#include <mutex>
#include <set>

#include "workflow/frames/recovery.hpp"
#include "workflow/frames/sharing.hpp"
#include "workflow/strain/processor.hpp"

namespace amorpha::workflow {
namespace {

/// In the checkpoint: the superseded frames that lie before the last one written.
constexpr const char* passed_over = "superseded";

/// Writes the frames of all ranks in order.
void write_frames(const Executor& exec, const Ranks& ranks, FramePairs& pairs,
                  const Pipeline::Process& process, OutputSet& outputs, const Reporter& reporter) {
  constexpr Index most_shown = 3;
  Index warnings = 0;
  take_frames(exec, ranks, outputs.frames(), pairs, process, [&](const FrameOutput& frame) {
    if (!frame.warning.empty() && ++warnings <= most_shown) reporter.warn(frame.warning);
    for (std::size_t k = 0; k < frame.files.size(); ++k) outputs.append(k, frame.files[k]);
    if (const Index count = pairs.superseded_before(outputs.frames()); count > 0)
      outputs.count(passed_over) = count;
    outputs.end_frame();
    reporter.progress({.frames = outputs.frames(), .fraction = frame.fraction_done});
  });
  if (warnings > most_shown) {
    reporter.warn(
        concat(warnings - most_shown,
               " more of the frames have such warnings; --summary counts their invalid particles"));
  }
}

/// Work can be taken back only from files that one process has begun itself.
Restarts restarts_of(const StrainJob& job, const Ranks& ranks) {
  const auto can_take_back = [&](const OutputSpec& output) {
    const std::filesystem::path partial = io::OutputFile::partial_path(output.path);
    std::error_code absent;
    return !partial.empty() && !(job.resume && exists(partial, absent));
  };
  return ranks.size() == 1 && std::ranges::all_of(outputs_of(job), can_take_back)
             ? Restarts::assume_none
             : Restarts::scan;
}

/// A run that blows up is restarted, so the frame that failed may itself be superseded.
bool comes_from_restart(const Executor& exec, const StrainJob& job, const std::exception& error) {
  if (dynamic_cast<const RestartFound*>(&error) != nullptr) return true;
  return dynamic_cast<const FormatError*>(&error) != nullptr &&
         FramePairs(exec, job, {}).has_superseded();
}

StrainJobResult attempt(const Executor& exec, const StrainJob& job, const Reporter& voice,
                        const Ranks& ranks, Restarts restarts) {
  FramePairs pairs(exec, job, voice, restarts);
  std::vector<std::filesystem::path> paths;
  for (const OutputSpec& output : outputs_of(job)) paths.push_back(output.path);
  check_outputs(paths, pairs.files());
  const Recovery recovery(exec, job, pairs.files());
  const StrainProcessor processor(exec, job, pairs.first(), pairs.initial_cell(), voice);
  const Fingerprint fingerprint{.options = options_by_flag(job), .inputs = recovery.fingerprint()};
  const auto process = [&](const Executor& lane, const FramePair& pair) {
    return processor.process(lane, pair);
  };

  if (!ranks.is_first()) {
    serve_first_rank(exec, ranks, fingerprint, pairs, process);
    return {};
  }

  gather_ranks(exec, ranks, fingerprint);
  voice.note(describe_convention(job));
  OutputOptions options{.resume = job.resume,
                        .overwrite = job.overwrite,
                        .save_every = job.checkpoint_every,
                        .input_columns = pairs.first().current->header().column_names,
                        .sources_of = recovery.sources_checksum()};
  std::optional<OutputSet> outputs(std::in_place, paths, fingerprint, options, voice);
  const Index superseded =
      outputs->frames() > 0 ? pairs.superseded_before(outputs->frames() - 1) : 0;
  if (superseded > 0 && outputs->count(passed_over) != superseded) {
    voice.warn("a restart supersedes frames of the unfinished run, so the job starts again");
    options.resume = false;
    outputs.emplace(paths, fingerprint, options, voice);
  }
  recovery.keep_work_on_failure(*outputs, voice, [&] {
    try {
      write_frames(exec, ranks, pairs, process, *outputs, voice);
    } catch (const std::exception& error) {
      if (restarts == Restarts::scan || !comes_from_restart(exec, job, error)) throw;
      outputs->give_up();
      throw RestartFound();
    }
    outputs->commit(exec);
  });
  release_ranks(exec, ranks);
  return {.frames = outputs->frames(), .files = paths};
}

/// Passes a job's messages on, but for those that an earlier attempt gave.
class Messages {
 public:
  [[nodiscard]] Reporter relay(const Reporter& to, bool remembers) {
    const auto through = [this, remembers](const std::function<void(const std::string&)>& say) {
      return [this, remembers, say](const std::string& message) {
        const std::scoped_lock lock(mutex_);
        if (remembers) given_.insert(message);
        if (remembers || !given_.contains(message)) say(message);
      };
    };
    return {.note = through(to.note), .warn = through(to.warn), .progress = to.progress};
  }

 private:
  std::mutex mutex_;
  std::set<std::string> given_;
};

}  // namespace

StrainJobResult run_strain(const Executor& exec, const StrainJob& job, const Reporter& reporter,
                           const Ranks& ranks) {
  const Reporter voice = ranks.is_first() ? reporter : Reporter{};
  validate(job);
  if (restarts_of(job, ranks) == Restarts::scan)
    return attempt(exec, job, voice, ranks, Restarts::scan);
  Messages messages;
  try {
    return attempt(exec, job, messages.relay(voice, true), ranks, Restarts::assume_none);
  } catch (const RestartFound&) {
    voice.note("starting again without the superseded frames");
    return attempt(exec, job, messages.relay(voice, false), ranks, Restarts::scan);
  }
}

}  // namespace amorpha::workflow
