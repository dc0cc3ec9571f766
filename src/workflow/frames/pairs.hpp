#pragma once

#include <amorpha/workflow/reading.hpp>
#include <amorpha/workflow/reporter.hpp>
#include <atomic>
#include <deque>
#include <memory>
#include <optional>

#include "workflow/frames/lazy_snapshot.hpp"
#include "workflow/frames/selection.hpp"
#include "workflow/frames/window.hpp"

namespace amorpha::workflow {

struct FramePair {
  Index number = 0;                         ///< Among the frames written.
  std::shared_ptr<LazySnapshot> reference;  ///< Null unless the job compares.
  std::shared_ptr<LazySnapshot> current;
  double fraction_done = 0.0;  ///< An estimate of how much of the job is done with this frame.

  /// A checksum of both frames, once they are parsed.
  [[nodiscard]] std::uint64_t digest() const {
    return current->digest() + (reference ? 3 * reference->digest() : 0);
  }
};

/// How a job learns which frames a restart has superseded.
enum class Restarts : std::uint8_t {
  scan,         ///< By a pass over the input before it starts.
  assume_none,  ///< By RestartFound. That spares most jobs the pass.
};

/// Frames that were given out, or selected, have turned out to be superseded.
class RestartFound : public Error {
 public:
  RestartFound() : Error("the input was restarted while it was read; run the job again") {}
};

/// Reads each selected frame of a job, with any reference. Frames that a restart has superseded
/// are left out, and a lag does not count them.
///
/// With a short lag, a frame is kept until it has served as a reference. With a long one, a
/// source that allows it is read a second time instead, so that memory does not grow with the lag.
///
/// With Reading::average, each frame stands for its window, and one without a whole window counts
/// as absent. A window shares its frames with the one before it, so they are parsed once.
class FramePairs {
 public:
  /// @throws UsageError if the job selects no frame, or a reference that does not exist.
  FramePairs(const Executor& exec, const io::Source& source, const Reading& reading,
             const Reporter& reporter, Restarts restarts = Restarts::scan);

  /// Nothing past the last frame. Rising numbers are the quickest.
  [[nodiscard]] std::optional<FramePair> read(const Executor& exec, Index number);

  /// The first pair, which exists. Call it before read().
  [[nodiscard]] FramePair first() const { return first_; }
  /// The unflipped cell that the total strain counts from.
  [[nodiscard]] const particles::Cell& initial_cell() const { return initial_cell_; }

  /// Whether z varies in the first two frames or, after a scan, in the last. Call it before read().
  [[nodiscard]] bool leaves_plane(const Executor& exec);

  /// The number of the pair that a job that follows its input waits for, if it does.
  [[nodiscard]] std::optional<Index> awaited() const {
    return is_waiting_ ? std::optional(number_.load()) : std::nullopt;
  }

  [[nodiscard]] bool has_superseded() const { return !superseded_.empty(); }
  /// How many frames of the input are superseded, up to the last that this pair needs.
  [[nodiscard]] Index superseded_before(Index number) const;

  /// The --frames that selects just so many of the job's first frames.
  [[nodiscard]] std::string slice_of(Index frames) const;

  /// An estimate of the job's frames, at least 1, from those read so far.
  [[nodiscard]] double expected_frames() const;
  [[nodiscard]] bool is_compressed() const;

  /// How many frames in a row a rank should take. Call it before read().
  [[nodiscard]] Index longest_run(bool writes_particles) const;

  /// The trajectory's files, then any reference, topology and cells. A pipe is left out.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;

 private:
  /// Reads a reference file, which flips count from, and opens the trajectory.
  io::Trajectory open(const Executor& exec);
  /// The file's first frame, or its first window.
  std::shared_ptr<LazySnapshot> read_reference(const Executor& exec, io::Trajectory& file);
  /// Says what the windows mean for the job's frames.
  void describe_windows(const Reporter& reporter) const;
  /// Settles which frames are superseded: those that show by the last one that the job needs.
  void leave_out_superseded(const Executor& exec, Index reference, Restarts restarts);
  /// The frame `count` after this one, or before it if negative, among those not superseded.
  [[nodiscard]] Index moved_by(Index index, Index count) const;
  /// A frame as the analyses see it, which may have been kept.
  std::shared_ptr<LazySnapshot> fetch(const Executor& exec, Index index, bool may_lag = false);
  std::shared_ptr<LazySnapshot> fetch_window(const Executor& exec, Index index, bool may_lag);
  /// A frame from a recent window, else read by `ahead_` or, if `may_lag` and that is past it,
  /// `behind_`.
  std::shared_ptr<LazySnapshot> fetch_stored(const Executor& exec, Index index, bool may_lag);
  [[nodiscard]] bool is_one_pass() const { return is_pipe_ || (source_.supply && !source_.size); }
  /// If the job follows its input, it waits for the frame.
  std::optional<io::RawFrame> await(const Executor& exec, io::Trajectory& reader, Index index);
  /// Keeps those of the frames between a pair that later pairs will need.
  void keep_references(const Executor& exec, Index earlier, Index current);
  /// Whether a frame is kept to be a later one's reference.
  [[nodiscard]] bool keeps_frames() const;
  /// Passes over the last selected frames, which other ranks read, to hear their warnings.
  void pass_rest_of_selection(const Executor& exec);
  [[nodiscard]] Index count_frames(const Executor& exec);
  void check_cell_source() const;
  [[nodiscard]] double fraction_done(Index frames) const;
  [[noreturn]] void refuse_index(const Executor& exec, std::string_view cause);

  const io::Source& source_;
  const Reading& reading_;
  Index lag_;
  Index before_;  ///< The frames of a window before its centre, and after it.
  Index after_;
  Averager averager_;
  bool is_pipe_;
  std::function<void(const std::string&)> note_;  ///< Until it has said that the job waits.
  std::atomic<bool> is_waiting_ = false;
  std::atomic<Index> number_ = 0;  ///< Of the pair being read.
  std::shared_ptr<LazySnapshot> fixed_reference_;
  std::vector<std::filesystem::path> reference_files_;
  bool has_single_reference_ = false;  ///< Just one frame was taken from the reference file.
  particles::Cell initial_cell_;
  io::ReadOptions read_options_;
  io::Trajectory ahead_;
  std::optional<io::Trajectory> behind_;
  Selection selection_;
  std::vector<io::FrameRange> superseded_;
  std::deque<std::shared_ptr<LazySnapshot>> recent_;
  std::array<Window, 2> last_windows_;    ///< Of a current frame, and of a reference.
  std::shared_ptr<LazySnapshot> second_;  ///< From leaves_plane(), until it is fetched.
  std::optional<Index> last_scanned_;
  FramePair first_;  ///< Released by read().
};

}  // namespace amorpha::workflow
