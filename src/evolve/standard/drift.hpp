#pragma once

#include <amorpha/evolve/state.hpp>

namespace amorpha::evolve::standard {

/// The drift one generation later.
[[nodiscard]] Drift advanced(const Parameters& parameters, Drift drift);

/// The model with the offsets in its Gaussians.
[[nodiscard]] Model drifted(const Parameters& parameters, const Drift& drift);

}  // namespace amorpha::evolve::standard
