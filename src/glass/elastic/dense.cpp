// The module's only file that includes Eigen.

#include "glass/elastic/dense.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

// The order of a sum must follow neither the threads nor the sizes of the caches.
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_NO_CPUID
// Under another name, so that the linker never mixes it with a user's Eigen, whose settings differ.
#define Eigen amorpha_eigen
#include <Eigen/Eigenvalues>
#include <Eigen/QR>

namespace amorpha::glass {
namespace {

/// Eigen keeps columns together, so it sees the transpose.
Eigen::Map<Eigen::MatrixXd> as_columns(Dense& a) { return {a.row(0), a.columns(), a.rows()}; }

Eigen::Map<const Eigen::MatrixXd> as_columns(const Dense& a) {
  return {a.row(0), a.columns(), a.rows()};
}

template <class Columns>
Dense from_columns(const Columns& columns) {
  Dense result(columns.cols(), columns.rows());
  as_columns(result).noalias() = columns;
  return result;
}

}  // namespace

Dense Dense::identity(Index size) { return from_columns(Eigen::MatrixXd::Identity(size, size)); }

Dense Dense::part(Index top, Index left, Index rows, Index columns) const {
  Dense result(rows, columns);
  for (Index r = 0; r < std::min(rows, rows_ - top); ++r) {
    std::copy_n(row(top + r) + left, std::min(columns, columns_ - left), result.row(r));
  }
  return result;
}

void Dense::place(Index top, Index left, const Dense& part) {
  as_columns(*this).block(left, top, part.columns(), part.rows()) = as_columns(part);
}

Dense Dense::rows_at(std::span<const Index> indices) const {
  Dense result(std::ssize(indices), columns_);
  for (Index r = 0; r < result.rows(); ++r) std::copy_n(row(indices[r]), columns_, result.row(r));
  return result;
}

Dense Dense::columns_scaled(std::span<const double> factors) const {
  const Eigen::Map<const Eigen::VectorXd> diagonal(factors.data(), columns_);
  return from_columns(diagonal.asDiagonal() * as_columns(*this));
}

Dense Dense::transposed() const { return from_columns(as_columns(*this).transpose()); }

Dense Dense::operator*(const Dense& other) const {
  return from_columns(as_columns(other) * as_columns(*this));
}

Dense Dense::operator*(double factor) const { return from_columns(factor * as_columns(*this)); }

Dense Dense::operator-(const Dense& other) const {
  return from_columns(as_columns(*this) - as_columns(other));
}

Eigensystem eigensystem(const Dense& a) {
  const Index n = a.rows();
  Eigensystem system{std::vector(n, std::numeric_limits<double>::quiet_NaN()), Dense(n, n)};
  if (n == 0 || !as_columns(a).allFinite()) return system;
  const Eigen::MatrixXd symmetric = 0.5 * (as_columns(a) + as_columns(a).transpose());
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric);
  if (solver.info() != Eigen::Success) return system;
  std::copy_n(solver.eigenvalues().data(), n, system.values.begin());
  as_columns(system.vectors) = solver.eigenvectors();
  return system;
}

Dense root_above(const Eigensystem& system, double least, bool inverse) {
  const Index n = system.vectors.rows();
  const Index first = std::ranges::upper_bound(system.values, least) - system.values.begin();
  Dense root = system.vectors.part(first, 0, n - first, n);
  for (Index k = first; k < n; ++k) {
    const double size = std::sqrt(system.values[k]);
    as_columns(root).col(k - first) *= inverse ? 1.0 / size : size;
  }
  return root;
}

Dense orthonormal_rows(const Dense& a) {
  if (a.rows() == 0 || a.columns() == 0) return {0, a.columns()};
  Eigen::MatrixXd directions = as_columns(a);
  for (Index k = 0; k < a.rows(); ++k) directions.col(k).normalize();
  Eigen::ColPivHouseholderQR<Eigen::MatrixXd> factors(directions);
  const Index rank = factors.setThreshold(1e-10).rank();
  Eigen::MatrixXd basis = Eigen::MatrixXd::Identity(a.columns(), rank);
  basis.applyOnTheLeft(factors.householderQ().setLength(rank));
  return from_columns(basis);
}

}  // namespace amorpha::glass
