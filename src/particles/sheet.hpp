#pragma once

// A flat sheet in three dimensions, which is fitted in its own plane.
//
// With n its normal, the fit takes a bond's part in the plane and gives a 3 × 2 F, held as a 3 × 3
// one with F n = 0. The jitter along n is carried unchanged, so equal frames still give D²min = 0.

#include "particles/affine_fit.hpp"

namespace amorpha::particles {

template <std::size_t D>
struct Sheet {
  Vector<D> normal{};               ///< Zero if the reference is no sheet.
  Vector<D> normal_stretch{};       ///< n A − n
  CellStrain<D> cell{Matrix<D>{}};  ///< Of the plane alone.

  Sheet() = default;

  /// `map` is the cell's A.
  Sheet(const Vector<D>& unit_normal, Matrix<D> map) : normal(unit_normal) {
    const Vector<D> carried = times(normal, map);
    normal_stretch = carried - normal;
    for (std::size_t a = 0; a < D; ++a) map[a] = map[a] - normal[a] * carried;
    cell = CellStrain<D>(map);
  }

  [[nodiscard]] AMORPHA_HD bool exists() const { return D == 3 && dot(normal, normal) > 0.0; }

  /// Whether a particle's bonds lie in the plane, which those of a cluster on the sheet do not.
  [[nodiscard]] AMORPHA_HD bool holds(const Moments<D>& moments) const {
    return exists() && dot(times(normal, moments.full_y()), normal) < 0.05 * trace(moments.y);
  }

  AMORPHA_HD void project(Vector<D>& bond, Vector<D>& remainder) const {
    const double height = dot(bond, normal);
    bond = bond - height * normal;
    remainder = remainder + height * normal_stretch;
  }

  /// Gives Y an eigenvalue along n between its other two, which changes neither the fit nor its
  /// conditioning.
  AMORPHA_HD void give_full_rank(Moments<D>& moments) const {
    const double middle = 0.5 * trace(moments.y);
    for (std::size_t a = 0; a < D; ++a) {
      for (std::size_t b = 0; b <= a; ++b) moments.y[a][b] += middle * normal[a] * normal[b];
    }
  }
};

/// The normal of a sheet whose bonds sum to Y = Σ d₀ d₀ᵀ. Zero unless they span a plane, and leave
/// it by less than about a twentieth of their length.
inline Vector<3> normal_if_flat(const Matrix<3>& y) {
  constexpr double most_across = 0.005;  // Of tr Y.
  const double size = trace(y);
  if (!(size > 0.0)) return {};
  Matrix<3> scaled = y;
  for (Vector<3>& row : scaled) row = (1.0 / size) * row;
  const SingularPairs<3> pairs = singular_pairs(scaled);
  Vector<3> normal{};
  int flat_directions = 0;
  for (std::size_t k = 0; k < 3; ++k) {
    if (norm(pairs.left[k]) >= most_across) continue;
    normal = pairs.right[k];
    ++flat_directions;
  }
  return flat_directions == 1 ? normal : Vector<3>{};
}

/// Completes an F with F n = 0: n goes to the deformed plane's normal, stretched by the plane's
/// root mean square stretch. Then E along n is the mean of E in the plane, so the shear and
/// volumetric strains of three dimensions equal those of the plane's two.
AMORPHA_HD inline Matrix<3> with_thickness(Matrix<3> f, const Vector<3>& normal) {
  Vector<3> turned{};  // cof(F) n
  for (std::size_t a = 0; a < 3; ++a) {
    turned[a] = dot(cross(f[(a + 1) % 3], f[(a + 2) % 3]), normal);
  }
  const double area = norm(turned);
  if (!(area > 0.0)) return f;
  const double scale = std::sqrt(0.5 * contract(f, f)) / area;
  for (std::size_t a = 0; a < 3; ++a) f[a] = f[a] + (scale * turned[a]) * normal;
  return f;
}

}  // namespace amorpha::particles
