#pragma once

#include <amorpha/core/array.hpp>
#include <amorpha/particles/frame.hpp>
#include <complex>
#include <cstdint>

namespace amorpha::glass {

/// The error of each phase factor: the default, and then the range that may be asked for.
inline constexpr double default_tolerance = 1e-6;
inline constexpr double least_tolerance = 1e-13;
inline constexpr double greatest_tolerance = 0.1;

/// The grid behind a frame's modes has about (1.25 qmax/π)ᵈ points for each unit of volume.
inline constexpr Index max_grid_points = Index{1} << 32;

/// Which density modes are computed, and how accurately.
struct ModeOptions {
  double qmax = 0.0;  ///< The longest wavevector, in radians per length. Required.
  double tolerance = default_tolerance;
};

/// The m wavevectors and their amplitudes. Row m − 1 − i has the opposite wavevector of row i.
struct DensityModes {
  Array<double, 2> q;                        ///< (m, dim), Cartesian.
  Array<std::complex<double>, 1> amplitude;  ///< (m)
};

/// Computes f(q) = Σⱼ fⱼ exp(−i q·xⱼ) for every q of the cell's reciprocal lattice with
/// 0 < |q| ≤ qmax. Empty `weights` stand for fⱼ = 1.
///
/// Each phase factor is right to `tolerance`, apart from the rounding of q·x. So an amplitude is
/// off by at most tolerance · Σ|fⱼ|, and in a disordered sample by about tolerance · √Σfⱼ² or less.
/// Takes O(n + m log m) time.
///
/// @throws InvalidArgument unless the cell is 2D or 3D and periodic, and all numbers are finite;
///   OutOfMemory, before any work, if the device cannot hold the grid.
[[nodiscard]] DensityModes density_modes(const Executor& exec, const particles::Frame& frame,
                                         View<const double, 1> weights, const ModeOptions& options);

/// Two Cartesian axes. Angles in the plane count from the first toward the second.
enum class Plane : std::uint8_t { xy, xz, yz };

/// The most bins of a curve, and the most pixels from the middle of a map to its edge.
inline constexpr int max_bins = 10'000;
inline constexpr int max_pixels = 1'000;

}  // namespace amorpha::glass
