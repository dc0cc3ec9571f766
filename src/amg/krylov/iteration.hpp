#pragma once

// What the Krylov methods share: one right-hand side, its residual, and the test for the end.

#include <amorpha/amg/solve.hpp>

#include "amg/kernels.hpp"
#include "amg/krylov_system.hpp"
#include "amg/stencil.hpp"

namespace amorpha::amg {

/// The rounding of float64. An estimate that has fallen by this has lost touch with the residual.
inline constexpr double epsilon = 0x1p-53;

/// A size by which numbers of at most `largest` can be divided.
[[nodiscard]] inline double unit_for(double largest) { return std::clamp(largest, 1e-300, 1e300); }

template <class Backend>
void blend(Backend backend, Index n, double a, Correction z, double b, double* p) {
  std::visit(
      [&]<class T>(const T* from) { MixedKernels<Backend, T>::blend(backend, n, a, from, b, p); },
      z);
}

template <class Backend>
class Iterate {
  using Vectors = VectorKernels<Backend>;

 public:
  /// `largest` is that of b's numbers, and not 0.
  Iterate(Backend on, const KrylovSystem& levels, const SolveOptions& choices, Index column,
          const double* b, double largest, double* solution)
      : backend(on),
        data(levels),
        options(choices),
        n(levels.rows),
        x(solution),
        r(new_vector()),
        column_(column),
        b_(b) {
    gauge.shrink = 1.0 / unit_for(largest);
    if (data.row_sizes != nullptr) {
      gauge.row_sizes = data.row_sizes;
      gauge.balanced_shrink =
          1.0 / unit_for(Vectors::largest_quotient(backend, n, b, gauge.row_sizes));
    }
    b_sizes_ = Vectors::sizes(backend, n, b, gauge);
    require(b_sizes_.plain < 1e290, "solve: right-hand side ", column, " (from 0) has the norm ",
            b_sizes_.plain, ", but it must be below 1e290");
  }

  [[nodiscard]] Array<double, 1> new_vector() const { return {backend.exec, {n}}; }

  void multiply(const double* v, Combination<double> combination, double* out) const {
    if (data.stencil == nullptr) return combine<double>(backend, *data.matrix, v, combination, out);
    combine(backend, *data.matrix, *data.stencil, v, combination, out);
  }

  /// Sets r = b − A `trial`, and gives its sizes.
  Sizes true_residual(const double* trial) {
    multiply(trial, {-1.0, 0.0, 1.0, b_}, r.data());
    return Vectors::sizes(backend, n, r.data(), gauge);
  }

  void copy(const double* from, double* to) const {
    copy_bytes(backend.exec, from, r.device(), to, r.device(),
               static_cast<std::size_t>(n) * sizeof(double));
  }

  [[nodiscard]] double relative(Sizes residual) const { return residual.plain / b_sizes_.plain; }

  /// Boundary rows with large numbers can make up nearly all of |b|, and hide the others. So each
  /// row is also measured over its size Σⱼ |aᵢⱼ|, which no scaling of the equations changes. Of all
  /// such weights, these bound the error of x most tightly (van der Sluis, 1969).
  [[nodiscard]] double balanced(Sizes residual) const {
    return b_sizes_.balanced > 0.0 ? residual.balanced / b_sizes_.balanced : relative(residual);
  }

  /// By which iterates are ranked. While the error is too large, the plain residual may already be
  /// all rounding.
  [[nodiscard]] double error(Sizes residual) const {
    return balanced_goal ? balanced(residual) : larger(relative(residual), balanced(residual));
  }

  /// With a `leeway` above 1, whether it is within that factor of being done.
  [[nodiscard]] bool is_done(Sizes residual, double leeway = 1.0) const {
    const double goal = balanced_goal.value_or(balance_slack * options.rtol);
    return (relative(residual) <= leeway * options.rtol && balanced(residual) <= leeway * goal) ||
           residual.plain <= leeway * options.atol;
  }

  /// |v|, for a v of any size.
  [[nodiscard]] double length(const double* v) const {
    const double plain = Vectors::norm(backend, n, v, 1.0);
    if (plain > 1e-140 && plain < 1e140) return plain;
    return Vectors::norm(backend, n, v, unit_for(Vectors::largest(backend, n, v)));
  }

  [[nodiscard]] std::optional<Status> exhaustion() const {
    if (is_stopped) return Status::stopped;
    if (result.iterations < options.max_iterations) return std::nullopt;
    return Status::max_iterations;
  }

  /// Counts an iteration, and gives a reason if it must be the last.
  std::optional<Status> count(Sizes estimate) {
    result.history.push_back(relative(estimate));
    least_.push_back(least_.empty() ? balanced(estimate)
                                    : std::min(least_.back(), balanced(estimate)));
    const Iteration iteration{column_, ++result.iterations, result.history.back()};
    is_stopped = options.callback && options.callback(iteration);
    return exhaustion();
  }

  /// The iterations that it took the residual to fall by e, in the later half of them.
  [[nodiscard]] double iterations_per_fold() const {
    if (least_.size() < 2) return 0.0;
    const std::size_t later = least_.size() / 2;
    const double folds = std::log(least_[least_.size() - 1 - later] / least_.back());
    return static_cast<double>(later) / std::max(1.0, folds);
  }

  Backend backend;
  const KrylovSystem& data;
  const SolveOptions& options;
  Index n;
  double* x;
  Array<double, 1> r;
  std::optional<double> balanced_goal;  ///< Set once the residual is small but the error is not.
  bool is_stopped = false;
  /// |Δx| of the step that led to x, if CG took it. That is about the error before the step.
  std::optional<double> last_step;
  Gauge gauge;
  Sizes sizes;  ///< Of x's true residual.
  Convergence result;

 private:
  Index column_;
  const double* b_;
  Sizes b_sizes_;
  std::vector<double> least_;  ///< The least balanced residual up to each iteration.
};

}  // namespace amorpha::amg
