#pragma once

// When a run's frames were saved, and which pairs of them make up each lag.

#include "particles/dynamics/traced_frame.hpp"

namespace amorpha::particles {

/// What the frames say. A list that some frame has no entry for is shorter than `indices`.
struct Stamps {
  std::vector<Index> indices;
  std::vector<std::int64_t> steps;
  std::vector<double> times;

  void add(const TracedHeader& header);
};

class Timeline {
 public:
  /// @throws InvalidArgument if the frames cannot be placed in time, or no two are a lag apart.
  Timeline(const Stamps& stamps, const DynamicsOptions& options);

  [[nodiscard]] const Clock& clock() const { return clock_; }
  [[nodiscard]] Index frames() const { return std::ssize(ticks_); }
  /// Rising, and each with an origin.
  [[nodiscard]] const std::vector<Index>& lags() const { return lags_; }

  /// The frame from which this one is reached over lags()[lag], if that is one of the lag's
  /// origins.
  [[nodiscard]] std::optional<Index> origin_of(Index target, std::size_t lag) const;
  /// The last frame that is paired with this origin; the frame itself if it is none.
  [[nodiscard]] Index last_target(Index origin) const { return last_targets_[origin]; }

 private:
  void place_frames(const Stamps& stamps, const DynamicsOptions& options);
  /// Calls `visit(origin, target)` for all frames that are a lag apart, and counts them.
  template <class Visit>
  Index for_each_pair(Index lag, Visit visit) const;
  [[nodiscard]] Index count_pairs(Index lag) const;
  [[nodiscard]] std::vector<Index> logarithmic_lags() const;

  Clock clock_;
  std::vector<Index> ticks_;  ///< Of each frame, rising from 0.
  Index unit_ = 1;            ///< The ticks in a lag of 1.
  std::vector<Index> lags_;
  std::vector<std::vector<bool>> is_origin_;  ///< By lag and frame.
  std::vector<Index> last_targets_;
};

}  // namespace amorpha::particles
