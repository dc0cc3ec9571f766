#pragma once

// The harmonic response of particles at a minimum of their energy. docs/elasticity.md defines each
// quantity.
//
// Frames are 2D or 3D, and periodic. Their ids, if any, serve only to name particles in messages.
// Arrays with a row for each particle are on the executor's device, and are zero for rattlers.
// Every function throws InvalidArgument for a bad frame, potential or option.

#include <amorpha/glass/energy.hpp>
#include <amorpha/glass/relax.hpp>
#include <memory>
#include <string_view>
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

/// What speeds up the solves with the Hessian.
enum class Preconditioner : std::uint8_t {
  block_jacobi,  ///< The Hessian's diagonal blocks. Nothing is assembled.
  multigrid,     ///< A cycle on the stiff pairs, without their stress.
};

/// "block-jacobi" or "multigrid".
[[nodiscard]] const char* name_of(Preconditioner preconditioner);

/// What counts as a minimum, and how the solves with its Hessian run.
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

/// The elastic response of a minimum. Stresses and moduli are an energy over a volume, or in 2D
/// over an area, in the units of the potential and the frame.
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

/// How a solid gives way to a force dipole between the two `rows`.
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

/// The most modes that soft_modes() finds.
inline constexpr Index max_modes = 500;

/// The lowest vibrational modes.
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
/// backbone has fewer. A negative eigenvalue is returned as it is. Without `masses`, they are an
/// embedded-atom potential's own, or else all 1.
///
/// @throws NotAtMinimum or NotConverged.
[[nodiscard]] Modes soft_modes(const Executor& exec, const particles::Frame& frame,
                               const Potential& potential, Index count,
                               View<const double, 1> masses = {},
                               const ElasticOptions& options = {});

/// The moduli around each particle. Each array is (n), and has the units of a modulus.
struct LocalModuli {
  double radius = 0.0;
  /// The slope of the stress around a particle against the cell's strain, with all particles
  /// relaxed. Without coarse-graining their means are those of Moduli.
  Array<double, 1> bulk_modulus, shear_modulus, shear_modulus_xy;
  /// The particle's share of Moduli::nonaffine, times n: what its own bonds store of −uᵀ H u/V.
  Array<double, 1> nonaffine_shear_modulus, nonaffine_shear_modulus_xy;
};

/// Local moduli by the "affine strain" approach of Mizuno, Mossa and Barrat (Phys. Rev. E 87,
/// 042306, 2013). Stresses are averaged with the weights (1 − r²/radius²)². By default the radius
/// is three particle spacings, and 0 leaves each particle its own.
///
/// @throws NotAtMinimum, Unstable or NotConverged.
[[nodiscard]] LocalModuli local_moduli(const Executor& exec, const particles::Frame& frame,
                                       const Potential& potential,
                                       std::optional<double> radius = std::nullopt,
                                       const ElasticOptions& options = {});

inline constexpr Index max_moments = 100'000;
inline constexpr Index max_probe_vectors = 100'000;
inline constexpr Index max_frequency_bins = 10'000;

/// The resolution and the noise of a density of states.
struct SpectrumOptions {
  Index moments = 1000;  ///< The resolution is about π/(2 moments) of the highest frequency.
  /// Random vectors that estimate the trace; rounded up to a multiple of 8. With as many as the
  /// frame has coordinates, unit vectors take their place and the trace is exact.
  Index vectors = 16;
  Index seed = 0;  ///< Of the random vectors.
  Index bins = 200;
  std::optional<double> max_frequency = std::nullopt;  ///< By default the bins hold all modes.
};

/// The vibrational density of states. The arrays have an entry for each bin, and are on the host.
struct DensityOfStates {
  std::vector<double> omega;       ///< The angular frequency in the bin's middle.
  std::vector<double> dos;         ///< D(ω): the share of the modes in the bin, over its width.
  std::vector<double> error;       ///< The standard error that the random vectors leave in that.
  std::vector<double> reduced;     ///< D(ω)/ω^(dim − 1), which shows the boson peak.
  double highest_frequency = 0.0;  ///< No mode is above it, and one is within about 1%.
  Index n_modes = 0;               ///< All but the rigid motions and those of rattlers.
};

/// The distribution of the frequencies of all modes, by the kernel polynomial method with Jackson's
/// kernel (Weiße, Wellein, Alvermann and Fehske, Rev. Mod. Phys. 78, 275, 2006). It takes
/// moments/2 products with the Hessian for each vector. Masses are as for soft_modes().
///
/// @throws NotAtMinimum, Unstable or NotConverged.
[[nodiscard]] DensityOfStates density_of_states(const Executor& exec, const particles::Frame& frame,
                                                const Potential& potential,
                                                const SpectrumOptions& spectrum = {},
                                                View<const double, 1> masses = {},
                                                const ElasticOptions& options = {});

struct Solid;

/// A minimum with its pairs and its Hessian, which are found once for any of the responses above.
/// It borrows the executor and the frame's arrays, and serves one thread at a time.
class HarmonicSolid {
 public:
  /// Finds the pairs and checks the forces. `operation` leads its messages.
  /// @throws NotAtMinimum if the forces are too large.
  HarmonicSolid(const Executor& exec, const particles::Frame& frame, const Potential& potential,
                const ElasticOptions& options = {}, std::string_view operation = "HarmonicSolid");
  HarmonicSolid(HarmonicSolid&&) noexcept;
  HarmonicSolid& operator=(HarmonicSolid&&) noexcept;
  ~HarmonicSolid();

  /// This and the next four compute and throw as the free functions of their names do.
  [[nodiscard]] Moduli moduli();
  [[nodiscard]] LocalModuli local_moduli(std::optional<double> radius = std::nullopt);
  [[nodiscard]] DipoleResponse dipole_response(const Dipole& dipole);
  [[nodiscard]] Modes soft_modes(Index count, View<const double, 1> masses = {});
  [[nodiscard]] DensityOfStates density_of_states(const SpectrumOptions& spectrum = {},
                                                  View<const double, 1> masses = {});

 private:
  std::unique_ptr<Solid> solid_;
};

}  // namespace amorpha::glass
