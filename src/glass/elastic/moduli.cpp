#include "glass/elastic/block_cg.hpp"
#include "glass/elastic/dimensions.hpp"
#include "glass/elastic/fields.hpp"
#include "glass/elastic/free_motions.hpp"

namespace amorpha::glass {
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

/// An isotropic tensor has Cₐₐᵦᵦ = d² K and Cₐᵦₐᵦ = d K + (d − 1)(d + 2) G, summed over a and b.
void average_orientations(std::size_t dimension, Moduli& result) {
  double normal = 0.0;
  double diagonal = 0.0;
  for (std::size_t a = 0; a < result.birch.size(); ++a) {
    diagonal += (a < dimension ? 1.0 : 2.0) * result.birch[a][a];
    for (std::size_t b = 0; a < dimension && b < dimension; ++b) normal += result.birch[a][b];
  }
  const auto d = static_cast<double>(dimension);
  result.bulk_modulus = normal / (d * d);
  result.shear_modulus = (diagonal - normal / d) / ((d - 1.0) * (d + 2.0));
  result.shear_modulus_xy = result.birch.back().back();
}

}  // namespace

Moduli moduli(const Executor& exec, const particles::Frame& frame, const Potential& potential,
              const ElasticOptions& options) {
  Solid solid(exec, frame, potential, options, "moduli");
  const int dimension = solid.dimension();
  const std::size_t strains = strain_count(dimension);
  const auto count = static_cast<Index>(strains);
  const PanelStore loads(exec, 1, solid.lines(), count < narrow_panel ? narrow_panel : wide_panel);
  const AffineResponse affine = affine_response(solid, loads.all());
  const FreeMotions motions(solid);
  solid.stiffen();
  // In a crystal the loads cancel, and what is left of them is rounding.
  const Displacements solved =
      solve_loads(solid, motions, loads.all(), count, 1e-3 * affine.load_scale);
  const Panels u = solved.store.all();

  Moduli result;
  result.volume = solid.system.volume;
  result.n_pairs = solid.pairs;
  result.n_rattlers = solid.system.size - solid.backbone;
  result.n_zero_modes = motions.count() + dimension * result.n_rattlers;
  result.max_force_component = solid.balance.max_force;
  result.energy = solid.balance.energy;
  result.stress = solid.balance.stress;
  for (int a = 0; a < dimension; ++a) result.pressure -= result.stress[a] / dimension;

  const Dense work = gram(exec, loads.all(), u);
  result.born = voigt_matrix(strains, [&](Index a, Index b) { return affine.born(a, b); });
  result.nonaffine = voigt_matrix(strains, [&](Index a, Index b) {
    return -(work(a, b) + work(b, a)) / (2.0 * result.volume);
  });
  result.total = voigt_matrix(
      strains, [&](Index a, Index b) { return result.born[a][b] + result.nonaffine[a][b]; });
  result.stress_term = stress_term_of(dimension, result.stress);
  result.birch = voigt_matrix(
      strains, [&](Index a, Index b) { return result.total[a][b] + result.stress_term[a][b]; });
  average_orientations(dimension, result);

  result.rattlers = rattlers_by_row(solid);
  result.nonaffine_displacements = Array<double, 3>(exec, {count, solid.system.size, dimension});
  write_by_row(solid, u, count, result.nonaffine_displacements.data());
  const Dense squares = gram(exec, u, u);
  for (Index k = 0; k < count; ++k) {
    result.nonaffine_displacement_norms.push_back(std::sqrt(squares(k, k)));
  }
  result.effort = solved.effort;
  return result;
}

}  // namespace amorpha::glass
