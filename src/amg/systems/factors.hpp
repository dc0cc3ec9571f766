#pragma once

// A sparse LU factorization on the host.

#include <amorpha/sparse/matrix.hpp>
#include <memory>

namespace amorpha::amg {

class Factors {
 public:
  /// Equilibrates a square host matrix in float64 with 32-bit indices, brings large numbers to its
  /// diagonal, orders it, and estimates what its factors would cost. The estimate stops once it is
  /// past the limits of solve.hpp.
  explicit Factors(const sparse::Matrix& a);
  Factors(const Factors&) = delete;
  Factors& operator=(const Factors&) = delete;
  ~Factors();

  [[nodiscard]] bool is_within_limits() const;
  /// The estimated floating-point operations.
  [[nodiscard]] double work() const;

  /// Factors the matrix, or a regularized form of one that is singular to rounding.
  void factorize();
  [[nodiscard]] bool is_singular() const;

  /// x ← A⁻¹ x or A⁻ᵀ x. Several threads may call it at once.
  void solve(double* x, bool is_transposed) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace amorpha::amg
