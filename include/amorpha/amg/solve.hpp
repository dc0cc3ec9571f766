#pragma once

#include <algorithm>
#include <amorpha/amg/hierarchy.hpp>
#include <functional>

namespace amorpha::amg {

/// The method that solves a column.
enum class Method : std::uint8_t {
  cg,
  gmres,   ///< Flexible and restarted.
  direct,  ///< A factorization on the host, with its solution refined by GMRES.
};

/// Why the solve of a column ended.
enum class Status : std::uint8_t {
  converged,
  max_iterations,
  stagnated,   ///< There is no solution, rounding spoils it, or GMRES restarts too early.
  indefinite,  ///< CG was asked for, and met negative curvature.
  stopped,     ///< By the callback.
  /// Solved as well as float64 allows: the residual misses the tolerance, but is only the rounding
  /// of A x, and the estimated error is small.
  rounding_floor,
};

/// What a callback is told after each iteration.
struct Iteration {
  Index column = 0;
  Index number = 0;       ///< From 1.
  double residual = 0.0;  ///< The method's running estimate of |b − A x| / |b|.
};

/// The largest SolveOptions::restart.
inline constexpr Index max_restart = 1000;

/// The direct solver takes a matrix with at most so many stored numbers, if its factors are
/// estimated to take at most so many numbers and floating-point operations. A complex number counts
/// as four.
inline constexpr Index max_direct_stored = 10'000'000;
inline constexpr double max_direct_numbers = 1e8;
inline constexpr double max_direct_work = 1e11;
/// With a smaller max_iterations, a solve is taken to be cut short on purpose.
inline constexpr Index least_iterations_for_fallback = 100;

/// The largest estimated error of a converged solve: 1000 rtol, but at least 10⁻⁸.
[[nodiscard]] double error_tolerance(double rtol);

/// Which method solves, where it starts and when it stops.
struct SolveOptions {
  /// A column has converged once its residual is at most rtol, its balanced residual at most
  /// 10 rtol and its estimated error at most error_tolerance(rtol); or else once |b − A x| ≤ atol.
  /// See Convergence; the norms are Euclidean. A large contrast calls for a smaller residual.
  double rtol = 1e-8;
  double atol = 0.0;
  Index max_iterations = 500;  ///< For each column.
  /// By default CG for a symmetric matrix, and GMRES for another or once CG finds it indefinite
  /// or stalls near the tolerance. The direct solver then takes the columns that fail or are about
  /// to, if it is within its limits, and may add up to 60 iterations.
  std::optional<Method> method = std::nullopt;
  Index restart = 30;                ///< GMRES keeps twice this many vectors.
  View<const double, 2> guess = {};  ///< As b; zero by default.
  /// Called after each iteration. Returning true stops this column and leaves the later ones at
  /// their guess. Up to 16 columns iterate together, and their calls take turns.
  std::function<bool(const Iteration&)> callback = {};
  View<const std::complex<double>, 2> complex_guess = {};  ///< In place of guess.
};

/// How the solve of one column ended.
struct Convergence {
  Status status = Status::converged;
  Method method = Method::cg;  ///< The one that ran last.
  Index iterations = 0;
  double residual = 0.0;  ///< |b − A x| / |b|, recomputed from the returned x; 0 if b is.
  /// The residual at the start, and its estimate after each iteration.
  std::vector<double> history;
  /// The residual with each equation divided by Σⱼ |aᵢⱼ|, so that none hides the others. It is
  /// `residual` if those sums are all within a factor of 10.
  double balanced_residual = 0.0;
  /// The order of |x − A⁻¹ b| / |x|, up to 1: the size of CG's last step, or of the correction that
  /// one more cycle would make, scaled up if the iteration converges slowly. It is no bound.
  double estimated_error = 0.0;

  /// Whether the column counts as solved.
  [[nodiscard]] bool converged() const {
    return status == Status::converged || status == Status::rounding_floor;
  }
};

/// The solutions, on the executor's device, and how each column's solve ended.
template <class T>
struct BasicSolution {
  Array<T, 2> x;  ///< As b. For a singular matrix, one of the solutions.
  std::vector<Convergence> columns;

  /// Whether every column counts as solved.
  [[nodiscard]] bool converged() const {
    return std::ranges::all_of(columns, &Convergence::converged);
  }
  /// The most iterations that a column took.
  [[nodiscard]] Index iterations() const { return largest(&Convergence::iterations); }
  /// The largest relative residual of a column.
  [[nodiscard]] double residual() const { return largest(&Convergence::residual); }

 private:
  template <class Number>
  [[nodiscard]] Number largest(Number Convergence::* field) const {
    return columns.empty() ? Number{} : *std::ranges::max_element(columns, {}, field).*field;
  }
};

using Solution = BasicSolution<double>;
using ComplexSolution = BasicSolution<std::complex<double>>;

/// Solves A x = b for each column of b, by a Krylov method with one cycle an iteration. On one
/// device, the result has the same bits with any number of threads. Failing to converge is a
/// status, not an exception; x is then the iterate, or the guess, whose larger residual was least.
///
/// An empty row gets x = 0.
///
/// @throws InvalidArgument if b or the guess has another shape, or a number that is not finite; if
///         b is not 0 on an empty row; or if b is real, but the matrix or the guess is not.
[[nodiscard]] Solution solve(const Executor& exec, const Hierarchy& hierarchy,
                             View<const double, 2> b, const SolveOptions& options = {});

/// Sets up and solves. It neither copies the matrix nor keeps what a refresh would need.
[[nodiscard]] Solution solve(const Executor& exec, const sparse::Matrix& a, View<const double, 2> b,
                             const HierarchyOptions& setup = {}, const SolveOptions& options = {});

/// Solves A x = b for a complex b. With a real matrix, the callback sees the iterations of both
/// parts.
[[nodiscard]] ComplexSolution solve(const Executor& exec, const Hierarchy& hierarchy,
                                    View<const std::complex<double>, 2> b,
                                    const SolveOptions& options = {});
[[nodiscard]] ComplexSolution solve(const Executor& exec, const sparse::Matrix& a,
                                    View<const std::complex<double>, 2> b,
                                    const HierarchyOptions& setup = {},
                                    const SolveOptions& options = {});

/// The name of a method or status, such as "gmres" and "max_iterations".
[[nodiscard]] const char* name_of(Method method);
[[nodiscard]] const char* name_of(Status status);

}  // namespace amorpha::amg
