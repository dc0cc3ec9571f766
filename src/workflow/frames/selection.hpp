#pragma once

#include <amorpha/io/trajectory.hpp>
#include <amorpha/workflow/reading.hpp>
#include <functional>
#include <optional>
#include <vector>

namespace amorpha::workflow {

/// The frames that a slice picks, numbered from 0 in the order they are written.
class Selection {
 public:
  /// Leaves out the frames before `lowest`. Counting frames means reading the whole input, so
  /// `count_frames` is called only for a slice that starts from the end.
  Selection(const FrameSlice& slice, Index lowest, const std::function<Index()>& count_frames);

  /// Leaves out the frames after `highest`, from a slice that runs backwards. Call it first.
  void start_by(Index highest);

  /// Passes over these frames, which are in rising order. Call it once.
  void leave_out(const std::vector<io::FrameRange>& frames);

  /// The index of the frame with this number, or nothing past the slice's end. It may lie past
  /// the end of the input.
  [[nodiscard]] std::optional<Index> frame(Index number) const;

  [[nodiscard]] Index step() const { return step_; }
  /// An upper bound on the number of frames, if the slice has an end.
  [[nodiscard]] std::optional<Index> size() const { return size_; }

 private:
  Index start_;
  Index step_;
  std::optional<Index> size_;
  std::vector<io::FrameRange> gaps_;  ///< Left out, counted in steps from the start.
};

}  // namespace amorpha::workflow
