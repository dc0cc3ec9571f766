#pragma once

// What the solvers ask of a potential. Results go by slot.

#include <amorpha/glass/potential.hpp>
#include <amorpha/sparse/matrix.hpp>
#include <memory>

#include "glass/elastic/springs.hpp"

namespace amorpha::glass {

struct Bonds;

/// The columns of EnergyModel::survey. The virial's components come last.
struct Surveyed {
  enum Column : std::uint8_t { energy, pairs, squared_forces, force, stiffness, virial };
};

/// The columns of EnergyModel::local_moduli.
struct Local {
  enum Column : std::uint8_t { bulk, shear, shear_xy, nonaffine, nonaffine_xy, count };
};

class EnergyModel {
 public:
  EnergyModel() = default;
  EnergyModel(const EnergyModel&) = delete;
  EnergyModel& operator=(const EnergyModel&) = delete;
  virtual ~EnergyModel() = default;

  /// Writes (slots, dim) numbers.
  virtual void find_forces(Bonds& bonds, double* forces) const = 0;

  /// The same, and each particle's energy and virial, its pairs and their summed squared forces and
  /// stiffness. The functions below hold at the positions last surveyed.
  [[nodiscard]] virtual Array<double, 2> survey(Bonds& bonds, double* forces) const = 0;

  [[nodiscard]] virtual sparse::Matrix assembled_hessian(const Bonds& bonds) const = 0;

  /// What applies the Hessian. From here on, the pairs of a slot that is not `held` are left out.
  [[nodiscard]] virtual Springs hessian(const Bonds& bonds, const std::int32_t* held) const = 0;

  /// Writes each strain's load Ξ into the first vectors of a panel. Gives each slot's part of V
  /// times Born's upper triangle, and then the squared loads of its pairs.
  [[nodiscard]] virtual Array<double, 2> affine_load(const Bonds& bonds, const std::int32_t* held,
                                                     const Panels& loads) const = 0;

  /// Each slot's part of V times some moduli, given each strain's non-affine displacement.
  [[nodiscard]] virtual Array<double, 2> local_moduli(const Bonds& bonds, const std::int32_t* held,
                                                      const Panels& displacements) const = 0;
};

/// It borrows the executor.
[[nodiscard]] std::unique_ptr<EnergyModel> make_model(const Executor& exec,
                                                      const Potential& potential);

}  // namespace amorpha::glass
