#include <amorpha/workflow/strain_job.hpp>
#include <chrono>

#include "workflow/frames/sharing.hpp"
#include "workflow/strain/processor.hpp"

namespace amorpha::workflow {
namespace {

/// Writes the frames of all ranks in order.
void write_frames(const Executor& exec, const Ranks& ranks, FramePairs& pairs,
                  const Pipeline::Process& process, OutputSet& outputs, const Reporter& reporter) {
  constexpr Index most_shown = 3;
  Index warnings = 0;
  take_frames(exec, ranks, outputs.frames(), pairs, process, [&](const FrameOutput& frame) {
    if (!frame.warning.empty() && ++warnings <= most_shown) reporter.warn(frame.warning);
    outputs.append(frame);
    reporter.progress({.frames = outputs.frames(), .fraction = frame.fraction_done});
  });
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
  const auto process = [&](const Executor& lane, const FramePair& pair) {
    return processor.process(lane, pair);
  };

  if (!ranks.is_first()) {
    serve_first_rank(exec, ranks, fingerprint, pairs, process);
    return {};
  }

  gather_ranks(exec, ranks, fingerprint);
  voice.note(describe_convention(job));
  OutputSet outputs(paths, fingerprint, {.resume = job.resume, .save_every = job.checkpoint_every},
                    voice);
  keep_if_resumable(outputs, job.resume, voice, [&] {
    write_frames(exec, ranks, pairs, process, outputs, voice);
    outputs.commit(exec);
  });
  release_ranks(exec, ranks);
  return {.frames = outputs.frames(), .files = paths};
}

}  // namespace amorpha::workflow
