#include "workflow/frame_average.hpp"

#include <algorithm>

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

/// Sums travel between threads and ranks as the bytes of a chunk.
FrameOutput packed_share(const std::vector<double>& share, double fraction_done) {
  FrameOutput output{.files = {}, .warning = {}, .fraction_done = fraction_done};
  const auto* bytes = reinterpret_cast<const char*>(share.data());
  output.files.emplace_back().emplace_back().bytes.assign(bytes,
                                                          bytes + share.size() * sizeof(double));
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
    return packed_share(at_place(frame.header, [&] { return measure(lane, frame); }),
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
  take_frames(exec_, ranks_, 0, pairs_, process, [&](const FrameOutput& frame) {
    const std::vector<double> share = unpacked_share(frame);
    ++(share.empty() ? skipped_ : result.frames);
    add(share);
    reporter_.progress({.frames = result.frames + skipped_, .fraction = frame.fraction_done});
  });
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
