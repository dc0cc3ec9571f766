#pragma once

#include <algorithm>
#include <limits>

#include "particles/lattice.hpp"

namespace amorpha::particles {

/// Finds nearest periodic images by rounding fractional coordinates.
template <std::size_t D>
struct Rounding {
  /// A fractional coordinate beyond this is near half the cell.
  static constexpr double near_half = 0.4;

  Matrix<D> vectors{};
  Matrix<D> normals{};  ///< Zero for open axes.
  /// A vector whose square is below this is not near half the cell, and is its own nearest image.
  double safe_square = std::numeric_limits<double>::max();

  /// Leaves every vector as it is.
  Rounding() = default;

  /// Rounds in the cell as stored, unless that leans so far that rounding would go astray.
  explicit Rounding(const Cell& stored) {
    const CellMatrix upright = reduced_vectors(stored, 1.0);
    const CellMatrix all_normals = reciprocal(upright);
    vectors = head<D>(upright);
    for (std::size_t a = 0; a < D; ++a) {
      if (!stored.periodic[a]) continue;
      normals[a] = head<D>(all_normals[a]);
      safe_square = std::min(safe_square, near_half * near_half / dot(normals[a], normals[a]));
    }
  }

  [[nodiscard]] AMORPHA_HD Vector<D> images_in(const Vector<D>& v) const {
    Vector<D> images{};
    for (std::size_t a = 0; a < D; ++a) images[a] = std::rint(dot(v, normals[a]));
    return images;
  }

  [[nodiscard]] AMORPHA_HD Vector<D> nearest(const Vector<D>& v) const {
    return dot(v, v) < safe_square ? v : v - times(images_in(v), vectors);
  }

  /// The largest fractional coordinate along a periodic axis, in size.
  [[nodiscard]] AMORPHA_HD double longest_fraction(const Vector<D>& v) const {
    double longest = 0.0;
    for (std::size_t a = 0; a < D; ++a) longest = std::fmax(longest, std::abs(dot(v, normals[a])));
    return longest;
  }

  [[nodiscard]] AMORPHA_HD bool is_near_half(const Vector<D>& v) const {
    return dot(v, v) >= safe_square && longest_fraction(v) > near_half;
  }
};

}  // namespace amorpha::particles
