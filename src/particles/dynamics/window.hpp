#pragma once

#include <map>

#include "particles/dynamics/lag_sums.hpp"

namespace amorpha::particles {

/// One pass along the run. It holds each origin until its last pair, and takes on origins in order
/// until its memory is full. So every lag gets its pairs in the same order, however many passes
/// share them.
class OriginWindow {
 public:
  OriginWindow(const Timeline& timeline, LagSums& sums, Index first_origin, double memory)
      : timeline_(timeline),
        sums_(sums),
        first_origin_(first_origin),
        end_origin_(timeline.frames()),
        memory_(memory) {}

  /// Takes frames in rising order, from the first origin or earlier.
  void add(const Executor& exec, Index number, std::shared_ptr<TracedFrame> frame);
  /// Sums the pairs that wait for a launch, and lets go of the frames that are done.
  void flush(const Executor& exec);

  /// The first origin that is left for a later pass, or the number of frames.
  [[nodiscard]] Index end_origin() const { return end_origin_; }

 private:
  const Timeline& timeline_;
  LagSums& sums_;
  Index first_origin_;
  Index end_origin_;
  double memory_;
  double bytes_ = 0.0;
  std::multimap<Index, Index> releases_;  ///< The held frames, by the last that needs each.
  std::map<Index, std::shared_ptr<TracedFrame>> held_;
  std::vector<std::shared_ptr<TracedFrame>> arrivals_;  ///< Since the last flush, like the rest.
  std::vector<LagPair> pairs_;
  Index tiles_ = 0;
  Index last_ = 0;
};

}  // namespace amorpha::particles
