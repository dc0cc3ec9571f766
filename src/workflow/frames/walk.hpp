#pragma once

// What the jobs that take each frame on its own share: reading, dealing out frames, and outputs.

#include <amorpha/workflow/glass_jobs.hpp>

#include "workflow/frames/arrays.hpp"
#include "workflow/frames/sharing.hpp"

namespace amorpha::workflow {

/// Call parse_first() and run(); then, on the first rank, release().
class FrameWalk {
 public:
  /// Several threads call it at once. An InvalidArgument gets the frame's place.
  using Process = std::function<FrameOutput(const Executor&, const io::Snapshot&)>;
  using Take = std::function<void(const FrameOutput&)>;

  struct Plan {
    /// What the ranks, and a run and its resumption, must agree on besides the frames.
    std::map<std::string, std::string> options;
    std::vector<std::filesystem::path> other_inputs = {};
    OutputOptions outputs = {};
    int most_lanes = max_threads;
  };

  /// Outputs without a name are not written.
  FrameWalk(const Executor& exec, const FrameInput& input,
            std::vector<std::filesystem::path> outputs, int digits, const Reporter& reporter,
            const Ranks& ranks);

  /// It is silent on all ranks but the first.
  [[nodiscard]] const Reporter& reporter() const { return reporter_; }
  [[nodiscard]] const io::FrameHeader& first_header() const { return first_->header(); }
  [[nodiscard]] const std::vector<std::filesystem::path>& outputs() const { return outputs_; }
  [[nodiscard]] std::vector<std::filesystem::path> named_outputs() const;

  /// The selected frames, counted by a reader of its own that stops at `most`.
  [[nodiscard]] Index count_up_to(Index most) const;

  /// Sets what to read, and the dimension. Call it once; the frame lasts until run().
  [[nodiscard]] const io::Snapshot& parse_first(std::vector<std::string> columns,
                                                bool diameters = false);

  /// Processes every frame not yet done. The first rank passes the results to `take` in order,
  /// calls `finish`, and commits the outputs. The others return false, once it has released them.
  [[nodiscard]] bool run(const Plan& plan, const Process& process, const Take& take,
                         const std::function<void()>& finish);

  // For `take` and `finish`, and after run(). Frames and counts include those of a resumed run.
  void append(std::size_t output, std::span<const io::Chunk> chunks);
  [[nodiscard]] Index frames_taken() const { return files_->frames(); }
  [[nodiscard]] Index& count(const std::string& name) { return files_->count(name); }
  /// Nothing is kept of a job that then fails.
  void give_up() { files_->give_up(); }

  /// Nothing may fail after this.
  void release() const { release_ranks(exec_, ranks_); }

 private:
  const Executor& exec_;
  const Ranks& ranks_;
  Reporter reporter_;
  std::vector<std::filesystem::path> outputs_;
  StrainJob reading_;  ///< Frames are read as for strain, but their reference is never parsed.
  FramePairs pairs_;
  std::shared_ptr<InputFrame> first_;
  io::ParseOptions parse_;
  std::optional<OutputSet> files_;
};

}  // namespace amorpha::workflow
