#pragma once

// Factorizations of small matrices. They use only arithmetic and square roots, which IEEE 754
// rounds the same way on host and device.

#include "core/small_matrix.hpp"

namespace amorpha {

template <std::size_t D>
struct Inverse {
  Matrix<D> matrix;  ///< Meaningless if the determinant is 0.
  double determinant;
};

/// Gauss–Jordan elimination with partial pivoting.
template <std::size_t D>
AMORPHA_HD Inverse<D> invert(Matrix<D> m) {
  Inverse<D> result{identity<D>(), 1.0};
  Matrix<D>& inverse = result.matrix;
  for (std::size_t k = 0; k < D; ++k) {
    for (std::size_t row = k + 1; row < D; ++row) {
      if (std::abs(m[row][k]) <= std::abs(m[k][k])) continue;
      const Vector<D> upper = m[k];
      const Vector<D> upper_inverse = inverse[k];
      m[k] = m[row];
      m[row] = upper;
      inverse[k] = inverse[row];
      inverse[row] = upper_inverse;
      result.determinant = -result.determinant;
    }
    const double pivot = m[k][k];
    result.determinant *= pivot;
    if (pivot == 0.0) return result;
    for (std::size_t b = 0; b < D; ++b) {
      m[k][b] /= pivot;
      inverse[k][b] /= pivot;
    }
    for (std::size_t row = 0; row < D; ++row) {
      if (row == k) continue;
      inverse[row] = inverse[row] - m[row][k] * inverse[k];
      m[row] = m[row] - m[row][k] * m[k];
    }
  }
  return result;
}

/// m = Σₖ left[k]ᵀ right[k]. The rows of `right` are orthonormal; those of `left` are orthogonal,
/// and their lengths are the singular values, in no order.
template <std::size_t D>
struct SingularPairs {
  Matrix<D> left;
  Matrix<D> right;
};

/// One-sided Jacobi (Hestenes): rotates pairs of columns of m until all are orthogonal. For a
/// symmetric positive semidefinite m this is also its eigendecomposition.
template <std::size_t D>
AMORPHA_HD SingularPairs<D> singular_pairs(const Matrix<D>& m) {
  constexpr int most_sweeps = 30;
  constexpr double tolerance = 0x1p-52;
  SingularPairs<D> pairs{transposed(m), identity<D>()};
  // Columns this short are rounding noise, which no rotation makes orthogonal.
  const double negligible = tolerance * tolerance * contract(m, m);
  bool rotated = true;
  for (int sweep = 0; sweep < most_sweeps && rotated; ++sweep) {
    rotated = false;
    for (std::size_t p = 0; p < D; ++p) {
      for (std::size_t q = p + 1; q < D; ++q) {
        const double pp = dot(pairs.left[p], pairs.left[p]);
        const double qq = dot(pairs.left[q], pairs.left[q]);
        const double pq = dot(pairs.left[p], pairs.left[q]);
        if (pq * pq <= tolerance * tolerance * pp * qq || (pp <= negligible && qq <= negligible) ||
            std::abs(pq) <= tolerance * negligible) {
          continue;
        }
        const double cotangent = (qq - pp) / (2.0 * pq);  // Of twice the angle.
        const double tangent = std::copysign(1.0, cotangent) /
                               (std::abs(cotangent) + std::sqrt(1.0 + cotangent * cotangent));
        const double cosine = 1.0 / std::sqrt(1.0 + tangent * tangent);
        const double sine = cosine * tangent;
        const auto rotate = [&](Matrix<D>& rows) {
          const Vector<D> first = rows[p];
          rows[p] = cosine * first - sine * rows[q];
          rows[q] = sine * first + cosine * rows[q];
        };
        rotate(pairs.left);
        rotate(pairs.right);
        rotated = true;
      }
    }
  }
  return pairs;
}

}  // namespace amorpha
