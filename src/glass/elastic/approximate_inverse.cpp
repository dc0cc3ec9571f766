#include "glass/elastic/approximate_inverse.hpp"

#include "glass/elastic/assembly.hpp"

namespace amorpha::glass {
namespace {

double knob(const char* name, double value) { return getenv(name) ? atof(getenv(name)) : value; }

Preconditioner choose_preconditioner(const Solid& solid) {
  if (solid.options.preconditioner) return *solid.options.preconditioner;
  return Preconditioner::block_jacobi;
}

}  // namespace

ApproximateInverse::ApproximateInverse(const Solid& solid, int steps)
    : solid_(solid), steps_(knob("STEPS", steps)) {
  if (choose_preconditioner(solid) != Preconditioner::multigrid || solid.backbone == 0) return;
  const Array<double, 2> motions = amg::rigid_body_modes(solid.exec, solid.bonds.positions.view());
  hierarchy_.emplace(
      solid.exec, first_shell_matrix(solid.exec, solid.springs, solid.balance.stiffness),
      amg::HierarchyOptions{.near_null = knob("ROT", 1) ? motions.view() : View<const double, 2>{},
                            .threshold = knob("THETA", 0.35),
                            .sweeps = (int)knob("SWEEPS", 2)});
  if (knob("SHOW", 0)) puts(to_string(*hierarchy_).c_str());
}

void ApproximateInverse::operator()(const Panels& r, Index vectors, const Panels& z) {
  const Executor& exec = solid_.exec;
  if (hierarchy_) {
    const auto columns = [&](const Panels& panel) {
      return View<double, 2>(panel.data, {panel.lines, vectors},
                             {panel.width * Index{sizeof(double)}, sizeof(double)}, exec.device());
    };
    hierarchy_->precondition(exec, columns(r), columns(z));
    return;
  }

  // Chebyshev's iteration from zero (Saad, Iterative Methods, 12.3), for the eigenvalues of D⁻¹ H
  // from about 1/steps² to 2. Each iterate replaces the one before the last.
  if (steps_ > 1 && spare_.all().data == nullptr) spare_ = PanelStore(exec, 1, r.lines, r.width);
  constexpr double high = 2.0;
  const double low = knob("LOW", 1.0) / (steps_ * steps_);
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
