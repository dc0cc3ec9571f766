#pragma once

// The grid that particles are spread on. It lies in fractional coordinates, so tilt costs nothing.
// It always has three axes: in 2D the first has one point, and Cartesian z is 0.

#include <amorpha/glass/density_modes.hpp>
#include <numbers>
#include <optional>
#include <string_view>

#include "core/small_matrix.hpp"

namespace amorpha::glass {

inline constexpr int max_window_width = 16;

/// The exponential of a semicircle, exp(β (√(1 − z²) − 1)), over `width` grid points (Barnett,
/// Magland and af Klinteberg, SIAM J. Sci. Comput. 41, C479, 2019).
struct Window {
  int width = 0;
  double beta = 0.0;

  /// The first grid point that a particle at u reaches.
  [[nodiscard]] AMORPHA_HD int first_point(double u) const {
    return static_cast<int>(std::ceil(u - 0.5 * width));
  }

  /// At a distance in grid steps.
  [[nodiscard]] AMORPHA_HD double operator()(double distance) const {
    const double z = 2.0 * distance / width;
    return std::exp(beta * (std::sqrt(z * z < 1.0 ? 1.0 - z * z : 0.0) - 1.0));
  }

  /// Its Fourier transform, at cycles per grid step: the midpoint rule in θ, with z = sin θ.
  [[nodiscard]] AMORPHA_HD double transform(double frequency) const {
    constexpr int nodes = 32;
    constexpr double step = 0.5 * std::numbers::pi / nodes;
    double sum = 0.0;
    for (int k = 0; k < nodes; ++k) {
      const double cosine = std::cos((k + 0.5) * step);
      sum += std::exp(beta * (cosine - 1.0)) * cosine *
             std::cos(std::numbers::pi * frequency * width * std::sin((k + 0.5) * step));
    }
    return sum * step * width;
  }
};

/// A wavevector's coordinates on the reciprocal lattice.
using Mode = std::array<std::int32_t, 3>;

struct Mesh {
  int dimension = 3;
  Matrix<3> normals{};  ///< x · normals[a] is a fractional coordinate.
  double qmax = 0.0;
  double volume = 0.0;
  std::array<int, 3> reach{};          ///< The largest index of a mode.
  std::array<int, 3> points{1, 1, 1};  ///< Of the grid.
  Window window;

  [[nodiscard]] AMORPHA_HD int first_axis() const { return 3 - dimension; }

  [[nodiscard]] AMORPHA_HD Vector<3> wavevector(const Mode& h) const {
    return 2.0 * std::numbers::pi * times(Vector<3>{1.0 * h[0], 1.0 * h[1], 1.0 * h[2]}, normals);
  }

  /// In grid steps, from 0 to points[axis].
  [[nodiscard]] AMORPHA_HD double coordinate(const Vector<3>& x, int axis) const {
    const double fraction = dot(x, normals[axis]);
    return (fraction - std::floor(fraction)) * points[axis];
  }

  /// For an index that is less than a period outside.
  [[nodiscard]] AMORPHA_HD int wrapped(int index, int axis) const {
    return index < 0 ? index + points[axis] : index >= points[axis] ? index - points[axis] : index;
  }
};

/// The Cartesian axes of a plane, then its normal.
AMORPHA_HD inline std::array<int, 3> axes_of(Plane plane) {
  return {plane == Plane::yz ? 1 : 0, plane == Plane::xy ? 1 : 2, 2 - static_cast<int>(plane)};
}

AMORPHA_HD inline Vector<3> position_in_space(const particles::Positions& positions, Index row,
                                              int dimension) {
  return {positions(row, 0), positions(row, 1), dimension == 3 ? positions(row, 2) : 0.0};
}

/// The cheapest grid and window that meet the tolerance, unless all are over max_grid_points.
/// `cell` is periodic.
[[nodiscard]] std::optional<Mesh> choose_mesh(const particles::Cell& cell, Index particles,
                                              const ModeOptions& options);

/// Refuses a frame that is not 2D or 3D, or has a position that is not finite.
void check_sample(const Executor& exec, const particles::Frame& frame, std::string_view operation);
void check_dimension(std::string_view operation, const particles::Cell& cell);
void check_periodic(std::string_view operation, const particles::Cell& cell);
void check_plane(std::string_view operation, Plane plane, int dimension);
void check_mode_options(std::string_view operation, const ModeOptions& options);

}  // namespace amorpha::glass
