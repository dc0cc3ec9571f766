#pragma once

// The energy and its derivatives at any configuration, which is 2D or 3D and may have open axes.
// Arrays are on the executor's device. Every function throws InvalidArgument for a bad frame or
// potential.

#include <amorpha/core/array.hpp>
#include <amorpha/glass/potential.hpp>
#include <amorpha/particles/frame.hpp>
#include <amorpha/sparse/matrix.hpp>
#include <vector>

namespace amorpha::glass {

/// The energy, forces and stress, in the units of the potential and the frame. Tensors are in Voigt
/// order: xx, yy, zz, yz, xz, xy in 3D, and xx, yy, xy in 2D. Tension is positive. Stresses are NaN
/// if the cell has no extent along an open axis.
struct Energy {
  double total = 0.0;
  std::vector<double> stress;
  double pressure = 0.0;
  double max_force_component = 0.0;

  Array<double, 1> energies;  ///< (n): half of each pair's, and a particle's embedding energy.
  Array<double, 2> forces;    ///< (n, dim)
  /// (n, strains): half of each pair's R Rᵀ φ′/r, which is LAMMPS's stress/atom. It is an energy.
  Array<double, 2> virials;
  Array<double, 2> stresses;   ///< Those over the volume per particle, so their mean is `stress`.
  Array<double, 1> pressures;  ///< (n), of `stresses`.
  Array<double, 1> von_mises;  ///< (n): √(3/2 s:s) for the deviator s of a particle's stress.
};

/// Evaluates the potential, for the whole frame and for each particle.
[[nodiscard]] Energy energy(const Executor& exec, const particles::Frame& frame,
                            const Potential& potential);

/// The energy's second derivatives, in dim × dim blocks. Rattlers keep their pairs. A pair
/// potential has a block for each pair within its cutoff, and an embedded-atom one also for any two
/// atoms that share a neighbour, which are eight times as many in 3D.
[[nodiscard]] sparse::Matrix hessian(const Executor& exec, const particles::Frame& frame,
                                     const Potential& potential);

/// The Hessian times each of (count, n, dim) vectors. It is not assembled.
/// @throws InvalidArgument if the vectors have another shape or device.
[[nodiscard]] Array<double, 3> hessian_product(const Executor& exec, const particles::Frame& frame,
                                               const Potential& potential,
                                               View<const double, 3> vectors);

}  // namespace amorpha::glass
