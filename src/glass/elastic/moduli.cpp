#include "core/cpu_backend.hpp"
#include "glass/elastic/block_cg.hpp"
#include "glass/elastic/fields.hpp"
#include "glass/elastic/local_moduli_impl.hpp"

namespace amorpha::glass {

extern template struct LocalKernels<Cuda, 2>;
extern template struct LocalKernels<Cuda, 3>;

namespace {

template <class Entry>
VoigtMatrix voigt_matrix(std::size_t strains, Entry entry) {
  VoigtMatrix matrix(strains, std::vector<double>(strains));
  for (std::size_t a = 0; a < strains; ++a) {
    for (std::size_t b = 0; b < strains; ++b) matrix[a][b] = entry(a, b) + 0.0;  // Never −0.
  }
  return matrix;
}

/// (σₐₘ δᵦₙ + σₐₙ δᵦₘ + σᵦₘ δₐₙ + σᵦₙ δₐₘ)/2 − σₐᵦ δₘₙ
VoigtMatrix stress_term_of(std::size_t dimension, const std::vector<double>& stress) {
  Matrix<3> sigma{};
  for (std::size_t k = 0; k < stress.size(); ++k) {
    const auto [a, b] = voigt_axes(dimension, k);
    sigma[a][b] = sigma[b][a] = stress[k];
  }
  const Matrix<3> delta = identity<3>();
  return voigt_matrix(stress.size(), [&](std::size_t row, std::size_t column) {
    const auto [a, b] = voigt_axes(dimension, row);
    const auto [m, n] = voigt_axes(dimension, column);
    const double turned = sigma[a][m] * delta[b][n] + sigma[a][n] * delta[b][m] +
                          sigma[b][m] * delta[a][n] + sigma[b][n] * delta[a][m];
    return turned / 2.0 - sigma[a][b] * delta[m][n];
  });
}

const Strained& strained(Solid& solid) {
  if (solid.strained) return *solid.strained;
  const Executor& exec = solid.exec;
  const auto count = static_cast<Index>(strain_count(solid.dimension()));
  const PanelStore loads(exec, 1, solid.lines(), count < narrow_panel ? narrow_panel : wide_panel);
  const std::vector<double> sums = column_sums(
      exec, solid.system.model->affine_load(solid.bonds, solid.held.data(), loads.all()));
  Dense born(count, count);
  for (Index a = 0, k = 0; a < count; ++a) {
    for (Index b = a; b < count; ++b) born(a, b) = born(b, a) = sums[k++] / solid.system.volume;
  }
  // In a crystal the pairs' loads cancel, and what is left of them is rounding.
  const FreeMotions motions(solid);
  Displacements solved =
      solve_loads(solid, motions, loads.all(), count, 1e-3 * std::sqrt(sums.back()));
  Dense work = gram(exec, loads.all(), solved.store.all());
  return solid.strained.emplace(
      Strained{std::move(born), std::move(work), std::move(solved), motions.count()});
}

}  // namespace

Moduli moduli(const Executor& exec, const particles::Frame& frame, const Potential& potential,
              const ElasticOptions& options) {
  return HarmonicSolid(exec, frame, potential, options, "moduli").moduli();
}

Moduli HarmonicSolid::moduli() {
  const Solid& solid = *solid_;
  const Executor& exec = solid.exec;
  const int dimension = solid.dimension();
  const std::size_t strains = strain_count(dimension);
  const auto count = static_cast<Index>(strains);
  const Strained& solved = strained(*solid_);
  const Panels u = solved.displacements.store.all();

  Moduli result;
  result.volume = solid.system.volume;
  result.n_pairs = solid.pairs;
  result.n_rattlers = solid.system.size - solid.backbone;
  result.n_zero_modes = solved.rigid_motions + dimension * result.n_rattlers;
  result.max_force_component = solid.balance.max_force;
  result.energy = solid.balance.energy;
  result.stress = solid.balance.stress;
  result.pressure = solid.balance.pressure;

  result.born = voigt_matrix(strains, [&](Index a, Index b) { return solved.born(a, b); });
  result.nonaffine = voigt_matrix(strains, [&](Index a, Index b) {
    return -(solved.work(a, b) + solved.work(b, a)) / (2.0 * result.volume);
  });
  result.total = voigt_matrix(
      strains, [&](Index a, Index b) { return result.born[a][b] + result.nonaffine[a][b]; });
  result.stress_term = stress_term_of(dimension, result.stress);
  result.birch = voigt_matrix(
      strains, [&](Index a, Index b) { return result.total[a][b] + result.stress_term[a][b]; });
  const MeanModuli mean = average_orientations(
      dimension, [&](std::size_t a, std::size_t b) { return result.birch[a][b]; });
  result.bulk_modulus = mean.bulk;
  result.shear_modulus = mean.shear;
  result.shear_modulus_xy = mean.shear_xy;

  result.rattlers = rattlers_by_row(solid);
  result.nonaffine_displacements = Array<double, 3>(exec, {count, solid.system.size, dimension});
  write_by_row(exec, solid.bonds, u, count, result.nonaffine_displacements.data());
  const Dense squares = gram(exec, u, u);
  for (Index k = 0; k < count; ++k) {
    result.nonaffine_displacement_norms.push_back(std::sqrt(squares(k, k)));
  }
  result.effort = solved.displacements.effort;
  return result;
}

LocalModuli local_moduli(const Executor& exec, const particles::Frame& frame,
                         const Potential& potential, std::optional<double> radius,
                         const ElasticOptions& options) {
  return HarmonicSolid(exec, frame, potential, options, "local_moduli").local_moduli(radius);
}

LocalModuli HarmonicSolid::local_moduli(std::optional<double> radius) {
  const Solid& solid = *solid_;
  const Interactions& system = solid.system;
  const double density = static_cast<double>(system.size) / system.volume;
  const double reach = radius.value_or(3.0 * std::pow(density, -1.0 / system.dimension));
  require(reach >= 0.0 && std::isfinite(reach), system.operation, ": the radius is ", reach,
          ", but must be finite and not negative");
  std::optional<particles::CellList> list;
  if (reach > 0.0) {
    list = particles::build_cell_list(
        solid.exec, {.positions = system.frame.positions, .cell = system.frame.cell},
        {.cutoff = reach}, concat(system.operation, ": in coarse-graining, the frame"));
  }
  const Array<double, 2> parts = system.model->local_moduli(
      solid.bonds, solid.held.data(), strained(*solid_).displacements.store.all());
  return with_kernels<LocalKernels>(solid.exec, system.dimension, [&](auto kernels, auto backend) {
    LocalModuli result = kernels.by_row(backend, solid.bonds, parts, density);
    result.radius = reach;
    if (list) kernels.coarse_grain(backend, *list, result);
    return result;
  });
}

}  // namespace amorpha::glass
