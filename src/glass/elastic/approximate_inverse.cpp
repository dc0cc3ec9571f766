#include "glass/elastic/approximate_inverse.hpp"

#include <algorithm>

#include "glass/elastic/assembly.hpp"

namespace amorpha::glass {
namespace {

/// Multigrid's iterations grow more slowly with the sample's width, which in 3D stays too small for
/// that to pay. Near unjamming, at 2 pairs a particle in 2D, soft modes are not smooth.
Preconditioner choose_preconditioner(const Solid& solid, ApproximateInverse::Use use) {
  const Index least = use == ApproximateInverse::Use::loads ? 20'000 : 200'000;
  const bool pays =
      solid.dimension() == 2 && solid.backbone >= least && 10 * solid.pairs >= 22 * solid.backbone;
  return solid.options.preconditioner.value_or(pays ? Preconditioner::multigrid
                                                    : Preconditioner::block_jacobi);
}

/// More steps leave fewer dense operations between them, but waste more products. Those of a
/// search for modes cost the most, and a wider sample has lower modes.
int jacobi_steps(const Solid& solid, ApproximateInverse::Use use) {
  if (use == ApproximateInverse::Use::loads) return 5;
  const double across = std::pow(static_cast<double>(solid.backbone), 1.0 / solid.dimension());
  return static_cast<int>(std::clamp(across, 4.0, 40.0));
}

}  // namespace

ApproximateInverse::ApproximateInverse(const Solid& solid, Use use, int width)
    : solid_(solid), steps_(jacobi_steps(solid, use)) {
  const Executor& exec = solid.exec;
  if (choose_preconditioner(solid, use) == Preconditioner::multigrid && solid.backbone > 0) {
    // Rotations as near-null vectors save a tenth of the iterations, but cost more.
    hierarchy_.emplace(exec, first_shell_matrix(exec, solid.springs, solid.balance.stiffness));
    cycle_ = amg::column_cycle(exec, *hierarchy_, width);
  } else {
    spare_ = PanelStore(exec, 1, solid.lines(), width);
  }
}

void ApproximateInverse::operator()(const Panels& r, const Panels& z) {
  if (hierarchy_) {
    cycle_(r.data, z.data);
  } else {
    iterate(r, z);
  }
}

// Chebyshev's iteration from zero, for the eigenvalues of D⁻¹ H from about 1/steps² to 2. Each
// iterate replaces the one before the last.
void ApproximateInverse::iterate(const Panels& r, const Panels& z) {
  const Executor& exec = solid_.exec;
  constexpr double high = 2.0;
  const double low = 1.0 / (steps_ * steps_);
  const double middle = (high + low) / 2.0;
  const double radius = (high - low) / 2.0;
  Panels x = steps_ % 2 == 1 ? z : spare_.all();
  Panels other = steps_ % 2 == 1 ? spare_.all() : z;
  jacobi_step(exec, solid_.springs, {.r = r, .of_update = 1.0 / middle}, x);
  double rho = radius / middle;
  for (int step = 1; step < steps_; ++step) {
    const double next = 1.0 / (2.0 * middle / radius - rho);
    jacobi_step(exec, solid_.springs,
                {r, x.data, 1.0 + next * rho, step == 1 ? 0.0 : -next * rho, 2.0 * next / radius},
                other);
    std::swap(x, other);
    rho = next;
  }
}

}  // namespace amorpha::glass
