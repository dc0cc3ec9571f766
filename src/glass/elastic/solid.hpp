#pragma once

// A configuration at a minimum, without its rattlers: what every response starts from.

#include <amorpha/glass/elasticity.hpp>

#include "glass/elastic/bonds.hpp"
#include "glass/elastic/springs.hpp"

namespace amorpha::glass {

struct Solid {
  /// @throws InvalidArgument, or NotAtMinimum.
  Solid(const Executor& executor, const particles::Frame& frame, const Potential& potential,
        const ElasticOptions& given, std::string_view operation);

  /// Makes `springs`, and frees the part of `bonds` that they replace.
  void stiffen();

  [[nodiscard]] int dimension() const { return system.dimension; }
  [[nodiscard]] Index lines() const { return system.size * system.dimension; }

  const Executor& exec;
  ElasticOptions options;
  Interactions system;
  Bonds bonds;
  Balance balance;
  Array<std::int32_t, 1> held;  ///< By slot: 0 for a rattler, else 1.
  Index backbone = 0;           ///< Its particles.
  Index pairs = 0;              ///< Between those.
  Springs springs;
};

/// A curvature of this size cannot be told from 0: the forces that remain give a free mode as much.
[[nodiscard]] inline double zero_curvature(const Solid& solid) {
  return 16.0 *
         (std::min(solid.balance.max_force, solid.balance.tolerated_force()) +
          solid.balance.rounding) /
         solid.system.law.shortest;
}

/// Sums over the backbone's pairs.
struct AffineResponse {
  Dense born;
  double load_scale = 0.0;  ///< The norm of a load if its pairs' parts did not cancel.
};

/// Also writes each strain's load Ξ into the first vectors of a panel. It comes before stiffen().
[[nodiscard]] AffineResponse affine_response(const Solid& solid, const Panels& loads);

}  // namespace amorpha::glass
