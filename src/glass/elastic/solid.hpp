#pragma once

// A configuration at a minimum, without its rattlers: what every response starts from.

#include <amorpha/glass/elasticity.hpp>

#include "glass/elastic/balance.hpp"

namespace amorpha::glass {

struct Displacements {
  PanelStore store;  ///< One panel, without a part along any rigid motion.
  Effort effort;
};

/// The response to each unit strain.
struct Strained {
  Dense born;
  Dense work;  ///< Ξᵀ u
  Displacements displacements;
  Index rigid_motions = 0;
};

struct Solid {
  /// @throws InvalidArgument, or NotAtMinimum.
  Solid(const Executor& executor, const particles::Frame& frame, const Potential& potential,
        const ElasticOptions& given, std::string_view operation);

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
  std::optional<Strained> strained;  ///< Once it is solved for, which also shows stability.
};

/// A curvature of this size cannot be told from 0: the forces that remain give a free mode as much.
[[nodiscard]] inline double zero_curvature(const Solid& solid) {
  return 16.0 *
         (std::min(solid.balance.max_force, solid.balance.tolerated_force()) +
          solid.balance.rounding) /
         solid.system.law.shortest;
}

}  // namespace amorpha::glass
