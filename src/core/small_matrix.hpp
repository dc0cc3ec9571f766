#pragma once

// Vectors and square matrices of one to four dimensions, for host and device.
//
// The build forbids contraction and every fused step is written out, so each function gives the
// same bits on every processor.

#include <amorpha/core/config.hpp>
#include <array>
#include <cmath>
#include <cstddef>

namespace amorpha {

template <std::size_t D>
using Vector = std::array<double, D>;

/// Indexed [row][column].
template <std::size_t D>
using Matrix = std::array<Vector<D>, D>;

template <std::size_t D>
AMORPHA_HD Vector<D> operator+(Vector<D> a, const Vector<D>& b) {
  for (std::size_t k = 0; k < D; ++k) a[k] += b[k];
  return a;
}

template <std::size_t D>
AMORPHA_HD Vector<D> operator-(Vector<D> a, const Vector<D>& b) {
  for (std::size_t k = 0; k < D; ++k) a[k] -= b[k];
  return a;
}

template <std::size_t D>
AMORPHA_HD Vector<D> operator*(double factor, Vector<D> a) {
  for (std::size_t k = 0; k < D; ++k) a[k] *= factor;
  return a;
}

template <std::size_t D>
AMORPHA_HD double dot(const Vector<D>& a, const Vector<D>& b) {
  double sum = a[0] * b[0];
  for (std::size_t k = 1; k < D; ++k) sum = std::fma(a[k], b[k], sum);
  return sum;
}

template <std::size_t D>
AMORPHA_HD double norm(const Vector<D>& a) {
  return std::sqrt(dot(a, a));
}

AMORPHA_HD inline Vector<3> cross(const Vector<3>& a, const Vector<3>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// The row vector v times m.
template <std::size_t D>
AMORPHA_HD Vector<D> times(const Vector<D>& v, const Matrix<D>& m) {
  Vector<D> result = v[0] * m[0];
  for (std::size_t k = 1; k < D; ++k) {
    for (std::size_t b = 0; b < D; ++b) result[b] = std::fma(v[k], m[k][b], result[b]);
  }
  return result;
}

template <std::size_t D>
AMORPHA_HD Matrix<D> times(Matrix<D> a, const Matrix<D>& b) {
  for (std::size_t row = 0; row < D; ++row) a[row] = times(a[row], b);
  return a;
}

template <std::size_t D>
AMORPHA_HD Matrix<D> transposed(const Matrix<D>& m) {
  Matrix<D> result{};
  for (std::size_t a = 0; a < D; ++a) {
    for (std::size_t b = 0; b < D; ++b) result[a][b] = m[b][a];
  }
  return result;
}

template <std::size_t D>
AMORPHA_HD Matrix<D> identity() {
  Matrix<D> result{};
  for (std::size_t a = 0; a < D; ++a) result[a][a] = 1.0;
  return result;
}

template <std::size_t D>
AMORPHA_HD double trace(const Matrix<D>& m) {
  double sum = m[0][0];
  for (std::size_t a = 1; a < D; ++a) sum += m[a][a];
  return sum;
}

/// Σ aᵢⱼ bᵢⱼ.
template <std::size_t D>
AMORPHA_HD double contract(const Matrix<D>& a, const Matrix<D>& b) {
  double sum = dot(a[0], b[0]);
  for (std::size_t row = 1; row < D; ++row) sum += dot(a[row], b[row]);
  return sum;
}

/// A sum of products as accurate as if computed with twice the digits (Ogita, Rump and Oishi's
/// Dot2), for small differences of large coordinates.
class AccurateSum {
 public:
  AMORPHA_HD explicit AccurateSum(double first) : sum_(first) {}

  AMORPHA_HD void add(double term) {
    const double total = sum_ + term;
    const double taken = total - sum_;
    error_ += (sum_ - (total - taken)) + (term - taken);
    sum_ = total;
  }

  AMORPHA_HD void add_product(double a, double b) {
    const double product = a * b;
    error_ += std::fma(a, b, -product);
    add(product);
  }

  [[nodiscard]] AMORPHA_HD double value() const { return sum_ + error_; }

 private:
  double sum_;
  double error_ = 0.0;
};

}  // namespace amorpha
