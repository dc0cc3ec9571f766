#pragma once

#include "glass/elastic/free_motions.hpp"

namespace amorpha::glass {

/// Solves H u = b for the first `count` vectors of a panel of loads. The next vector becomes the
/// load that tests stability. A residual is relative to the load's norm, or to `least_norm` if that
/// is more. It is at most rtol, or what rounding leaves.
///
/// @throws Unstable or NotConverged.
[[nodiscard]] Displacements solve_loads(const Solid& solid, const FreeMotions& motions,
                                        const Panels& loads, Index count, double least_norm);

/// Solves for that load alone. @throws Unstable or NotConverged.
void require_stable(const Solid& solid);

}  // namespace amorpha::glass
