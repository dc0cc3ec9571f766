#pragma once

#include <algorithm>

#include "glass/elastic/balance.hpp"
#include "glass/elastic/jacobi_polynomial.hpp"

namespace amorpha::glass {

/// An inverse of the stiff pairs' springs, which turns forces into steps of a minimisation.
///
/// Near jamming, contacts open and close at every step. Spheres that nearly touch get a spring too,
/// so that a step moves them together instead of into each other, and a larger shift damps those
/// that few contacts hold.
class DescentPreconditioner {
 public:
  /// It saves little while steps are so long, as a share of a particle, that the pairs change. For
  /// spheres it costs twice the rest of a step, which pays only in a long descent.
  [[nodiscard]] static bool pays(const Bonds& bonds, Index steps, double stride, bool is_in_use) {
    if (has_contacts(bonds)) return is_in_use || (steps > 2000 && stride < 0.02);
    return is_in_use ? stride < 0.05 : steps > 10 && stride < 0.005;
  }

  /// In steps.
  [[nodiscard]] static Index lifetime(const Bonds& bonds) { return has_contacts(bonds) ? 20 : 50; }

  /// The bonds' forces have just been found.
  DescentPreconditioner(const Executor& exec, const Bonds& bonds, const Balance& balance)
      : shell_(
            first_shell(exec, bonds, balance.overlap, std::min(8.0 * balance.overlap, 0.05), 0.1)),
        polynomial_(exec, shell_, nullptr, 0.0,
                    (has_contacts(bonds) ? 0.1 : 0.01) * balance.stiffness, 1),
        degree_(has_contacts(bonds) ? 8 : 6) {}
  DescentPreconditioner(const DescentPreconditioner&) = delete;
  DescentPreconditioner& operator=(const DescentPreconditioner&) = delete;
  ~DescentPreconditioner() = default;

  void operator()(const Panels& from, const Panels& to) const {
    polynomial_(from, to, degree_, 2.0);
  }

 private:
  [[nodiscard]] static bool has_contacts(const Bonds& bonds) {
    return bonds.law.style == AnyLaw::Style::soft_spheres;
  }

  Springs shell_;
  JacobiPolynomial polynomial_;
  int degree_;
};

}  // namespace amorpha::glass
