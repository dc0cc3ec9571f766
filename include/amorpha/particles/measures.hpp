#pragma once

// Strain measures of deformation gradients F, given as (n, dim, dim) with dim from 1 to 4.

#include <amorpha/core/array.hpp>

namespace amorpha::particles {

/// The Green–Lagrange strain E = (FᵀF − I)/2.
/// @throws InvalidArgument, as all of these do, if the gradients are not square with 1 to 4 rows,
///   or are on another device.
[[nodiscard]] Array<double, 3> green_strain(const Executor& exec, View<const double, 3> gradient);

/// For the Green–Lagrange strain E, √(½ dev E : dev E), the von Mises invariant. It does not change
/// under rotation, also in 2D.
[[nodiscard]] Array<double, 1> shear_strain(const Executor& exec, View<const double, 3> gradient);

/// For the Green–Lagrange strain E, tr E / dim.
[[nodiscard]] Array<double, 1> volumetric_strain(const Executor& exec,
                                                 View<const double, 3> gradient);

/// The factors of each F = R U, as (n, dim, dim).
struct PolarDecomposition {
  Array<double, 3> rotation;  ///< R, always with determinant +1.
  Array<double, 3> stretch;   ///< U, symmetric; it has a negative eigenvalue where det F < 0.
};

/// Splits each F into a rotation and a stretch, F = R U. Where F is singular, R is one of the
/// rotations that fit.
[[nodiscard]] PolarDecomposition polar_decomposition(const Executor& exec,
                                                     View<const double, 3> gradient);

}  // namespace amorpha::particles
