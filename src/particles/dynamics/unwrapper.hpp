#pragma once

#include "particles/dynamics/row_check.hpp"

namespace amorpha::particles {

/// Where each particle of the run so far was last seen, so that one may be missing for a while.
struct Sightings {
  Index count = 0;
  Array<std::uint64_t, 1> ids;   ///< Rising. Those past `count` are spare, and the largest value.
  Array<std::int32_t, 1> slots;  ///< Of each id.
  /// By slot: the coordinates, or NaN, and then the sum of the steps for AffineSpan::frame.
  Array<double, 2> last;
};

/// Makes the coordinates of a run's frames continuous in time.
class Unwrapper {
 public:
  /// Only the first pass looks at the order of the rows.
  Unwrapper(AffineSpan affine, bool is_first_pass) : sums_steps_(affine == AffineSpan::frame) {
    if (is_first_pass) row_check_.emplace();
  }

  /// Takes the next frames, and returns once the device is done with them.
  /// @throws InvalidArgument if the particles cannot be followed.
  void follow(const Executor& exec, TracedFrames frames);

  /// Whether a frame's coordinates have depended on the frames before it.
  [[nodiscard]] bool has_built_up() const { return has_built_up_; }

 private:
  void check_rows(const Executor& exec, const TracedFrame& frame);
  /// All have the last roster.
  void step_through(const Executor& exec, TracedFrames frames);

  bool sums_steps_;
  bool trusts_record_ = true;  ///< Every frame so far has had one.
  bool has_built_up_ = false;
  Vector<3> shift_{};                 ///< The sum of the common shifts so far.
  std::optional<TracedHeader> last_;  ///< Of the last frame with particles, like the next two.
  std::shared_ptr<const Array<std::uint64_t, 1>> ids_;
  Array<std::int32_t, 1> slots_;  ///< By place.
  Sightings sightings_;
  std::optional<RowCheck> row_check_;
};

}  // namespace amorpha::particles
