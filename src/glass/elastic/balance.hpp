#pragma once

#include "glass/elastic/bonds.hpp"

namespace amorpha::glass {

/// Sums over all pairs, and how far their forces are from cancelling.
struct Balance {
  double energy = 0.0;
  std::vector<double> stress;
  double pressure = 0.0;
  double max_force = 0.0;  ///< Of a component.
  Index max_force_row = 0;
  double neighbors = 0.0;   ///< Of the mean particle.
  double pair_force = 0.0;  ///< The root mean square.
  double overlap = 0.0;     ///< Of soft spheres: a typical 1 − r/cutoff.
  double stiffness = 0.0;   ///< The most that a particle's pairs have together.
  double rounding = 0.0;    ///< About the force that one rounding of the positions gives.

  /// See ElasticOptions and RelaxOptions.
  [[nodiscard]] double tolerated_force() const {
    return std::max(1e-6 * pair_force, 64.0 * rounding);
  }
  [[nodiscard]] double relaxed_force() const {
    return std::max(1e-10 * pair_force, 2.0 * rounding);
  }
};

/// From EnergyModel::survey.
/// @throws InvalidArgument, naming the pair, where the potential has no finite value.
[[nodiscard]] Balance balance_of(const Executor& exec, const Interactions& system,
                                 const Bonds& bonds, Array<double, 2> survey);

[[nodiscard]] inline Balance balance_of(const Executor& exec, const Interactions& system,
                                        Bonds& bonds) {
  Array<double, 2> forces(exec, {system.size, system.dimension});
  return balance_of(exec, system, bonds, system.model->survey(bonds, forces.data()));
}

}  // namespace amorpha::glass
