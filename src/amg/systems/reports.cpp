#include "amg/systems/reports.hpp"

namespace amorpha::amg {
namespace {

/// `share` and `other_share` are the lengths of the two parts of b over the whole one.
Convergence joined_pair(const Convergence& one, double share, const Convergence& other,
                        double other_share, double rtol) {
  // A part that is below the tolerance, such as rounding, need not have a solution.
  const auto counts = [&](const Convergence& part, double its_share) {
    return part.converged() || its_share > 0.1 * rtol;
  };
  const auto rank = [](const Convergence& part) {
    return std::tuple(!part.converged(), part.status != Status::converged, part.iterations);
  };
  const bool both_count = counts(one, share) && counts(other, other_share);
  const bool one_tells = both_count ? rank(one) >= rank(other) : counts(one, share);
  Convergence both = one_tells ? one : other;
  const auto whole = [&](double a, double b) { return std::hypot(share * a, other_share * b); };
  const auto after = [](const Convergence& part, Index number) {
    return part.history[static_cast<std::size_t>(std::min(number, part.iterations))];
  };
  both.iterations = std::max(one.iterations, other.iterations);
  both.residual = whole(one.residual, other.residual);
  both.history.clear();
  for (Index number = 0; number <= both.iterations; ++number) {
    both.history.push_back(whole(after(one, number), after(other, number)));
  }
  if (both_count) {
    both.balanced_residual = std::max(one.balanced_residual, other.balanced_residual);
    both.estimated_error = std::max(one.estimated_error, other.estimated_error);
  }
  return both;
}

}  // namespace

std::vector<Convergence> joined_parts(const Executor& exec, Parts b,
                                      const std::vector<Convergence>& parts, double rtol) {
  std::vector<Convergence> columns;
  for (Index column = 0; column < b.extent(1); ++column) {
    const auto length = [&](Index part) {
      if (b.empty()) return 0.0;
      const Parts vector(&b(0, column, part), {b.extent(0), 1, 1}, b.strides(), b.device());
      return with_row_kernels(exec,
                              [&](auto kernels, auto on) { return kernels.length(on, vector); });
    };
    const double real = length(0);
    const double imaginary = length(1);
    const double whole = std::max(std::hypot(real, imaginary), 1e-308);
    const auto first = static_cast<std::size_t>(2 * column);
    columns.push_back(
        joined_pair(parts[first], real / whole, parts[first + 1], imaginary / whole, rtol));
  }
  return columns;
}

}  // namespace amorpha::amg
