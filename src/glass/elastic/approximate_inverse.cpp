#include "glass/elastic/approximate_inverse.hpp"

#include <algorithm>

#include "core/cpu_backend.hpp"
#include "glass/elastic/assembly.hpp"
#include "glass/elastic/first_shell_impl.hpp"

namespace amorpha::glass {

extern template struct ShellKernels<Cuda, 2>;
extern template struct ShellKernels<Cuda, 3>;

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
  return static_cast<int>(std::clamp(takes_shell ? across / 3.0 : across, 4.0, 40.0));
}

Springs first_shell(const Solid& solid, double least_share) {
  return with_kernels<ShellKernels>(solid.exec, solid.dimension(), [&](auto kernels, auto backend) {
    return kernels.first_shell(backend, solid.springs, least_share);
  });
}

}  // namespace

ApproximateInverse::ApproximateInverse(const Solid& solid, Use use, int width) : solid_(solid) {
  const Executor& exec = solid.exec;
  const double anchor = solid.balance.stiffness > 0.0 ? solid.balance.stiffness : 1.0;
  if (choose_preconditioner(solid, use) == Preconditioner::multigrid && solid.backbone > 0) {
    // Rotations as near-null vectors save a tenth of the iterations, but cost more.
    hierarchy_.emplace(exec, spring_matrix(exec, first_shell(solid, 0.02), anchor));
    cycle_ = amg::column_cycle(exec, *hierarchy_, width);
    return;
  }
  // The bound on the eigenvalues of D⁻¹ H does not hold with embedding.
  const bool embeds = !solid.springs.curvatures.empty();
  if (embeds || use == Use::loads) shell_ = first_shell(solid, 0.1);
  if (shell_ && !embeds && 3 * shell_->neighbors.size() >= 2 * solid.pairs) shell_.reset();
  steps_ = jacobi_steps(solid, use, shell_.has_value());
  most_steps_ = steps_;
  inverses_ = with_kernels<ShellKernels>(exec, solid.dimension(), [&](auto kernels, auto backend) {
    return kernels.diagonal_inverses(backend, shell_ ? *shell_ : solid.springs, solid.held.data(),
                                     anchor);
  });
  spare_ = PanelStore(exec, 1, solid.lines(), width);
}

// It takes about share^−½ steps to tell such modes apart, as the sliding rows of a barely
// compressed crystal. Many more would blow up a mode of negative curvature until it hid all others.
// The limit rises slowly, as modes that are exactly free converge without.
void ApproximateInverse::follow_modes(double share, bool has_negative_curvature) {
  if (hierarchy_ || shell_) return;
  most_steps_ = std::min(1.1 * most_steps_, 1000.0);
  const double least = has_negative_curvature ? 1 : jacobi_steps(solid_, Use::modes, false);
  steps_ = static_cast<int>(std::fmax(least, std::fmin(2.0 / std::sqrt(share), most_steps_)));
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
  const Springs& springs = shell_ ? *shell_ : solid_.springs;
  constexpr double high = 2.0;
  const double low = (shell_ ? 2.0 : 1.0) / (steps_ * steps_);
  const double middle = (high + low) / 2.0;
  const double radius = (high - low) / 2.0;
  Panels x = steps_ % 2 == 1 ? z : spare_.all();
  Panels other = steps_ % 2 == 1 ? spare_.all() : z;
  jacobi_step(exec, springs, {.r = r, .inverses = inverses_.data(), .of_update = 1.0 / middle}, x);
  double rho = radius / middle;
  for (int step = 1; step < steps_; ++step) {
    const double next = 1.0 / (2.0 * middle / radius - rho);
    jacobi_step(exec, springs,
                {r, inverses_.data(), x.data, 1.0 + next * rho, step == 1 ? 0.0 : -next * rho,
                 2.0 * next / radius},
                other);
    std::swap(x, other);
    rho = next;
  }
}

}  // namespace amorpha::glass
