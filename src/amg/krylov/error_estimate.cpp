// A stiff island in a soft material can be far from its place and yet leave a tiny residual. One
// cycle on that residual shows the error, if the cycle can move the island. Whether it can or not,
// the error is at most about the residual over the softest coefficient.

#include "amg/krylov/iterate.hpp"

namespace amorpha::amg::krylov {
namespace {

/// A backward error that is only rounding.
constexpr double residual_rounding = 16.0 * epsilon;

/// How far the bound |r| / (softest coefficient × |x|) on the error is above what is accepted, or
/// the residual above its rounding if that is less. Penalty rows make |r| large to no effect, and
/// the balanced residual times the stiffest coefficient leaves them out.
double excess_of_bound(const KrylovSystem& system, Sizes sizes, double length, double tolerance) {
  constexpr double pessimism = 100.0;  // The bound puts all of the residual on the islands.
  const auto [softest, stiffest] = system.couplings;
  if (!(softest < stiffest)) return 0.0;
  const double backward_error = sizes.balanced / length;
  const double bound = std::min(sizes.plain / length, backward_error * stiffest) / softest;
  return std::min(bound / (pessimism * tolerance), backward_error / residual_rounding);
}

/// One cycle M⁻¹ or step can understate the error by up to the condition number κ of M⁻¹ A. A
/// Krylov method takes √κ / 2 iterations to gain a factor of e, and the square of that is nearer
/// the truth than the worst case. Rounding in the residual has no leaning to slow modes, and is not
/// amplified.
double amplification(const KrylovSystem& system, const Progress& column, double length) {
  const double pace = column.iterations_per_fold();
  if (system.matrix == nullptr) return std::max(1.0, pace * pace);
  const double balanced = system.row_sizes == nullptr ? column.sizes.plain / system.couplings.high
                                                      : column.sizes.balanced;
  return std::max(1.0, std::min(pace * pace, balanced / (length * residual_rounding)));
}

/// |M⁻¹ v|, where `size(c)` is |v|.
template <class Size>
Numbers correction_lengths(Iterate& it, const Columns& columns, const double* v, const Size& size) {
  if (columns.empty()) return {};
  const Numbers sizes = numbers_on(columns, size);
  Array<double, 2> correction = it.new_panel();
  it.panels->blend(constant_on(columns, 1.0), it.precondition(columns, v, sizes), {},
                   correction.data());
  const Numbers lengths = it.lengths(columns, correction.data());
  return numbers_on(columns, [&](int c) { return sizes[c] / it.gain() * lengths[c]; });
}

/// |M⁻¹ b|, which is about |x| if M is near A.
Numbers first_guess_lengths(Iterate& it, const Columns& columns) {
  return correction_lengths(it, columns, it.b, [&](int c) { return it[c].b_sizes.plain; });
}

}  // namespace

PerColumn<ErrorEstimate> estimate_errors(Iterate& it, const Columns& columns) {
  const KrylovSystem& system = it.task.system;
  const double tolerance = error_tolerance(it.task.options.rtol);
  const Columns inexact = where(columns, [&](int c) { return it[c].sizes.plain != 0.0; });
  const Numbers lengths = it.lengths(inexact, it.x);
  const Numbers factors =
      numbers_on(inexact, [&](int c) { return amplification(system, it[c], lengths[c]); });

  // CG's last step saves the cycle, but misses the rounding that a large contrast amplifies.
  const bool is_mild = epsilon * system.couplings.high < 1e-3 * tolerance * system.couplings.low;
  Numbers shares{};
  for (const int c : columns) {
    const double none = std::numeric_limits<double>::infinity();
    shares[c] = std::exchange(it[c].last_step, std::nullopt).value_or(none) / lengths[c];
  }
  const Columns unknown =
      where(inexact, [&](int c) { return !(is_mild && factors[c] * shares[c] <= tolerance); });
  if (!unknown.empty()) it.refresh_residual();
  const Numbers corrections =
      correction_lengths(it, unknown, it.r.data(), [&](int c) { return it[c].sizes.plain; });
  // A caller's preconditioner may be off by any factor.
  const Numbers wholes = system.matrix != nullptr ? lengths : first_guess_lengths(it, unknown);
  for (const int c : unknown) shares[c] = corrections[c] / wholes[c];

  PerColumn<ErrorEstimate> estimates{};
  for (const int c : inexact) {
    const double relative = factors[c] * shares[c] < 1.0 ? factors[c] * shares[c] : 1.0;
    const double bound = excess_of_bound(system, it[c].sizes, lengths[c], tolerance);
    estimates[c] = {relative, std::max(relative / tolerance, bound), factors[c] > 1.0};
  }
  return estimates;
}

Columns overgrown(Iterate& it, const Columns& columns, const double* x) {
  constexpr double largest_growth = 1e3;
  const Numbers lengths = it.lengths(columns, x);
  const Numbers expected = first_guess_lengths(it, columns);
  return where(columns, [&](int c) { return !(lengths[c] <= largest_growth * expected[c]); });
}

Columns at_rounding_floor(Iterate& it, const Columns& columns) {
  constexpr double largest_residual = 1e-3;
  const KrylovSystem& system = it.task.system;
  const double rtol = it.task.options.rtol;
  Columns found = where(columns, [&](int c) {
    return it[c].relative(it[c].sizes) <= largest_residual &&
           it[c].balanced(it[c].sizes) <= largest_residual;
  });
  if (found.empty() || system.matrix == nullptr) return {};

  Array<double, 2> terms = it.new_panel();
  it.panels->multiply_sizes(*system.matrix, it.x, terms.data());
  const PerColumn<Sizes> sizes = it.sizes_of(terms.data());
  terms = {};
  found = where(found, [&](int c) {
    const Progress& column = it[c];
    const Sizes floor{residual_rounding * sizes[c].plain, residual_rounding * sizes[c].balanced};
    return std::isfinite(floor.plain + floor.balanced) &&
           column.relative(column.sizes) <= std::max(rtol, column.relative(floor)) &&
           column.balanced(column.sizes) <= std::max(balance_slack * rtol, column.balanced(floor));
  });
  return without(found, overgrown(it, found, it.x));
}

}  // namespace amorpha::amg::krylov
