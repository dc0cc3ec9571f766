#pragma once

#include "particles/dynamics/traced_frame.hpp"

namespace amorpha::particles {

/// Looks for reordered rows in a run without ids, by the signs that local_strain knows. Reordering
/// lengthens a step, so only a step that is longer than all before it costs a fit.
class RowCheck {
 public:
  /// Takes the run's next frame, before it is unwrapped.
  [[nodiscard]] bool finds_reordering(const Executor& exec, const TracedFrame& frame);

 private:
  TracedHeader last_;
  Array<double, 2> last_coordinates_;  ///< Empty unless that frame's rows may move.
  double widest_spread_ = 0.0;         ///< Of the steps that were judged.
};

}  // namespace amorpha::particles
