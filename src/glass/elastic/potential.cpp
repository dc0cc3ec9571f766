#include <algorithm>
#include <amorpha/core/error.hpp>
#include <amorpha/glass/potential.hpp>
#include <amorpha/particles/neighbors.hpp>
#include <cmath>
#include <set>

namespace amorpha::glass {
namespace {

void require_between(double value, double low, double high, const std::string& name) {
  require(value > low && value <= high, name, " is ", value, ", but must be over ", low,
          " and at most ", high);
}

void require_scale(double value, const std::string& name) {
  require(value > 0.0, name, " is ", value, ", but must be positive");
  require_between(value, 1e-60, 1e60, name);
}

template <class Pair>
void check_pairs(const std::vector<Pair>& pairs) {
  require(!pairs.empty(), "the potential has no pairs");
  std::set<std::pair<std::int32_t, std::int32_t>> seen;
  std::set<std::int32_t> types;
  for (const Pair& pair : pairs) {
    require(seen.insert(std::minmax(pair.first, pair.second)).second, "types ", pair.first, " and ",
            pair.second, " are given twice");
    types.insert({pair.first, pair.second});
    try {
      validate_pair(pair);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(
          concat("for types ", pair.first, " and ", pair.second, ", ", error.what()));
    }
  }
  require(types.size() <= particles::max_cutoff_types, "the potential names ", types.size(),
          " types, but the limit is ", particles::max_cutoff_types);
}

void check_parameters(const LennardJones& potential) { check_pairs(potential.pairs); }

void check_parameters(const SoftSpheres& potential) {
  require_scale(potential.epsilon, "epsilon");
  require_between(potential.alpha, 1.0, 100.0, "alpha");
}

void check_parameters(const InversePower& potential) {
  require_scale(potential.epsilon, "epsilon");
  require_between(potential.exponent, 0.0, 100.0, "the exponent");
  require_between(potential.reduced_cutoff, 0.01, 100.0, "the reduced cutoff");
  require(potential.smoothing_order >= 0 && potential.smoothing_order <= max_smoothing_order,
          "the smoothing order is ", potential.smoothing_order, ", but must be 0 to ",
          max_smoothing_order);
  require(std::isfinite(potential.nonadditivity), "the nonadditivity is not finite");
}

void check_parameters(const Tabulated& potential) { check_pairs(potential.pairs); }

void check_table(const EmbeddedAtom::Table& table, std::size_t size, const std::string& name) {
  require(table.size() >= 5, name, " has ", table.size(), " values, but needs at least 5");
  require(table.size() == size, name, " has ", table.size(), " values, but the first like it has ",
          size);
  require(std::ranges::all_of(table, [](double value) { return std::isfinite(value); }), name,
          " is not finite");
}

void check_parameters(const EmbeddedAtom& potential) {
  const std::vector<EmbeddedAtom::Element>& elements = potential.elements;
  const std::size_t types = potential.element_of_type.size();
  require(types >= 1 && types <= particles::max_cutoff_types, "the potential has ", types,
          " types, but must have 1 to ", particles::max_cutoff_types);
  require(std::ranges::max(potential.element_of_type) < elements.size(),
          "a type names an element that the potential does not have");
  require_scale(potential.density_step, "the step of the density");
  require_scale(potential.distance_step, "the step of the distance");
  require_scale(potential.cutoff, "the cutoff");
  require_scale(potential.straight_from.value_or(1.0), "the density from which F is straight");
  for (std::size_t k = 0; k < elements.size(); ++k) {
    const auto& [name, mass, embedding, densities, pair_energies] = elements[k];
    require_scale(mass, "the mass of " + name);
    check_table(embedding, elements[0].embedding.size(), "the embedding energy of " + name);
    require(densities.size() == 1 || densities.size() == elements.size(), name, " has ",
            densities.size(), " densities, but needs one, or one for each element");
    require(pair_energies.size() == k + 1, name, " has ", pair_energies.size(),
            " pair energies, but needs one for each element up to itself");
    const std::size_t distances = elements[0].densities[0].size();
    for (const auto& table : densities) check_table(table, distances, "a density of " + name);
    for (const auto& table : pair_energies)
      check_table(table, distances, "a pair energy of " + name);
  }
}

}  // namespace

// In u = (x/cutoff)², the polynomial is minus the Taylor series of u^(−n/2) about 1.
std::vector<double> InversePower::coefficients() const {
  std::vector<double> result;
  for (int k = 0; k <= smoothing_order; ++k) {
    double product = k % 2 == 0 ? -1.0 : 1.0;
    for (int m = 0; m <= smoothing_order; ++m) {
      if (m != k) product *= (exponent / 2.0 + m) / std::abs(m - k);
    }
    result.push_back(product / std::pow(reduced_cutoff, exponent + 2.0 * k));
  }
  return result;
}

void validate_pair(const LennardJones::Pair& pair) {
  if (pair.epsilon != 0.0) require_scale(pair.epsilon, "epsilon");
  require_scale(pair.sigma, "sigma");
  require_scale(pair.cutoff, "the cutoff");
}

void validate_pair(const Tabulated::Pair& pair) {
  const std::size_t rows = pair.r.size();
  require(rows >= 4, "the table has ", rows, " rows, but needs at least 4");
  require(pair.energy.size() == rows && pair.force.size() == rows, "the table has ", rows,
          " distances, but ", pair.energy.size(), " energies and ", pair.force.size(), " forces");
  for (std::size_t k = 0; k < rows; ++k) {
    require(std::isfinite(pair.r[k] + pair.energy[k] + pair.force[k]), "row ", k + 1,
            " of the table is not finite");
    require(pair.r[k] > (k == 0 ? 0.0 : pair.r[k - 1]), "row ", k + 1,
            " of the table has r = ", pair.r[k], ", but distances must be positive and rise");
  }
  if (pair.cutoff != 0.0) {
    require_between(pair.cutoff, pair.r.front(), pair.r.back(), "the cutoff");
  }
  require(!pair.force_slopes || std::isfinite((*pair.force_slopes)[0] + (*pair.force_slopes)[1]),
          "the force's slopes are not finite");
}

void validate(const Potential& potential) {
  std::visit([](const auto& style) { check_parameters(style); }, potential);
}

bool uses_diameters(const Potential& potential) {
  return std::holds_alternative<SoftSpheres>(potential) ||
         std::holds_alternative<InversePower>(potential);
}

}  // namespace amorpha::glass
