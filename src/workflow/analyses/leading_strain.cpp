#include "workflow/analyses/leading_strain.hpp"

#include <cmath>

namespace amorpha::workflow {

LeadingStrain leading_strain(particles::Cell from, const particles::Cell& to) {
  from.dimension = to.dimension;
  const particles::CellMatrix f = particles::cell_deformation(from, to);
  const auto dimension = static_cast<std::size_t>(to.dimension);
  LeadingStrain leading;
  for (std::size_t a = 0; a < dimension; ++a) {
    for (std::size_t b = 0; b < dimension; ++b) {
      const double strain = f[a][b] - (a == b ? 1.0 : 0.0);
      if (to.periodic[a] && std::abs(strain) > std::abs(leading.value)) leading = {strain, a, b};
    }
  }
  leading.is_isotropic = leading.row == leading.column;
  for (std::size_t a = 0; a < dimension; ++a) {
    leading.is_isotropic &=
        std::abs(f[a][a] - 1.0 - leading.value) <= 0.01 * std::abs(leading.value);
  }
  return leading;
}

}  // namespace amorpha::workflow
