#pragma once

// The harmonic response of particles at a minimum of a pair potential. docs/elasticity.md defines
// each quantity.
//
// Frames are 2D or 3D, and periodic. Their ids, if any, serve only to name particles in messages.
// Arrays with a row for each particle are on the executor's device, and are zero for rattlers.
// Every function throws InvalidArgument for a bad frame, potential or option.

#include <amorpha/glass/relax.hpp>
#include <amorpha/sparse/matrix.hpp>
#include <vector>

namespace amorpha::glass {

/// The forces are too large for a minimum; relax() removes them.
class NotAtMinimum : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// The forces vanish, but the energy curves downwards in some direction.
class Unstable : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

enum class Preconditioner : std::uint8_t {
  block_jacobi,  ///< The Hessian's diagonal blocks. Nothing is assembled.
  multigrid,     ///< A cycle on the stiff pairs, without their stress.
};

/// "block-jacobi" or "multigrid".
[[nodiscard]] const char* name_of(Preconditioner preconditioner);

struct ElasticOptions {
  /// The largest force component of a minimum. By default it is 10⁻⁶ of the root-mean-square force
  /// of a pair, or what the rounding of the positions leaves if that is more.
  std::optional<double> force_tolerance = std::nullopt;
  /// In finding rattlers, a pair is a contact if 1 − r/cutoff is over this. By default it is 0, and
  /// for soft spheres the overlap that gives ten times the largest force component.
  std::optional<double> min_overlap = std::nullopt;
  /// The relative residual of each solve, or what rounding leaves if that is more, up to 10⁻⁶. That
  /// of a mode, |H v − λ v|/λ, is 1000 times this, up to 10⁻⁴.
  double rtol = 1e-10;
  Index max_iterations = 100'000;
  /// By default multigrid for a large 2D sample that is far from unjamming.
  std::optional<Preconditioner> preconditioner = std::nullopt;
};

/// How a solve went.
struct Effort {
  Preconditioner preconditioner = Preconditioner::block_jacobi;
  Index iterations = 0;
  double residual = 0.0;  ///< The largest relative one, recomputed from the result.
};

/// A list of rows, in Voigt order: xx, yy, zz, yz, xz, xy in 3D, and xx, yy, xy in 2D.
using VoigtMatrix = std::vector<std::vector<double>>;

struct Moduli {
  double volume = 0.0;
  Index n_pairs = 0;  ///< Within their cutoff, and without a rattler.
  Index n_rattlers = 0;
  Index n_zero_modes = 0;  ///< The rigid motions of each cluster, and dim for each rattler.
  double max_force_component = 0.0;
  double energy = 0.0;
  std::vector<double> stress;  ///< In Voigt order. Tension is positive.
  double pressure = 0.0;

  VoigtMatrix born;
  VoigtMatrix nonaffine;  ///< With its sign.
  VoigtMatrix total;      ///< born + nonaffine: the curvature of U/V in the Green–Lagrange strain.
  VoigtMatrix stress_term;
  VoigtMatrix birch;  ///< total + stress_term: the slope of stress (row) against strain (column).
  double bulk_modulus = 0.0;
  double shear_modulus_xy = 0.0;
  double shear_modulus = 0.0;  ///< Birch's, averaged over all orientations.

  Array<bool, 1> rattlers;  ///< (n)
  /// (strains, n, dim): the non-affine displacement for a unit of each strain, without a rigid
  /// motion of any cluster.
  Array<double, 3> nonaffine_displacements;
  std::vector<double> nonaffine_displacement_norms;
  Effort effort;
};

/// The elastic tensors at zero temperature (Lemaître and Maloney's Born and non-affine terms). All
/// strains are solved together, by block conjugate gradients, beside a random load that would show
/// an unstable direction which no strain excites.
///
/// @throws NotAtMinimum, Unstable or NotConverged.
[[nodiscard]] Moduli moduli(const Executor& exec, const particles::Frame& frame,
                            const Potential& potential, const ElasticOptions& options = {});

/// Two rows of a frame, which interact. Without `second`, it is the nearest that does.
struct Dipole {
  Index first = 0;
  std::optional<Index> second = std::nullopt;
};

struct DipoleResponse {
  std::array<Index, 2> rows{};
  Array<double, 2> displacements;  ///< (n, dim), without a rigid motion of any cluster.
  double compliance = 0.0;         ///< The growth of the pair's distance.
  double response_norm = 0.0;
  Effort effort;
};

/// The response to unit forces that push a pair apart.
///
/// @throws NotAtMinimum, Unstable or NotConverged.
[[nodiscard]] DipoleResponse dipole_response(const Executor& exec, const particles::Frame& frame,
                                             const Potential& potential, const Dipole& dipole,
                                             const ElasticOptions& options = {});

inline constexpr Index max_modes = 500;

struct Modes {
  std::vector<double> eigenvalues;  ///< Squared angular frequencies, rising.
  bool is_stable = true;            ///< None is below 0 by more than the remaining forces explain.
  std::vector<double> participation_ratios;
  /// (modes, n, dim): unit eigenvectors of Hᵢⱼ/√(mᵢ mⱼ), each with its largest entry positive.
  Array<double, 3> vectors;
  /// (n): Σ |vᵢ|²/(mᵢ λ) over the modes with λ > 0, which is their share of a particle's mean
  /// squared vibration at kT = 1. It correlates with where rearrangements happen later.
  Array<double, 1> softness;
  Effort effort;
};

/// The lowest `count` modes after the rigid motions of each cluster, by LOBPCG; fewer if the
/// backbone has fewer. A negative eigenvalue is returned as it is. Without `masses`, all are 1.
///
/// @throws NotAtMinimum or NotConverged.
[[nodiscard]] Modes soft_modes(const Executor& exec, const particles::Frame& frame,
                               const Potential& potential, Index count,
                               View<const double, 1> masses = {},
                               const ElasticOptions& options = {});

/// The energy's second derivatives, with a dim × dim block for each particle and each pair within
/// its cutoff. The frame need not be at a minimum, and rattlers keep their pairs.
[[nodiscard]] sparse::Matrix hessian(const Executor& exec, const particles::Frame& frame,
                                     const Potential& potential);

}  // namespace amorpha::glass
