#pragma once

#include "glass/elastic/bonds.hpp"

namespace amorpha::glass {

/// The stiff pairs without their stress: a positive semidefinite stand-in for the Hessian. A pair
/// counts if it has `least_share` of the stiffest at either end.
[[nodiscard]] Springs first_shell(const Executor& exec, const Springs& springs, double least_share);

/// The same at any configuration whose forces have just been found. As shares of its cutoff, a pair
/// counts as having at least this `overlap` if it is less than this `gap` apart.
[[nodiscard]] Springs first_shell(const Executor& exec, const Bonds& bonds, double overlap,
                                  double gap, double least_share);

/// Chebyshev's iteration for springs without embedding, with their diagonal blocks D. It is
/// symmetric and positive.
class JacobiPolynomial {
 public:
  /// A slot that is not `held` gets 0, and null holds all. `shift` is added to every D, and
  /// `anchor` to that of a particle without a spring. It borrows the springs.
  JacobiPolynomial(const Executor& exec, const Springs& springs, const std::int32_t* held,
                   double anchor, double shift, int width);

  /// z ≈ H⁻¹ r for the eigenvalues of D⁻¹ H from lowest/steps² on.
  void operator()(const Panels& r, const Panels& z, int steps, double lowest) const;

 private:
  const Executor& exec_;
  const Springs& springs_;
  Array<double, 3> inverses_;
  PanelStore spare_;
};

}  // namespace amorpha::glass
