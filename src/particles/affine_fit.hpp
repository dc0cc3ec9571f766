#pragma once

// The least-squares fit for one particle.
//
// The cell carries a reference bond d₀ to d₀A, and the current bond is d = d₀A + w. Fitting the
// remainder w instead of d keeps the cell's strain, however large, out of the cancellation:
//
//   W = Σ w d₀ᵀ,  Y = Σ d₀ d₀ᵀ,  G = W Y⁻¹,  F = Aᵀ + G,  D²min = Σ|w|² − tr(G Wᵀ).

#include "core/small_factorizations.hpp"
#include "core/unroll.hpp"

namespace amorpha::particles {

/// Y⁺ drops eigenvalues below this share of the largest.
inline constexpr double rank_tolerance = 1e-10;
/// Below this share, Y's least eigenvalue magnifies noise too much for F to be valid.
inline constexpr double least_conditioning = 1e-3;

template <std::size_t D>
struct Moments {
  Matrix<D> y{};        ///< Lower triangle of Y.
  Matrix<D> w{};        ///< W
  Vector<D> squares{};  ///< Σ wₐ² for each axis, which is how SIMD lanes sum it.
  int count = 0;

  AMORPHA_HD void add(const Vector<D>& bond, const Vector<D>& remainder) {
    for (std::size_t a = 0; a < D; ++a) {
      for (std::size_t b = 0; b <= a; ++b) y[a][b] = std::fma(bond[a], bond[b], y[a][b]);
      for (std::size_t b = 0; b < D; ++b) w[a][b] = std::fma(remainder[a], bond[b], w[a][b]);
      squares[a] = std::fma(remainder[a], remainder[a], squares[a]);
    }
    ++count;
  }

  /// Σ|w|²
  [[nodiscard]] AMORPHA_HD double sum_of_squares() const {
    double sum = squares[0];
    for (std::size_t a = 1; a < D; ++a) sum += squares[a];
    return sum;
  }

  [[nodiscard]] AMORPHA_HD Matrix<D> full_y() const {
    Matrix<D> full = y;
    for (std::size_t a = 0; a < D; ++a) {
      for (std::size_t b = 0; b < a; ++b) full[b][a] = y[a][b];
    }
    return full;
  }
};

template <std::size_t D>
struct AffineFit {
  Matrix<D> gradient{};
  double d2min = 0.0;        ///< Summed over the bonds.
  bool is_accurate = false;  ///< D²min needs no second pass.
  bool is_solid = false;     ///< The bonds are too far from a plane to be those of a sheet.
  bool valid = false;
};

/// The cell's part of the deformation, in the forms that the fit uses.
template <std::size_t D>
struct CellStrain {
  Matrix<D> gradient;  ///< Aᵀ
  Matrix<D> metric;    ///< A Aᵀ

  explicit CellStrain(const Matrix<D>& map)
      : gradient(transposed(map)), metric(times(map, transposed(map))) {}
};

/// Fits from the moments alone, through Y = L diag(p) Lᵀ. The result is accurate if Y surely
/// has full rank and the rounding error of D²min is below 10⁻¹³ Σ|d|², and is marked valid only if
/// Y is also surely well conditioned.
template <std::size_t D>
AMORPHA_HD AffineFit<D> fit_in_one_pass(const Moments<D>& moments, const CellStrain<D>& cell) {
  const double size = trace(moments.y);
  const double per_size = 1.0 / size;
  Matrix<D> rest = moments.y;
  Matrix<D> lower{};
  Vector<D> per_pivot{};
  double spread = 1.0;  // det Y / (tr Y)ᴰ, a lower bound on λ_min / λ_max.
  bool positive = true;
  AMORPHA_UNROLL
  for (std::size_t k = 0; k < D; ++k) {
    per_pivot[k] = 1.0 / rest[k][k];
    spread *= rest[k][k] * per_size;
    positive &= rest[k][k] > 0.0;
    AMORPHA_UNROLL
    for (std::size_t a = k + 1; a < D; ++a) {
      lower[a][k] = rest[a][k] * per_pivot[k];
      for (std::size_t b = k + 1; b <= a; ++b) {
        rest[a][b] = std::fma(-lower[a][k], rest[b][k], rest[a][b]);
      }
    }
  }

  Matrix<D> g = moments.w;
  AMORPHA_UNROLL
  for (std::size_t r = 0; r < D; ++r) {
    Vector<D>& row = g[r];
    AMORPHA_UNROLL
    for (std::size_t a = 1; a < D; ++a) {
      for (std::size_t k = 0; k < a; ++k) row[a] = std::fma(-lower[a][k], row[k], row[a]);
    }
    AMORPHA_UNROLL
    for (std::size_t back = 0; back < D; ++back) {
      const std::size_t a = D - 1 - back;
      row[a] *= per_pivot[a];
      for (std::size_t k = a + 1; k < D; ++k) row[a] = std::fma(-lower[k][a], row[k], row[a]);
    }
  }

  AffineFit<D> fit;
  for (std::size_t a = 0; a < D; ++a) fit.gradient[a] = cell.gradient[a] + g[a];
  const double squares = moments.sum_of_squares();
  const double d2min = squares - contract(g, moments.w);
  fit.d2min = d2min > 0.0 ? d2min : 0.0;

  // Rounding moves D²min by about 2⁻⁵³ (4 + √count) (Σ|w|² + |G|² tr Y); 10⁻¹³ is 900 · 2⁻⁵³.
  const double error = (8.0 + 0.125 * moments.count) * std::fma(contract(g, g), size, squares);
  const double bond_squares =
      contract(moments.full_y(), cell.metric) + 2.0 * contract(cell.gradient, moments.w) + squares;
  // Without a branch, so that several fits can be vectorised.
  fit.is_accurate = positive;
  fit.is_accurate &= spread > 10.0 * rank_tolerance;
  fit.is_accurate &= error <= 400.0 * bond_squares;
  fit.is_solid = positive;
  fit.is_solid &= spread > 0.004;
  fit.is_solid |= D != 3;
  fit.valid = fit.is_accurate;
  fit.valid &= spread > least_conditioning;
  return fit;
}

/// F = (AᵀY + W) Y⁺, one eigenvector of Y at a time: forming Y⁺ would spread the error of its
/// weakest direction over the others. D²min is left for a second pass over the bonds.
template <std::size_t D>
AMORPHA_HD AffineFit<D> fit_by_eigenvectors(const Moments<D>& moments, const CellStrain<D>& cell) {
  AffineFit<D> fit;
  const double size = trace(moments.y);
  if (!(size > 0.0)) return fit;
  Matrix<D> scaled = moments.full_y();
  for (Vector<D>& row : scaled) row = (1.0 / size) * row;
  const SingularPairs<D> pairs = singular_pairs(scaled);
  Vector<D> eigenvalues{};
  double largest = 0.0;
  for (std::size_t k = 0; k < D; ++k) {
    eigenvalues[k] = size * norm(pairs.left[k]);
    largest = eigenvalues[k] > largest ? eigenvalues[k] : largest;
  }
  fit.valid = true;
  for (std::size_t k = 0; k < D; ++k) {
    fit.valid &= eigenvalues[k] >= least_conditioning * largest;
    if (eigenvalues[k] <= rank_tolerance * largest) continue;
    const Vector<D>& direction = pairs.right[k];
    for (std::size_t a = 0; a < D; ++a) {
      const double image =
          dot(cell.gradient[a], direction) + dot(moments.w[a], direction) / eigenvalues[k];
      fit.gradient[a] = fit.gradient[a] + image * direction;
    }
  }
  return fit;
}

}  // namespace amorpha::particles
