#include "workflow/output_set.hpp"

#include <algorithm>
#include <set>

namespace amorpha::workflow {
namespace {

namespace fs = std::filesystem;

fs::path checkpoint_path_of(const fs::path& output) {
  return io::OutputFile::partial_path(output).replace_extension(".resume");
}

bool is_stream(const fs::path& output) { return io::OutputFile::partial_path(output).empty(); }

/// The partial files hold at least what the checkpoint says.
bool can_continue(const Checkpoint& checkpoint, const std::vector<fs::path>& paths) {
  if (checkpoint.frames < 0 || checkpoint.marks.size() != paths.size()) return false;
  for (std::size_t k = 0; k < paths.size(); ++k) {
    std::error_code absent;
    const std::uintmax_t size = fs::file_size(io::OutputFile::partial_path(paths[k]), absent);
    if (absent || size < checkpoint.marks[k].file_size) return false;
  }
  return true;
}

}  // namespace

void check_outputs(const std::vector<fs::path>& outputs, const std::vector<fs::path>& inputs) {
  std::set<fs::path> claimed;
  for (const fs::path& output : outputs) {
    if (output == "-" && !claimed.insert(output).second) {
      throw UsageError("only one output can go to standard output");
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
      const auto is_same = [&](const fs::path& input) {
        return fs::equivalent(input, written, absent);
      };
      if (fs::exists(written, absent) && std::ranges::any_of(inputs, is_same)) {
        throw UsageError(concat(written.string(),
                                " is an input, and writing the output would "
                                "overwrite it; choose another name"));
      }
    }
  }
}

OutputSet::OutputSet(const std::vector<fs::path>& paths, Fingerprint fingerprint, bool resume,
                     const Reporter& reporter)
    : fingerprint_(std::move(fingerprint)) {
  const bool can_resume = std::ranges::none_of(paths, is_stream);
  if (resume && !can_resume) throw UsageError("--resume needs every output to be a file");
  const fs::path checkpoint_path = can_resume ? checkpoint_path_of(paths.front()) : fs::path();
  std::optional<Checkpoint> checkpoint;
  if (resume) checkpoint = load_checkpoint(checkpoint_path, fingerprint_);
  if (checkpoint && !can_continue(*checkpoint, paths)) {
    reporter.warn("the partial output is missing or too short, so the job starts again");
    checkpoint.reset();
  }
  for (std::size_t k = 0; k < paths.size(); ++k) {
    files_.emplace_back(paths[k], checkpoint ? checkpoint->marks[k] : io::OutputMark{});
    if (checkpoint) files_.back().keep_partial(true);  // In case a later one fails to open.
  }
  if (checkpoint) {
    frames_ = checkpoint->frames;
    reporter.note(concat("resuming after ", frames_, frames_ == 1 ? " frame" : " frames"));
  } else if (std::error_code ignored; !resume && fs::exists(checkpoint_path, ignored)) {
    reporter.warn("replacing an unfinished run; --resume would have continued it");
  }
  checkpoint_path_ = checkpoint_path;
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
  Checkpoint checkpoint{.fingerprint = fingerprint_, .frames = frames_, .marks = {}};
  for (io::OutputFile& file : files_) checkpoint.marks.push_back(file.sync());
  save_checkpoint(checkpoint_path_, checkpoint);
  // Often, but for no more than a twentieth of the time, even on a slow disk.
  const Clock::time_point now = Clock::now();
  next_save_ = now + std::clamp<Clock::duration>(20 * (now - start), std::chrono::milliseconds(250),
                                                 std::chrono::minutes(1));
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
