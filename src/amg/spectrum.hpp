#pragma once

// The spectral radius of D⁻¹ A, and the polynomials in it that smooth.

#include <amorpha/amg/hierarchy.hpp>
#include <vector>

#include "amg/diagonal_impl.hpp"
#include "amg/stencil.hpp"

namespace amorpha::amg {

/// A level's matrix, with what is known of its diagonal.
struct Operator {
  const Matrix& a;
  const double* scales;
  const Diagonal& diagonal;
  Scaling scaling;
  double sign;             ///< See Survey.
  const Stencil& stencil;  ///< Of `a`.
};

/// See spectral_radius().
[[nodiscard]] double estimate_radius(const Executor& exec, const Operator& level);

/// The ωₖ of the steps x += ωₖ D⁻¹ (b − A x) that make up a smoother.
[[nodiscard]] std::vector<double> step_weights(Smoother smoother, int sweeps, double radius);

}  // namespace amorpha::amg
