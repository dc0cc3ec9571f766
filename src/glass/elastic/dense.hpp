#pragma once

// Small dense matrices on the host: the coefficients of block methods. Eigen does their algebra.

#include <amorpha/core/config.hpp>
#include <span>
#include <vector>

namespace amorpha::glass {

/// Row-major, and zero at first.
class Dense {
 public:
  Dense() = default;
  Dense(Index rows, Index columns)
      : rows_(rows), columns_(columns), values_(static_cast<std::size_t>(rows * columns)) {}

  [[nodiscard]] static Dense identity(Index size);

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] double* row(Index index) { return values_.data() + index * columns_; }
  [[nodiscard]] const double* row(Index index) const { return values_.data() + index * columns_; }
  double& operator()(Index r, Index c) { return row(r)[c]; }
  double operator()(Index r, Index c) const { return row(r)[c]; }

  /// The part that starts at a row and column. Past the edges it is zero.
  [[nodiscard]] Dense part(Index top, Index left, Index rows, Index columns) const;
  void place(Index top, Index left, const Dense& part);
  [[nodiscard]] Dense rows_at(std::span<const Index> indices) const;
  /// The product with a diagonal matrix on the right.
  [[nodiscard]] Dense columns_scaled(std::span<const double> factors) const;
  [[nodiscard]] Dense transposed() const;
  [[nodiscard]] Dense operator*(const Dense& other) const;
  [[nodiscard]] Dense operator*(double factor) const;
  [[nodiscard]] Dense operator-(const Dense& other) const;

 private:
  Index rows_ = 0;
  Index columns_ = 0;
  std::vector<double> values_;
};

struct Eigensystem {
  std::vector<double> values;  ///< Rising.
  Dense vectors;               ///< As rows.
};

/// The eigensystem of the symmetric part of `a`, with NaN for values if that is not finite.
[[nodiscard]] Eigensystem eigensystem(const Dense& a);

/// The eigenvectors whose values exceed `least`, each times its value to the power ±½. For a Gram
/// matrix, −½ gives the combinations that are orthonormal.
[[nodiscard]] Dense root_above(const Eigensystem& system, double least, bool inverse);

/// Orthonormal rows that span the given ones. A row within an angle of 1e-10 of the others adds
/// none.
[[nodiscard]] Dense orthonormal_rows(const Dense& a);

}  // namespace amorpha::glass
