#include "core/cpu_backend.hpp"
#include "glass/elastic/solid_impl.hpp"

namespace amorpha::glass {

extern template struct SolidKernels<Cuda, 2>;
extern template struct SolidKernels<Cuda, 3>;

namespace {

ElasticOptions checked(const ElasticOptions& options, std::string_view operation) {
  require(options.force_tolerance.value_or(0.0) >= 0.0, operation, ": the force tolerance is ",
          options.force_tolerance.value_or(0.0), ", but must not be negative");
  const double overlap = options.min_overlap.value_or(0.0);
  require(overlap >= 0.0 && overlap < 1.0, operation, ": the least overlap is ", overlap,
          ", but must be at least 0 and below 1");
  require(options.rtol >= 1e-14 && options.rtol < 1.0, operation, ": rtol is ", options.rtol,
          ", but must be at least 1e-14 and below 1");
  require(options.max_iterations >= 1, operation, ": max_iterations is ", options.max_iterations,
          ", but must be at least 1");
  return options;
}

Bonds periodic_bonds(const Executor& exec, const Interactions& system) {
  for (int a = 0; a < system.dimension; ++a) {
    require(system.frame.cell.periodic[a], system.operation, ": the ", "xyz"[a],
            " axis is open, but a strain needs a periodic cell; to wrap it all the same, declare "
            "it periodic");
  }
  return find_bonds(exec, system, system.frame.positions);
}

/// A minimiser leaves a rattler with overlaps whose forces are about those that remain.
double overlap_of_noise(const Solid& solid) {
  const PairLaw& law = solid.system.law;
  if (law.law.style != AnyLaw::Style::soft_spheres) return 0.0;
  const auto [epsilon, alpha] = law.law.soft_spheres;
  const double force = 10.0 * std::min(solid.balance.max_force, solid.balance.tolerated_force());
  return std::pow(force * law.diameters.high / epsilon, 1.0 / (alpha - 1.0));
}

}  // namespace

const char* name_of(Preconditioner preconditioner) {
  return preconditioner == Preconditioner::multigrid ? "multigrid" : "block-jacobi";
}

Solid::Solid(const Executor& executor, const particles::Frame& frame, const Potential& potential,
             const ElasticOptions& given, std::string_view operation)
    : exec(executor),
      options(checked(given, operation)),
      system(exec, frame, potential, operation),
      bonds(periodic_bonds(exec, system)),
      balance(balance_of(exec, system, bonds)) {
  const double tolerance = options.force_tolerance.value_or(balance.tolerated_force());
  if (balance.max_force > tolerance) {
    throw NotAtMinimum(concat(operation, ": the configuration is not at a minimum of the energy: ",
                              "its largest force component is ", balance.max_force, ", on ",
                              system.name_row(exec, balance.max_force_row),
                              ", and the tolerance is ", tolerance));
  }
  const Holding holding{.min_overlap = options.min_overlap.value_or(overlap_of_noise(*this)),
                        .min_load = std::max(1e3 * balance.max_force, balance.tolerated_force())};
  const Headcount count =
      with_kernels<SolidKernels>(exec, dimension(), [&](auto kernels, auto backend) {
        return kernels.find_backbone(backend, bonds, holding, held);
      });
  backbone = count.particles;
  pairs = count.bonds / 2;
  springs = system.model->hessian(bonds, held.data());
}

HarmonicSolid::HarmonicSolid(const Executor& exec, const particles::Frame& frame,
                             const Potential& potential, const ElasticOptions& options,
                             std::string_view operation)
    : solid_(std::make_unique<Solid>(exec, frame, potential, options, operation)) {}

HarmonicSolid::HarmonicSolid(HarmonicSolid&&) noexcept = default;
HarmonicSolid& HarmonicSolid::operator=(HarmonicSolid&&) noexcept = default;
HarmonicSolid::~HarmonicSolid() = default;

}  // namespace amorpha::glass
