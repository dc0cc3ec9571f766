#pragma once

// The sums over pairs behind EnergyModel, which describes each.

#include "glass/elastic/sum_over_pairs.hpp"

namespace amorpha::glass {

template <class Backend, std::size_t D>
struct PairKernels {
  static void find_forces(Backend backend, const Bonds& bonds, double* forces);
  static Array<double, 2> survey(Backend backend, const Bonds& bonds, double* forces);
  static Springs springs(Backend backend, const Bonds& bonds, const std::int32_t* held);
  static Array<double, 2> affine_load(Backend backend, const Bonds& bonds, const std::int32_t* held,
                                      Panels loads);
  static Array<double, 2> local_moduli(Backend backend, const Bonds& bonds,
                                       const std::int32_t* held, Panels displacements);
};

/// Walks pairs, whose terms are 0 unless both ends are held.
template <std::size_t D>
struct HeldPairs {
  BondWalker<D> all;
  const std::int32_t* held;

  /// Calls `visit(j, bond, terms)`.
  template <class Visit>
  AMORPHA_HD void for_each(Index slot, Visit&& visit) const {
    all.for_each_pair(slot, [&](int j, const Vector<D>& bond, const PairTerms& pair) {
      visit(j, bond, held[slot] != 0 && held[j] != 0 ? pair : PairTerms{});
    });
  }

  /// Calls `visit(k, j, bond, terms, scale)` for bond k of Springs, whose w is |scale| times the
  /// bond; the scale has the sign of the block. Gives the slot's split.
  template <class Visit>
  AMORPHA_HD Index for_each_spring(Index slot, Visit&& visit) const {
    // Without any stiffness, w would lose the bond's direction, which Springs::couplings need.
    constexpr double least_scale = 1e-70;
    Index front = all.offsets[slot];
    Index back = all.offsets[slot + 1];
    for_each(slot, [&](int j, const Vector<D>& bond, PairTerms pair) {
      if (j == slot) pair = {};  // An image of a particle moves with it.
      const double along = axial_stiffness(bond, pair);
      const bool is_coupled = pair.gained != 0.0 || pair.given != 0.0;
      const double scale = std::fmax(std::sqrt(std::abs(along)), is_coupled ? least_scale : 0.0);
      visit(along >= 0.0 ? front++ : --back, j, bond, pair, along >= 0.0 ? scale : -scale);
    });
    return front;
  }
};

/// By strain: how much further j moves than i.
template <std::size_t D>
AMORPHA_HD std::array<Vector<D>, strain_count(D)> relative_moves(const Panels& u, Index i,
                                                                 Index j) {
  std::array<Vector<D>, strain_count(D)> moves{};
  for (std::size_t a = 0; a < D; ++a) {
    const double* from = u.at(0, i * Index{D} + static_cast<Index>(a));
    const double* to = u.at(0, j * Index{D} + static_cast<Index>(a));
    for (std::size_t k = 0; k < moves.size(); ++k) moves[k][a] = to[k] - from[k];
  }
  return moves;
}

/// A slot's rows in the results of EnergyModel.
template <std::size_t D>
using SurveyRow = Vector<Surveyed::virial + strain_count(D)>;
template <std::size_t D>
using BornRow = Vector<strain_count(strain_count(D)) + 1>;
using LocalRow = Vector<Local::count>;

/// From the entries of two tensors: the slope of the virial, and −uᵀ H u.
template <std::size_t D, class Slope, class Nonaffine>
AMORPHA_HD LocalRow local_row(const Slope& slope, const Nonaffine& nonaffine) {
  const MeanModuli whole = average_orientations(D, slope);
  const MeanModuli part = average_orientations(D, nonaffine);
  return {whole.bulk, whole.shear, whole.shear_xy, part.shear, part.shear_xy};
}

/// A summand for sum_over_pairs().
template <std::size_t D, class Law>
struct PairForces {
  using Sum = Vector<D>;
  using Prepared = double;  ///< The tension.

  Law law;
  Traits traits;
  Vector<D>* forces;

  [[nodiscard]] AMORPHA_HD double cutoff(int i, int j) const { return law.cutoff(traits, i, j); }
  AMORPHA_HD void clear(Index /*k*/) const {}
  [[nodiscard]] AMORPHA_HD double prepare(int i, int j, double r_squared) const {
    return law.terms(traits, i, j, r_squared).tension;
  }
  AMORPHA_HD void add(Sum& sum, Index /*k*/, const Vector<D>& bond, double tension) const {
    sum = sum + tension * bond;
  }
  AMORPHA_HD void finish(Index slot, const Sum& sum) const { forces[slot] = sum; }
};

template <class Backend, std::size_t D>
void PairKernels<Backend, D>::find_forces(Backend backend, const Bonds& bonds, double* forces) {
  const AnyLaw& any = bonds.law;
  auto* net = reinterpret_cast<Vector<D>*>(forces);
  const auto sum_if = [&]<class Law>(AnyLaw::Style style, const Law& law) {
    if (any.style != style) return;
    sum_over_pairs(backend, bonds.slots(), BondWalker<D>(bonds),
                   PairForces<D, Law>{law, any.traits, net});
  };
  sum_if(AnyLaw::Style::lennard_jones, any.lennard_jones);
  sum_if(AnyLaw::Style::soft_spheres, any.soft_spheres);
  sum_if(AnyLaw::Style::inverse_power, any.inverse_power);
  sum_if(AnyLaw::Style::table, any.table);
}

template <class Backend, std::size_t D>
Array<double, 2> PairKernels<Backend, D>::survey(Backend backend, const Bonds& bonds,
                                                 double* forces) {
  Array<double, 2> result(backend.exec, {bonds.slots(), std::tuple_size_v<SurveyRow<D>>});
  auto* terms = reinterpret_cast<SurveyRow<D>*>(result.data());
  const BondWalker<D> walker(bonds);
  const auto sum_one = [=] AMORPHA_HD(Index slot) {
    SurveyRow<D> row{};
    Vector<D> net{};
    walker.for_each_pair(slot, [&](int, const Vector<D>& bond, const PairTerms& pair) {
      const Vector<D> pull = pair.tension * bond;
      net = net + pull;
      row[Surveyed::energy] += 0.5 * pair.energy;
      row[Surveyed::pairs] += 1.0;
      row[Surveyed::squared_forces] += dot(pull, pull);
      row[Surveyed::stiffness] += std::abs(pair.stiffness) + std::abs(pair.tension);
      const auto q = voigt_square(bond);
      for (std::size_t k = 0; k < q.size(); ++k)
        row[Surveyed::virial + k] += 0.5 * pair.tension * q[k];
    });
    reinterpret_cast<Vector<D>*>(forces)[slot] = net;
    double& largest = row[Surveyed::force];
    for (const double part : net) largest = std::fmax(largest, std::abs(part));
    if (!std::isfinite(row[Surveyed::squared_forces] + row[Surveyed::stiffness]))
      largest = std::numeric_limits<double>::infinity();
    terms[slot] = row;
  };
  for_each(backend, bonds.slots(), sum_one, slot_chunk);
  return result;
}

template <class Backend, std::size_t D>
Springs PairKernels<Backend, D>::springs(Backend backend, const Bonds& bonds,
                                         const std::int32_t* held) {
  Springs result(backend.exec, D, to_device(backend.exec, bonds.offsets.view()),
                 bonds.neighbors.size());
  Index* splits = result.splits.data();
  std::int32_t* neighbors = result.neighbors.data();
  auto* records = reinterpret_cast<Vector<D + 1>*>(result.records.data());
  const HeldPairs<D> pairs{BondWalker<D>(bonds), held};
  const auto fill_row = [=] AMORPHA_HD(Index slot) {
    splits[slot] = pairs.for_each_spring(
        slot, [&](Index k, int j, const Vector<D>& bond, const PairTerms& pair, double scale) {
          for (std::size_t a = 0; a < D; ++a) records[k][a] = std::abs(scale) * bond[a];
          records[k][D] = pair.tension;
          neighbors[k] = j;
        });
  };
  for_each(backend, bonds.slots(), fill_row, slot_chunk);
  return result;
}

template <class Backend, std::size_t D>
Array<double, 2> PairKernels<Backend, D>::affine_load(Backend backend, const Bonds& bonds,
                                                      const std::int32_t* held, Panels loads) {
  Array<double, 2> result(backend.exec, {bonds.slots(), std::tuple_size_v<BornRow<D>>});
  auto* terms = reinterpret_cast<BornRow<D>*>(result.data());
  const HeldPairs<D> pairs{BondWalker<D>(bonds), held};
  const auto sum_one = [=] AMORPHA_HD(Index slot) {
    constexpr std::size_t strains = strain_count(D);
    BornRow<D> row{};
    std::array<Vector<strains>, D> load{};
    pairs.for_each(slot, [&](int, const Vector<D>& bond, const PairTerms& pair) {
      const Vector<strains> q = voigt_square(bond);
      const Vector<strains> pull = axial_stiffness(bond, pair) * q;
      for (std::size_t a = 0, k = 0; a < strains; ++a) {
        for (std::size_t b = a; b < strains; ++b) row[k++] += 0.5 * pull[a] * q[b];
      }
      for (std::size_t a = 0; a < D; ++a) load[a] = load[a] + bond[a] * pull;
      row.back() += dot(pull, pull) * dot(bond, bond);
    });
    for (std::size_t a = 0; a < D; ++a) {
      for (std::size_t k = 0; k < strains; ++k) loads.at(0, slot * D + a)[k] = load[a][k];
    }
    terms[slot] = row;
  };
  for_each(backend, bonds.slots(), sum_one, slot_chunk);
  return result;
}

// A strain ε changes a bond by δR = ε R + Δu, and its part of V σ, t R Rᵀ/2, with it. The volume
// grows by tr ε.
template <class Backend, std::size_t D>
Array<double, 2> PairKernels<Backend, D>::local_moduli(Backend backend, const Bonds& bonds,
                                                       const std::int32_t* held,
                                                       Panels displacements) {
  Array<double, 2> result(backend.exec, {bonds.slots(), Local::count});
  auto* terms = reinterpret_cast<LocalRow*>(result.data());
  const HeldPairs<D> pairs{BondWalker<D>(bonds), held};
  const auto sum_one = [=] AMORPHA_HD(Index slot) {
    LocalRow row{};
    pairs.for_each(slot, [&](int j, const Vector<D>& bond, const PairTerms& pair) {
      const auto moves = relative_moves<D>(displacements, slot, j);
      const auto q = voigt_square(bond);
      const double along = axial_stiffness(bond, pair);
      const auto slope = [&](std::size_t stress, std::size_t strain) {
        const auto [a, b] = voigt_axes(D, stress);
        const auto [m, n] = voigt_axes(D, strain);
        Vector<D> change = moves[strain];
        change[m] += 0.5 * bond[n];
        change[n] += 0.5 * bond[m];
        const double turned = change[a] * bond[b] + bond[a] * change[b];
        return along * dot(bond, change) * q[stress] +
               pair.tension * (turned - (m == n ? q[stress] : 0.0));
      };
      const auto nonaffine = [&](std::size_t a, std::size_t b) {
        return -along * dot(bond, moves[a]) * dot(bond, moves[b]) -
               pair.tension * dot(moves[a], moves[b]);
      };
      row = row + 0.5 * local_row<D>(slope, nonaffine);
    });
    terms[slot] = row;
  };
  for_each(backend, bonds.slots(), sum_one, slot_chunk);
  return result;
}

}  // namespace amorpha::glass
