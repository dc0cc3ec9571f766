#include "workflow/frame_average.hpp"

#include <algorithm>
#include <map>

#include "workflow/frame_checks.hpp"
#include "workflow/frame_sharing.hpp"
#include "workflow/strain_options.hpp"

namespace amorpha::workflow {
namespace {

StrainJob reading_job(const FrameInput& input, const std::vector<std::filesystem::path>& outputs,
                      int digits) {
  StrainJob job{.inputs = input.paths,
                .frames = input.frames,
                .dimension = input.dimension,
                .box = input.box,
                .periodic = input.periodic,
                .undo_flips = false,
                .types = input.types,
                .digits = digits};
  for (const std::filesystem::path& output : outputs) {
    if (output.empty()) continue;
    job.summary = output;  // Its name is checked as a summary's is.
    validate(job);
  }
  if (job.summary.empty()) throw UsageError("there is nothing to write; give -o");
  return job;
}

/// Between threads and ranks, the sums travel as one file's bytes and the frame's name as
/// another's.
FrameOutput packed_share(const FrameAverage::Share& share, const io::FrameHeader& header,
                         double fraction_done) {
  FrameOutput output{.files = {}, .warning = share.left_out, .fraction_done = fraction_done};
  const auto* bytes = reinterpret_cast<const char*>(share.sums.data());
  output.files.emplace_back().emplace_back().bytes.assign(
      bytes, bytes + share.sums.size() * sizeof(double));
  output.files.emplace_back().emplace_back().bytes =
      concat("frame ", header.index, header.step ? concat(" (timestep ", *header.step, ")") : "");
  return output;
}

std::vector<double> unpacked_share(const FrameOutput& output) {
  const std::string& bytes = output.files.at(0).at(0).bytes;
  std::vector<double> share(bytes.size() / sizeof(double));
  std::ranges::copy(bytes, reinterpret_cast<char*>(share.data()));
  return share;
}

}  // namespace

FrameAverage::FrameAverage(const Executor& exec, const FrameInput& input,
                           std::vector<std::filesystem::path> outputs, int digits,
                           const Reporter& reporter, const Ranks& ranks)
    : exec_(exec),
      ranks_(ranks),
      reporter_(ranks.is_first() ? reporter : Reporter{}),
      outputs_(std::move(outputs)),
      reading_(reading_job(input, outputs_, digits)),
      pairs_(exec, reading_, reporter_),
      first_(pairs_.first().current) {}

const io::Snapshot& FrameAverage::parse_first(std::vector<std::string> columns) {
  parse_ = {.dimension = reading_.dimension, .columns = std::move(columns)};
  const io::Snapshot& frame = first_->parsed(exec_, reading_, parse_).snapshot;
  check_named_types(reading_, frame, reporter_);
  check_dimension(reading_, frame, reporter_);
  parse_.dimension = frame.dimension();
  parse_.must_be_planar = reading_.dimension == 0 && frame.dimension() == 2;
  return frame;
}

AverageJobResult FrameAverage::run(const std::string& options, const Measure& measure,
                                   const Add& add, const Finish& finish) {
  first_.reset();
  AverageJobResult result{.files = outputs_};
  std::erase(result.files, std::filesystem::path());
  check_outputs(result.files, pairs_.files());
  Fingerprint job{.options = options_by_flag(reading_),
                  .inputs = fingerprint_files(pairs_.files())};
  job.options["average"] = options;
  const auto process = [&](const Executor& lane, const FramePair& pair) {
    const io::Snapshot& frame = pair.current->parsed(lane, reading_, parse_).snapshot;
    return packed_share(at_place(frame.header, [&] { return measure(lane, frame); }), frame.header,
                        pair.fraction_done);
  };
  if (!ranks_.is_first()) {
    serve_first_rank(exec_, ranks_, job, pairs_, process);
    return {};
  }

  gather_ranks(exec_, ranks_, job);
  for (const std::filesystem::path& path : outputs_) {  // Now, so that a bad name wastes no work.
    files_.push_back(path.empty() ? std::nullopt : std::optional(io::OutputFile(path)));
  }
  Index taken = 0;
  std::map<std::string, Index> left_out;
  std::string first_used;
  std::string last_used;
  take_frames(exec_, ranks_, 0, pairs_, process, [&](const FrameOutput& frame) {
    if (frame.warning.empty()) {
      add(unpacked_share(frame));
      last_used = frame.files.at(1).at(0).bytes;
      if (++result.frames == 1) first_used = last_used;
    } else {
      ++left_out[frame.warning];
    }
    reporter_.progress({.frames = ++taken, .fraction = frame.fraction_done});
  });
  for (const auto& [cause, count] : left_out) {
    reporter_.note(
        concat("left out ", count, count == 1 ? " frame" : " frames", " in which ", cause));
  }
  if (result.frames > 0) {
    reporter_.note(
        concat("used the input's ", first_used, result.frames > 1 ? " to its " + last_used : ""));
  }
  finish();
  for (std::optional<io::OutputFile>& file : files_) {
    if (file) file->finish(exec_);
  }
  for (std::optional<io::OutputFile>& file : files_) {
    if (file) file->commit();
  }
  release_ranks(exec_, ranks_);
  return result;
}

void FrameAverage::write(std::size_t output, const io::Table& table) {
  std::optional<io::OutputFile>& file = files_.at(output);
  if (!file) return;
  const io::WriteOptions options{.format = side_table_format(outputs_[output]),
                                 .compression = file->compression(),
                                 .digits = reading_.digits};
  for (const io::Chunk& chunk : io::format_table(exec_, table, options)) file->append(chunk);
}

std::string plane_name(glass::Plane plane) {
  return std::array{"xy", "xz", "yz"}.at(static_cast<std::size_t>(plane));
}

}  // namespace amorpha::workflow
