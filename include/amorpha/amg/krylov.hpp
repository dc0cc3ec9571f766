#pragma once

// CG and GMRES for an operator and a preconditioner of the caller's.

#include <amorpha/amg/solve.hpp>
#include <complex>

namespace amorpha::amg {

/// Writes y = A x. Both are packed, do not overlap, and are on the executor's device; work for a
/// GPU goes on the executor's stream. Scalar is double or std::complex<double>.
template <class Scalar>
using LinearMap = std::function<void(View<const Scalar, 1> x, View<Scalar, 1> y)>;

/// When a Krylov method starts and stops, and how it is preconditioned.
template <class Scalar>
struct KrylovOptions {
  /// Approximates A⁻¹ up to a factor, and may vary from call to call. By default the identity.
  LinearMap<Scalar> preconditioner = {};
  /// The solve has converged once |b − A x| ≤ rtol |b| and the estimated error is at most
  /// error_tolerance(rtol); or else once |b − A x| ≤ atol.
  double rtol = 1e-8;
  double atol = 0.0;
  Index max_iterations = 500;
  Index restart = 30;                ///< GMRES keeps twice this many vectors.
  View<const Scalar, 1> guess = {};  ///< Zero by default.
  /// Called after each iteration. Returning true stops the solve.
  std::function<bool(const Iteration&)> callback = {};
};

/// The solution, on the executor's device, and how its solve ended.
template <class Scalar>
struct KrylovSolution {
  Array<Scalar, 1> x;
  Convergence convergence;
};

/// Solves A x = b by flexible conjugate gradients, for a symmetric or Hermitian A that is positive
/// definite, or semidefinite with b in its range. The preconditioner should be of that kind too.
///
/// Failing to converge is a status, not an exception; x is then the best iterate, or the guess.
/// What the caller's functions throw passes through.
///
/// @throws InvalidArgument if an option is out of range, or b or the guess is on another device,
/// has another length or holds a number that is not finite.
[[nodiscard]] KrylovSolution<double> conjugate_gradients(const Executor& exec,
                                                         const LinearMap<double>& a,
                                                         View<const double, 1> b,
                                                         const KrylovOptions<double>& options = {});
[[nodiscard]] KrylovSolution<std::complex<double>> conjugate_gradients(
    const Executor& exec, const LinearMap<std::complex<double>>& a,
    View<const std::complex<double>, 1> b, const KrylovOptions<std::complex<double>>& options = {});

/// Solves A x = b for any square A, by restarted flexible GMRES with the preconditioner on the
/// right. It fails as conjugate_gradients() does.
[[nodiscard]] KrylovSolution<double> gmres(const Executor& exec, const LinearMap<double>& a,
                                           View<const double, 1> b,
                                           const KrylovOptions<double>& options = {});
[[nodiscard]] KrylovSolution<std::complex<double>> gmres(
    const Executor& exec, const LinearMap<std::complex<double>>& a,
    View<const std::complex<double>, 1> b, const KrylovOptions<std::complex<double>>& options = {});

}  // namespace amorpha::amg
