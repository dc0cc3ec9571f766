#pragma once

// A stiff island in a soft material can be far from its place and yet leave a tiny residual. One
// cycle on that residual shows the error, if the cycle can move the island. Whether it can or not,
// the error is at most about the residual over the softest coefficient.

#include "amg/krylov/iteration.hpp"

namespace amorpha::amg {

struct ErrorEstimate {
  double relative = 0.0;  ///< See Convergence::estimated_error.
  double excess = 0.0;    ///< The factor by which the residual should fall, if above 1.
  bool is_slow = false;   ///< Both were raised for the slow convergence so far.
};

/// A backward error that is only rounding.
inline constexpr double residual_rounding = 16.0 * epsilon;

/// How far the bound |r| / (softest coefficient × |x|) on the error is above what is accepted, or
/// the residual above its rounding if that is less. Penalty rows make |r| large to no effect, and
/// the balanced residual times the stiffest coefficient leaves them out.
template <class Backend>
double excess_of_bound(const Iterate<Backend>& it, double length, double tolerance) {
  constexpr double pessimism = 100.0;  // The bound puts all of the residual on the islands.
  const auto [softest, stiffest] = it.data.couplings;
  if (!(softest < stiffest)) return 0.0;
  const double backward_error = it.sizes.balanced / length;
  const double bound = std::min(it.sizes.plain / length, backward_error * stiffest) / softest;
  return std::min(bound / (pessimism * tolerance), backward_error / residual_rounding);
}

/// One cycle M⁻¹ or step can understate the error by up to the condition number κ of M⁻¹ A. A
/// Krylov method takes √κ / 2 iterations to gain a factor of e, and the square of that is nearer
/// the truth than the worst case. Rounding in the residual has no leaning to slow modes, and is not
/// amplified.
template <class Backend>
double amplification(const Iterate<Backend>& it, double length) {
  const double pace = it.iterations_per_fold();
  const KrylovSystem& survey = it.data;
  const double balanced =
      survey.row_sizes == nullptr ? it.sizes.plain / survey.couplings.high : it.sizes.balanced;
  return std::max(1.0, std::min(pace * pace, balanced / (length * residual_rounding)));
}

/// |M⁻¹ r| for the cycle M⁻¹ and the true residual.
template <class Backend>
double correction_length(Iterate<Backend>& it, Preconditioner& cycler) {
  const double size = it.true_residual(it.x).plain;
  Array<double, 1> correction = it.new_vector();
  blend(it.backend, it.n, 1.0, cycler.apply(it.backend.exec, it.r.data(), {size}), 0.0,
        correction.data());
  return size / cycler.gain() * it.length(correction.data());
}

template <class Backend>
ErrorEstimate estimate_error(Iterate<Backend>& it, Preconditioner& cycler) {
  const std::optional<double> step = std::exchange(it.last_step, std::nullopt);
  if (it.sizes.plain == 0.0) return {};
  const double length = it.length(it.x);
  const double tolerance = error_tolerance(it.options.rtol);
  // CG's last step saves the cycle, but misses the rounding that a large contrast amplifies.
  const auto [softest, stiffest] = it.data.couplings;
  const double factor = amplification(it, length);
  const bool step_tells = step && factor * *step <= tolerance * length &&
                          epsilon * stiffest < 1e-3 * tolerance * softest;
  const double share = factor * (step_tells ? *step : correction_length(it, cycler)) / length;
  const double relative = share < 1.0 ? share : 1.0;
  return {relative, larger(relative / tolerance, excess_of_bound(it, length, tolerance)),
          factor > 1.0};
}

}  // namespace amorpha::amg
