#pragma once

#include "glass/elastic/free_motions.hpp"

namespace amorpha::glass {

struct Displacements {
  PanelStore store;  ///< One panel, without a part along any rigid motion.
  Effort effort;
};

/// Solves H u = b for the first `count` vectors of a panel of loads. The next vector becomes the
/// load that tests stability. A residual is relative to the load's norm, or to `least_norm` if that
/// is more. It is at most rtol, or what rounding leaves.
///
/// @throws Unstable or NotConverged.
[[nodiscard]] Displacements solve_loads(const Solid& solid, const FreeMotions& motions,
                                        const Panels& loads, Index count, double least_norm);

}  // namespace amorpha::glass
