#pragma once

// What the Krylov methods share: one right-hand side, its residual, and the test for the end.

#include <amorpha/amg/solve.hpp>

#include "amg/kernels.hpp"
#include "amg/levels.hpp"

namespace amorpha::amg {

/// The rounding of float64. An estimate that has fallen by this has lost touch with the residual.
inline constexpr double epsilon = 0x1p-53;

/// A size by which numbers of at most `largest` can be divided.
[[nodiscard]] inline double unit_for(double largest) { return std::clamp(largest, 1e-300, 1e300); }

template <class Backend>
class Iterate {
  using Vectors = VectorKernels<Backend>;

 public:
  /// `largest` is that of b's numbers, and not 0.
  Iterate(Backend on, const Hierarchy::Data& levels, const SolveOptions& choices, Index column,
          const double* b, double largest, double* solution)
      : backend(on),
        data(levels),
        options(choices),
        n(levels.a->shape().rows),
        x(solution),
        r(new_vector()),
        column_(column),
        b_(b) {
    gauge.shrink = 1.0 / unit_for(largest);
    if (data.survey.sizes.high > slack * data.survey.sizes.low) {
      gauge.diagonal = data.survey.diagonal.data();
      gauge.balanced_shrink =
          1.0 / unit_for(Vectors::largest_quotient(backend, n, b, gauge.diagonal));
    }
    b_sizes_ = Vectors::sizes(backend, n, b, gauge);
    require(b_sizes_.plain < 1e290, "solve: right-hand side ", column, " (from 0) has the norm ",
            b_sizes_.plain, ", but it must be below 1e290");
  }

  [[nodiscard]] Array<double, 1> new_vector() const { return {backend.exec, {n}}; }

  /// Sets r = b − A `trial`, and gives its sizes.
  Sizes true_residual(const double* trial) {
    combine(backend, *data.a, data.stencil, trial, {-1.0, 0.0, 1.0, b_}, r.data());
    return Vectors::sizes(backend, n, r.data(), gauge);
  }

  void copy_to_x(const Array<double, 1>& from) {
    copy_bytes(backend.exec, from.data(), from.device(), x, from.device(),
               static_cast<std::size_t>(n) * sizeof(double));
  }

  [[nodiscard]] double relative(Sizes residual) const { return residual.plain / b_sizes_.plain; }

  /// What must fall to rtol. Boundary rows with large numbers can make up nearly all of |b|, so the
  /// rows are also measured over their diagonals, where none outweighs the others.
  [[nodiscard]] double error(Sizes residual) const {
    if (!(b_sizes_.balanced > 0.0)) return relative(residual);
    return larger(relative(residual), residual.balanced / (slack * b_sizes_.balanced));
  }

  [[nodiscard]] bool is_done(Sizes residual) const {
    return error(residual) <= options.rtol || residual.plain <= options.atol;
  }

  /// In the plain norm alone.
  [[nodiscard]] bool meets_tolerance(Sizes residual) const {
    return relative(residual) <= options.rtol || residual.plain <= options.atol;
  }

  [[nodiscard]] std::optional<Status> exhaustion() const {
    if (result.iterations < options.max_iterations) return std::nullopt;
    return Status::max_iterations;
  }

  /// Counts an iteration, and gives a reason if it must be the last.
  std::optional<Status> count(Sizes estimate) {
    result.history.push_back(relative(estimate));
    const Iteration iteration{column_, ++result.iterations, result.history.back()};
    if (options.callback && options.callback(iteration)) return Status::stopped;
    return exhaustion();
  }

  Backend backend;
  const Hierarchy::Data& data;
  const SolveOptions& options;
  Index n;
  double* x;
  Array<double, 1> r;
  Gauge gauge;
  Sizes sizes;  ///< Of x's true residual.
  Convergence result;

 private:
  /// Of the balanced test. With a diagonal that spans less, the plain test implies it.
  static constexpr double slack = 10.0;

  Index column_;
  const double* b_;
  Sizes b_sizes_;
};

}  // namespace amorpha::amg
