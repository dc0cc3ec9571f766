#include "workflow/output_set.hpp"

#include <algorithm>
#include <set>

#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

namespace fs = std::filesystem;

fs::path checkpoint_path_of(const fs::path& output) {
  return io::OutputFile::partial_path(output).replace_extension(".resume");
}

bool is_stream(const fs::path& output) { return io::OutputFile::partial_path(output).empty(); }

/// Under any name, hard and symbolic links included.
bool is_among(const fs::path& path, const std::vector<fs::path>& files) {
  std::error_code absent;
  const auto is_same = [&](const fs::path& file) { return fs::equivalent(file, path, absent); };
  return fs::is_regular_file(path, absent) && std::ranges::any_of(files, is_same);
}

/// The partial files start with what the checkpoint describes.
bool can_continue(const Checkpoint& checkpoint, const std::vector<fs::path>& partials) {
  const auto is_intact = [](const SavedOutput& saved, const fs::path& partial) {
    std::error_code absent;
    const std::uint64_t size = saved.mark.file_size;
    return fs::file_size(partial, absent) >= size && !absent &&
           sample_checksum(partial, size) == saved.sample_checksum;
  };
  return std::ranges::equal(checkpoint.outputs, partials, is_intact);
}

}  // namespace

void check_outputs(const std::vector<fs::path>& outputs, const std::vector<fs::path>& inputs) {
  std::set<fs::path> claimed;
  for (const fs::path& output : outputs) {
    if (output == "-" && !claimed.insert(output).second) {
      throw UsageError("only one output can go to standard output");
    }
    if (output == "-" && is_among("/dev/stdout", inputs)) {
      throw UsageError("standard output goes to a file that is an input; choose another one");
    }
    if (is_stream(output)) continue;
    const fs::path partial = io::OutputFile::partial_path(output);
    const fs::path checkpoint = checkpoint_path_of(output);
    for (const fs::path& written : {output, partial, fs::path(partial) += ".joined", checkpoint,
                                    fs::path(checkpoint) += ".partial"}) {
      std::error_code absent;
      if (!claimed.insert(fs::weakly_canonical(fs::absolute(written), absent)).second && !absent) {
        throw UsageError(concat("two outputs would both be written to ", written.string()));
      }
      if (is_among(written, inputs)) {
        throw UsageError(concat(written.string(),
                                " is an input, and writing the output would "
                                "overwrite it; choose another name"));
      }
    }
  }
}

OutputSet::OutputSet(const std::vector<fs::path>& paths, Fingerprint fingerprint,
                     const ResumeOptions& options, const Reporter& reporter)
    : fingerprint_(std::move(fingerprint)), save_every_(options.save_every) {
  for (const fs::path& path : paths) partials_.push_back(io::OutputFile::partial_path(path));
  const bool can_resume = std::ranges::none_of(paths, is_stream);
  if (options.resume && !can_resume) throw UsageError("--resume needs every output to be a file");
  if (can_resume) checkpoint_path_ = checkpoint_path_of(paths.front());
  std::optional<Checkpoint> checkpoint;
  // A checkpoint beside a later output is that of a job with fewer outputs, and is refused.
  for (std::size_t k = 0; options.resume && !checkpoint && k < paths.size(); ++k) {
    checkpoint = load_checkpoint(checkpoint_path_of(paths[k]), fingerprint_);
  }
  if (options.resume && !checkpoint) reporter.note("there is no unfinished run to resume");
  if (checkpoint && !can_continue(*checkpoint, partials_)) {
    reporter.warn("the partial output is missing or has changed, so the job starts again");
    checkpoint.reset();
  }
  for (std::size_t k = 0; k < paths.size(); ++k) {
    files_.emplace_back(paths[k], checkpoint ? checkpoint->outputs[k].mark : io::OutputMark{});
    files_.back().keep_partial(checkpoint.has_value());  // In case a later one fails to open.
    // The file's lock shows that no running job owns an older checkpoint.
    if (checkpoint || is_stream(paths[k])) continue;
    if (std::error_code ignored;
        fs::remove(checkpoint_path_of(paths[k]), ignored) && !options.resume) {
      reporter.warn("replacing an unfinished run; --resume would have continued it");
    }
  }
  if (checkpoint) {
    frames_ = checkpoint->frames;
    reporter.note("resuming after " + counted(frames_, "frame"));
  }
  save();
  for (io::OutputFile& file : files_) file.keep_partial(false);
}

OutputSet::~OutputSet() {
  std::error_code ignored;
  if (!checkpoint_path_.empty()) fs::remove(checkpoint_path_, ignored);
}

void OutputSet::save() {
  if (checkpoint_path_.empty()) return;
  const Clock::time_point start = Clock::now();
  Checkpoint checkpoint{.fingerprint = fingerprint_, .frames = frames_, .outputs = {}};
  for (std::size_t k = 0; k < files_.size(); ++k) {
    const io::OutputMark mark = files_[k].sync();
    checkpoint.outputs.push_back({mark, sample_checksum(partials_[k], mark.file_size)});
  }
  save_checkpoint(checkpoint_path_, checkpoint);
  // Often, but for no more than a twentieth of the time, even on a slow disk.
  const Clock::time_point now = Clock::now();
  const Seconds cost = now - start;
  next_save_ = now + Seconds(save_every_.value_or(std::clamp(20 * cost.count(), 0.25, 60.0)));
}

void OutputSet::append(const FrameOutput& frame) {
  between_frames_ = false;
  for (std::size_t k = 0; k < files_.size(); ++k) {
    for (const io::Chunk& chunk : frame.files.at(k)) files_[k].append(chunk);
  }
  ++frames_;
  if (Clock::now() >= next_save_) save();
  between_frames_ = true;
}

bool OutputSet::keep_for_resume() noexcept {
  if (checkpoint_path_.empty()) return false;
  try {
    if (between_frames_) save();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the previous one still holds.
  }
  for (io::OutputFile& file : files_) file.keep_partial(true);
  checkpoint_path_.clear();
  return true;
}

void OutputSet::commit(const Executor& exec) {
  for (io::OutputFile& file : files_) file.finish(exec);
  for (io::OutputFile& file : files_) file.commit();
}

}  // namespace amorpha::workflow
