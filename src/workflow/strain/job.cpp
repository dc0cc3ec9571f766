#include <amorpha/workflow/strain_job.hpp>

#include "workflow/frames/recovery.hpp"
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
    for (std::size_t k = 0; k < frame.files.size(); ++k) outputs.append(k, frame.files[k]);
    outputs.end_frame();
    reporter.progress({.frames = outputs.frames(), .fraction = frame.fraction_done});
  });
  if (warnings > most_shown) {
    reporter.warn(concat(warnings - most_shown, " more of the frames have missing or invalid ",
                         "particles; --summary counts them"));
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
  OutputSet outputs(paths, fingerprint,
                    {.resume = job.resume,
                     .overwrite = job.overwrite,
                     .save_every = job.checkpoint_every,
                     .sources_of = recovery.sources_checksum()},
                    voice);
  recovery.keep_work_on_failure(outputs, voice, [&] {
    write_frames(exec, ranks, pairs, process, outputs, voice);
    outputs.commit(exec);
  });
  release_ranks(exec, ranks);
  return {.frames = outputs.frames(), .files = paths};
}

}  // namespace amorpha::workflow
