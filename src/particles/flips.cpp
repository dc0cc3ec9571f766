#include <amorpha/particles/flips.hpp>
#include <utility>

#include "particles/flip_evidence.hpp"

namespace amorpha::particles {

UnflippedCell FlipTracker::advance(const Cell& stored, bool centered) {
  const CellMatrix unit = identity<max_dimension>();
  UnflippedCell result{.cell = stored};
  const std::optional<Cell> previous = std::exchange(previous_, completed(stored));
  if (!previous) {
    flips_ = unit;
    return result;
  }
  const CellStep step(*previous, stored);
  const CellMatrix flip = step.likely_flip();
  result.flipped = flip != unit;
  result.ambiguous = !leans(stored) && step.largest_tilt_step(flip) > ambiguous_tilt_step;
  flips_ = times(flips_, flip);
  if (flips_ != unit)
    result.cell = with_vectors(stored, times(flips_, step.to().vectors), centered);
  return result;
}

}  // namespace amorpha::particles
