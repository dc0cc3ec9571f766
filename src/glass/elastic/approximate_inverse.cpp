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
/// search for modes cost the most, and products with the first shell little. A wider sample has
/// lower modes.
int jacobi_steps(const Solid& solid, ApproximateInverse::Use use, bool takes_shell) {
  if (use == ApproximateInverse::Use::loads && !takes_shell) return 5;
  const double across = std::pow(static_cast<double>(solid.backbone), 1.0 / solid.dimension());
  const double steps =
      takes_shell ? across / (use == ApproximateInverse::Use::loads ? 6 : 4) : across;
  return static_cast<int>(std::clamp(steps, takes_shell ? 5.0 : 4.0, 40.0));
}

}  // namespace

ApproximateInverse::ApproximateInverse(const Solid& solid, Use use, int width) : solid_(solid) {
  const Executor& exec = solid.exec;
  const double anchor = solid.balance.stiffness > 0.0 ? solid.balance.stiffness : 1.0;
  if (choose_preconditioner(solid, use) == Preconditioner::multigrid && solid.backbone > 0) {
    // Rotations as near-null vectors save a tenth of the iterations, but cost more.
    hierarchy_.emplace(exec, spring_matrix(exec, first_shell(exec, solid.springs, 0.02), anchor));
    cycle_ = amg::column_cycle(exec, *hierarchy_, width);
    return;
  }
  // The bound on the eigenvalues of D⁻¹ H does not hold with embedding.
  const bool embeds = !solid.springs.curvatures.empty();
  if (embeds || use == Use::loads) shell_ = first_shell(exec, solid.springs, 0.1);
  if (shell_ && !embeds && 3 * shell_->neighbors.size() >= 2 * solid.pairs) shell_.reset();
  steps_ = jacobi_steps(solid, use, shell_.has_value());
  polynomial_.emplace(exec, shell_ ? *shell_ : solid.springs, solid.held.data(), anchor, 0.0,
                      width);
}

// It takes about share^−½ steps to tell such modes apart, as the sliding rows of a barely
// compressed crystal. Many more would blow up a mode of negative curvature until it hid all others.
// The limit starts to rise after some 20 iterations, within which ordinary and exactly free modes
// converge.
void ApproximateInverse::follow_modes(double share, bool has_negative_curvature) {
  if (hierarchy_ || shell_) return;
  const double usual = jacobi_steps(solid_, Use::modes, false);
  const double most = std::clamp(usual * growth_, usual, 1000.0);
  growth_ = std::min(1.15 * growth_, 1000.0);
  const double least = has_negative_curvature ? 1.0 : usual;
  steps_ = static_cast<int>(std::fmax(least, std::fmin(2.0 / std::sqrt(share), most)));
}

void ApproximateInverse::operator()(const Panels& r, const Panels& z) {
  if (hierarchy_) {
    cycle_(r.data, z.data);
  } else {
    polynomial_.value()(r, z, steps_, shell_ ? 2.0 : 1.0);
  }
}

}  // namespace amorpha::glass
