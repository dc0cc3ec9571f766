#include "glass/elastic/pair_law.hpp"

#include <algorithm>

#include "glass/elastic/spline.hpp"
#include "glass/elastic/table.hpp"
#include "particles/reach.hpp"

namespace amorpha::glass {
namespace {

/// Sets the search, and puts each pair's record where the cell list's kinds will find it.
template <class Pair, class Record>
ByKinds<Record> arrange_by_kinds(const Executor& exec, const std::vector<Pair>& pairs,
                                 const std::vector<Record>& records, bool has_types, PairLaw& law,
                                 Array<Record, 1>& storage) {
  law.shortest = std::ranges::min(records, {}, &Record::cutoff).cutoff;
  if (!has_types) {
    require(pairs.size() == 1, "the potential has parameters for ", pairs.size(),
            " pairs of types, but the particles have no types");
    law.search.cutoff = law.shortest;
    storage = uploaded(exec, records);
    return {storage.data(), 1};
  }
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    law.search.pair_cutoffs.push_back({pairs[k].first, pairs[k].second, records[k].cutoff});
  }
  const std::vector<std::int32_t> named = particles::named_types(law.search);
  std::vector<Record> table(named.size() * named.size());
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    const Index a = std::ranges::find(named, pairs[k].first) - named.begin();
    const Index b = std::ranges::find(named, pairs[k].second) - named.begin();
    table[a * std::ssize(named) + b] = table[b * std::ssize(named) + a] = records[k];
  }
  storage = uploaded(exec, table);
  return {storage.data(), static_cast<int>(named.size())};
}

struct LawMaker {
  const Executor& exec;
  bool has_types;
  Range<double> diameters;
  PairLaw& made;

  void operator()(const LennardJones& potential) const {
    using Truncation = LennardJones::Truncation;
    std::vector<LennardJonesLaw::Record> records;
    for (const LennardJones::Pair& pair : potential.pairs) {
      LennardJonesLaw::Record record{pair.cutoff, 4.0 * pair.epsilon, pair.sigma * pair.sigma, 0.0,
                                     0.0};
      const PairTerms plain = LennardJonesLaw::evaluate(record, pair.cutoff * pair.cutoff);
      if (potential.truncation != Truncation::plain) record.energy_at_cutoff = plain.energy;
      if (potential.truncation == Truncation::shifted_force)
        record.slope_at_cutoff = plain.tension * pair.cutoff;
      records.push_back(record);
    }
    made.force_may_jump = potential.truncation != Truncation::shifted_force;
    made.law.lennard_jones = {
        arrange_by_kinds(exec, potential.pairs, records, has_types, made, made.parameters)};
  }

  void operator()(const SoftSpheres& potential) const {
    made.law.soft_spheres = {potential.epsilon, potential.alpha};
    search_by_diameter(1.0, 1.0);
  }

  void operator()(const InversePower& potential) const {
    const double farthest = 1.0 - potential.nonadditivity * (diameters.high - diameters.low);
    require(farthest > 0.0, "with diameters from ", diameters.low, " to ", diameters.high,
            ", a nonadditivity of ", potential.nonadditivity, " leaves some pairs no size");
    InversePowerLaw law{potential.epsilon,         potential.exponent,
                        potential.reduced_cutoff,  potential.nonadditivity,
                        potential.smoothing_order, {}};
    std::ranges::copy(potential.coefficients(), law.coefficients.begin());
    made.law.inverse_power = law;
    made.force_may_jump = potential.smoothing_order == 0;
    search_by_diameter(potential.reduced_cutoff * std::min(farthest, 1.0),
                       potential.reduced_cutoff * std::max(farthest, 1.0));
  }

  void operator()(const Tabulated& potential) const {
    std::vector<TableLaw::Record> records;
    std::vector<double> knots;
    std::vector<TableLaw::Piece> pieces;
    for (const Tabulated::Pair& given : potential.pairs) {
      const Tabulated::Pair pair = without_zero_tail(given);
      records.push_back(
          {pair.cutoff, std::ssize(knots), std::ssize(knots) + std::ssize(pair.r) - 1});
      knots.insert(knots.end(), pair.r.begin(), pair.r.end());
      const auto energy = spline(pair.r, pair.energy, {-pair.force.front(), -pair.force.back()});
      const auto force = spline(pair.r, pair.force, pair.force_slopes.value());
      for (std::size_t k = 0; k < force.size(); ++k) pieces.push_back({energy[k], force[k]});
      pieces.emplace_back();
    }
    made.knots = uploaded(exec, knots);
    made.pieces = uploaded(exec, pieces);
    made.law.table = {
        arrange_by_kinds(exec, potential.pairs, records, has_types, made, made.tables),
        made.knots.data(), made.pieces.data()};
    made.force_may_jump = true;
  }

  void operator()(const EmbeddedAtom& potential) const {
    const auto types = static_cast<std::int32_t>(potential.element_of_type.size());
    require(has_types || types == 1, "the potential has ", types,
            " types, but the particles have none");
    made.law.embedded = make_embedded_law(exec, potential, made.embedded);
    made.shortest = potential.cutoff;
    made.force_may_jump = true;
    if (!has_types) made.search.cutoff = potential.cutoff;
    std::vector<double> masses;
    for (std::int32_t a = 1; a <= types; ++a) {
      masses.push_back(potential.elements[potential.element_of_type[a - 1]].mass);
      for (std::int32_t b = a; has_types && b <= types; ++b)
        made.search.pair_cutoffs.push_back({a, b, potential.cutoff});
    }
    made.masses = uploaded(exec, masses);
  }

  /// Cutoffs lie between these multiples of a pair's mean diameter.
  void search_by_diameter(double least, double most) const {
    made.search = {.cutoff = most, .diameter_rule = particles::DiameterRule::scale};
    made.shortest = least * diameters.low;
    made.diameters = diameters;
  }
};

}  // namespace

PairLaw make_law(const Executor& exec, const Potential& potential, bool has_types,
                 Range<double> diameters) {
  PairLaw law;
  law.law.style = static_cast<AnyLaw::Style>(potential.index());
  std::visit(LawMaker{exec, has_types, diameters, law}, potential);
  return law;
}

}  // namespace amorpha::glass
