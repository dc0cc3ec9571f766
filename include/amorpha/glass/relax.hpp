#pragma once

#include <amorpha/core/array.hpp>
#include <amorpha/glass/potential.hpp>
#include <amorpha/particles/frame.hpp>

namespace amorpha::glass {

/// An iteration ended short of its tolerance.
class NotConverged : public Error {
 public:
  using Error::Error;
};

/// When a minimisation ends.
struct RelaxOptions {
  /// The largest force component to end with. By default it is 10⁻¹⁰ of the root-mean-square force
  /// of a pair, or what the rounding of the positions leaves if that is more.
  std::optional<double> force_tolerance = std::nullopt;
  Index max_steps = 1'000'000;
};

/// A local minimum, in the units of the potential and the frame.
struct Relaxed {
  Array<double, 2> positions;  ///< (n, dim): the given ones plus their moves, without wrapping.
  double energy = 0.0;
  double max_force_component = 0.0;
  double max_displacement = 0.0;  ///< The length of the longest move.
  Index steps = 0;                ///< Evaluations of the forces.
  /// Empty unless the minimum lies on a kink of an embedded-atom potential, so that forces remain.
  /// With a force tolerance, that is NotConverged.
  std::string warning = {};
};

/// Moves the particles downhill to a local minimum of the energy in the fixed cell, by L-BFGS with
/// steps of at most a tenth of a particle. The frame is 2D or 3D, and may have open axes.
///
/// @throws InvalidArgument for a bad frame or potential, and NotConverged.
[[nodiscard]] Relaxed relax(const Executor& exec, const particles::Frame& frame,
                            const Potential& potential, const RelaxOptions& options = {});

}  // namespace amorpha::glass
