#include "core/cpu_backend.hpp"
#include "glass/elastic/balance.hpp"
#include "glass/elastic/energy_impl.hpp"
#include "glass/elastic/fields.hpp"

namespace amorpha::glass {

extern template struct EnergyKernels<Cuda, 2>;
extern template struct EnergyKernels<Cuda, 3>;

namespace {

[[noreturn]] void refuse_close_pair(const Executor& exec, const Interactions& system,
                                    const Bonds& bonds, Index slot, Index row) {
  const Partner other = nearest_partner(exec, bonds, slot);
  const bool is_table = bonds.law.style == AnyLaw::Style::table;
  throw InvalidArgument(
      concat(system.operation, ": ", system.name_row(exec, row), " has a neighbour so close that ",
             is_table ? "the table does not reach it" : "the force is not finite",
             other.slot < 0 ? ""
                            : concat("; the nearest, ", system.name_row(exec, other.row), ", is ",
                                     norm(other.bond), " away")));
}

double volume_or_nan(const Interactions& system) {
  return system.volume > 0.0 ? system.volume : std::numeric_limits<double>::quiet_NaN();
}

/// With finite forces, and ready for the model's second derivatives.
Bonds surveyed_bonds(const Executor& exec, const Interactions& system) {
  Bonds bonds = find_bonds(exec, system, system.frame.positions);
  static_cast<void>(balance_of(exec, system, bonds));
  return bonds;
}

}  // namespace

Balance balance_of(const Executor& exec, const Interactions& system, const Bonds& bonds,
                   Array<double, 2> survey) {
  const Peaks peaks = with_kernels<EnergyKernels>(
      exec, system.dimension,
      [&](auto kernels, auto backend) { return kernels.peaks(backend, survey); });
  const Index row = fetch(exec, bonds.rows.data() + peaks.slot);
  if (!std::isfinite(peaks.force)) refuse_close_pair(exec, system, bonds, peaks.slot, row);
  const std::vector<double> sums = column_sums(exec, std::move(survey));
  Balance balance{
      .energy = sums[Surveyed::energy],
      .stress = {sums.begin() + Surveyed::virial, sums.end()},
      .max_force = peaks.force,
      .max_force_row = row,
      .neighbors = sums[Surveyed::pairs] / static_cast<double>(system.size),
      .pair_force =
          std::sqrt(sums[Surveyed::squared_forces] / std::max(sums[Surveyed::pairs], 1.0)),
      .overlap = 0.0,
      .stiffness = peaks.stiffness,
      .rounding = std::numeric_limits<double>::epsilon() * system.extent * peaks.stiffness};
  if (bonds.law.style == AnyLaw::Style::soft_spheres) {
    const auto [epsilon, alpha] = bonds.law.soft_spheres;
    const double pair_energy = 2.0 * balance.energy / std::max(sums[Surveyed::pairs], 1.0);
    balance.overlap = std::pow(alpha * pair_energy / epsilon, 1.0 / alpha);
  }
  for (double& component : balance.stress) component /= volume_or_nan(system);
  for (int a = 0; a < system.dimension; ++a)
    balance.pressure -= balance.stress[a] / system.dimension;
  return balance;
}

Energy energy(const Executor& exec, const particles::Frame& frame, const Potential& potential) {
  const Interactions system(exec, frame, potential, "energy");
  Bonds bonds = find_bonds(exec, system, frame.positions);
  Array<double, 2> forces(exec, {system.size, system.dimension});
  Array<double, 2> survey = system.model->survey(bonds, forces.data());
  Energy result =
      with_kernels<EnergyKernels>(exec, system.dimension, [&](auto kernels, auto backend) {
        return kernels.by_row(backend, bonds, survey, forces.data(),
                              static_cast<double>(system.size) / volume_or_nan(system));
      });
  Balance balance = balance_of(exec, system, bonds, std::move(survey));
  result.total = balance.energy;
  result.stress = std::move(balance.stress);
  result.pressure = balance.pressure;
  result.max_force_component = balance.max_force;
  return result;
}

sparse::Matrix hessian(const Executor& exec, const particles::Frame& frame,
                       const Potential& potential) {
  const Interactions system(exec, frame, potential, "hessian");
  return system.model->assembled_hessian(surveyed_bonds(exec, system));
}

Array<double, 3> hessian_product(const Executor& exec, const particles::Frame& frame,
                                 const Potential& potential, View<const double, 3> vectors) {
  const Interactions system(exec, frame, potential, "hessian_product");
  require(vectors.extent(1) == system.size && vectors.extent(2) == system.dimension,
          "hessian_product: each vector is ", vectors.extent(1), " × ", vectors.extent(2),
          ", but there are ", system.size, " particles in ", system.dimension, " dimensions");
  require_on_device(exec, vectors, "hessian_product", "the vectors");
  const Bonds bonds = surveyed_bonds(exec, system);
  const Index count = vectors.extent(0);
  Array<double, 3> result(exec, {count, system.size, system.dimension});
  with_kernels<EnergyKernels>(exec, system.dimension, [&](auto kernels, auto backend) {
    const Springs springs = system.model->hessian(bonds, kernels.all_held(backend, bonds).data());
    const PanelStore pair(exec, 2, springs.lines(), wide_panel);
    for (Index first = 0; first < count; first += wide_panel) {
      kernels.by_slot(backend, bonds, vectors, first, pair.part(0));
      apply(exec, springs, pair.part(0), pair.part(1));
      write_by_row(exec, bonds, pair.part(1), std::min<Index>(wide_panel, count - first),
                   result.data() + first * springs.lines());
    }
  });
  return result;
}

}  // namespace amorpha::glass
