#pragma once

#include <amorpha/io/output_file.hpp>
#include <amorpha/workflow/reporter.hpp>
#include <chrono>
#include <filesystem>
#include <optional>
#include <vector>

#include "workflow/checkpoint.hpp"

namespace amorpha::workflow {

/// What one frame adds to a job's outputs.
struct FrameOutput {
  std::vector<std::vector<io::Chunk>> files;  ///< In the order of the outputs.
  std::string warning;
  double fraction_done = 0.0;  ///< Of the job, with this frame.
};

/// @throws UsageError if two outputs are one file, or writing one would replace an input.
void check_outputs(const std::vector<std::filesystem::path>& outputs,
                   const std::vector<std::filesystem::path>& inputs);

struct ResumeOptions {
  bool resume = false;  ///< Continues from the checkpoint if there is one.
  std::optional<double> save_every = std::nullopt;  ///< In seconds.
};

/// A job's output files, written frame by frame, with a checkpoint beside the first. Unless
/// committed or kept, they are removed.
class OutputSet {
 public:
  OutputSet(const std::vector<std::filesystem::path>& paths, Fingerprint fingerprint,
            const ResumeOptions& options, const Reporter& reporter);
  OutputSet(const OutputSet&) = delete;
  OutputSet& operator=(const OutputSet&) = delete;
  ~OutputSet();

  [[nodiscard]] Index frames() const { return frames_; }

  void append(const FrameOutput& frame);

  /// Keeps the partial files and the checkpoint, brought up to date if the files are sound.
  /// False if an output is a stream, which cannot be resumed.
  bool keep_for_resume() noexcept;

  void commit(const Executor& exec);

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  void save();

  std::vector<io::OutputFile> files_;
  std::vector<std::filesystem::path> partials_;
  std::filesystem::path checkpoint_path_;  ///< Empty if the job cannot be resumed.
  Fingerprint fingerprint_;
  Index frames_ = 0;
  bool between_frames_ = true;
  std::optional<double> save_every_;
  std::chrono::time_point<Clock, Seconds> next_save_;
};

}  // namespace amorpha::workflow
