#pragma once

#include <amorpha/amg/solve.hpp>
#include <string_view>

#include "amg/preconditioner.hpp"
#include "core/algorithms.hpp"

namespace amorpha::amg {

class Stencil;
struct Survey;

/// The balanced residual may be this many times the tolerance. Among rows whose sizes span less,
/// a plain residual within the tolerance implies that.
inline constexpr double balance_slack = 10.0;

/// What a Krylov method knows of A. It borrows everything.
struct KrylovSystem {
  Index rows = 0;
  /// Square, in float64 and with 32-bit indices; or null if `multiply` stands for it.
  const sparse::Matrix* matrix = nullptr;
  const Stencil* stencil = nullptr;  ///< Of `matrix`; it may be null or empty.
  std::function<void(const double* x, double* y)> multiply = {};  ///< y = A x
  /// Rows 2i and 2i + 1 are the real and the imaginary part of one unknown, and A is
  /// complex-linear.
  bool is_complex = false;

  // As in Survey. Without a matrix, the arrays are null.
  double sign = 0.0;
  const double* diagonal = nullptr;
  const double* scales = nullptr;
  const double* row_sizes = nullptr;
  Index dirichlet_rows = 0;
  Range<double> sizes = {1.0, 1.0};
  Range<double> couplings = {1.0, 1.0};

  /// GMRES weighs each row by its scale to this power, 0 to 2. By default it divides each by its
  /// size, which needs no diagonal.
  std::optional<int> row_power = std::nullopt;
};

/// Multigrid divides by the diagonal, but a Krylov method can do without it.
enum class ZeroDiagonal : std::uint8_t { refused, allowed };

/// Checks and surveys a matrix from in_nodes(). Where zeros are allowed, so are empty rows.
[[nodiscard]] Survey survey_of(const Executor& exec, const sparse::Matrix& a,
                               std::string_view operation, ZeroDiagonal zeros);

[[nodiscard]] KrylovSystem system_of(const sparse::Matrix& a, const Survey& survey);
[[nodiscard]] KrylovSystem system_of(const Multigrid& data);

[[nodiscard]] inline bool has_guess(const SolveOptions& options) {
  return options.guess.extent(0) > 0 || options.guess.extent(1) > 0;
}

/// Refuses tolerances and limits that are out of range.
void check_limits(const SolveOptions& options, std::string_view operation);

/// Solves for each column of b. The caller has checked b and the options. With Method::direct it
/// runs GMRES, which refines what a factorization gives.
[[nodiscard]] Solution iterate(const Executor& exec, const KrylovSystem& system,
                               const PreconditionerFactory& make, View<const double, 2> b,
                               const SolveOptions& options);

}  // namespace amorpha::amg
