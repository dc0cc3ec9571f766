#include "workflow/frames/walk.hpp"

#include <algorithm>

#include "workflow/frames/checks.hpp"
#include "workflow/frames/recovery.hpp"
#include "workflow/strain/options.hpp"

namespace amorpha::workflow {
namespace {

StrainJob reading_job(const FrameInput& input, int digits) {
  StrainJob job{.inputs = input.paths,
                .frames = input.frames,
                .dimension = input.dimension,
                .box = input.box,
                .periodic = input.periodic,
                .undo_flips = false,
                .types = input.types,
                .digits = digits};
  validate(job);
  return job;
}

}  // namespace

FrameWalk::FrameWalk(const Executor& exec, const FrameInput& input,
                     std::vector<std::filesystem::path> outputs, int digits,
                     const Reporter& reporter, const Ranks& ranks)
    : exec_(exec),
      ranks_(ranks),
      reporter_(ranks.is_first() ? reporter : Reporter{}),
      outputs_(std::move(outputs)),
      reading_(reading_job(input, digits)),
      pairs_(exec, reading_, reporter_),
      first_(pairs_.first().current) {}

std::vector<std::filesystem::path> FrameWalk::named_outputs() const {
  std::vector<std::filesystem::path> named = outputs_;
  std::erase(named, std::filesystem::path());
  return named;
}

Index FrameWalk::count_up_to(Index most) const {
  FramePairs ahead(exec_, reading_, {});
  Index count = 0;
  while (count < most && ahead.read(exec_, count)) ++count;
  return count;
}

const io::Snapshot& FrameWalk::parse_first(std::vector<std::string> columns, bool diameters) {
  parse_ = {.dimension = reading_.dimension,
            .diameters = diameters,
            .images = false,
            .columns = std::move(columns)};
  const io::Snapshot& frame = first_->parsed(exec_, reading_, parse_).snapshot;
  check_named_types(reading_, frame, reporter_);
  check_dimension(reading_, frame, reporter_);
  parse_.dimension = frame.dimension();
  parse_.must_be_planar = reading_.dimension == 0 && frame.dimension() == 2;
  return frame;
}

bool FrameWalk::run(const Plan& plan, const Process& process, const Take& take,
                    const std::function<void()>& finish) {
  first_.reset();
  std::vector<std::filesystem::path> inputs = pairs_.files();
  inputs.insert(inputs.end(), plan.other_inputs.begin(), plan.other_inputs.end());
  check_outputs(named_outputs(), inputs);
  const Recovery recovery(exec_, reading_, pairs_.files());
  Fingerprint job{.options = options_by_flag(reading_), .inputs = recovery.fingerprint()};
  job.options.insert(plan.options.begin(), plan.options.end());
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    if (!outputs_[k].empty()) job.options[concat("output ", k)] = outputs_[k].filename().string();
  }
  const auto process_pair = [&](const Executor& lane, const FramePair& pair) {
    const io::Snapshot& frame = pair.current->parsed(lane, reading_, parse_).snapshot;
    FrameOutput output = at_place(frame.header, [&] { return process(lane, frame); });
    output.fraction_done = pair.fraction_done;
    return output;
  };
  if (!ranks_.is_first()) {
    serve_first_rank(exec_, ranks_, job, pairs_, process_pair, plan.most_lanes);
    return false;
  }

  gather_ranks(exec_, ranks_, job);
  OutputOptions options = plan.outputs;
  options.sources_of = recovery.sources_checksum();
  // Now, so that a bad name wastes no work.
  OutputSet& files = files_.emplace(named_outputs(), job, options, reporter_);
  const auto take_and_report = [&](const FrameOutput& frame) {
    take(frame);
    files.end_frame();
    reporter_.progress({.frames = files.frames(), .fraction = frame.fraction_done});
  };
  recovery.keep_work_on_failure(files, reporter_, [&] {
    take_frames(exec_, ranks_, files.frames(), pairs_, process_pair, take_and_report,
                plan.most_lanes);
    finish();
    files.commit(exec_);
  });
  return true;
}

void FrameWalk::append(std::size_t output, std::span<const io::Chunk> chunks) {
  if (outputs_.at(output).empty()) return;
  const auto unnamed =
      std::ranges::count(std::span(outputs_).first(output), std::filesystem::path());
  files_->append(output - static_cast<std::size_t>(unnamed), chunks);
}

}  // namespace amorpha::workflow
