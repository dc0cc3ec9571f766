#pragma once

// What embedding adds to the sums over pairs. If bonds change by δR, an atom's density changes by
// δρᵢ = Σⱼ gained R · δR, and a pair's tension by gained F″ᵢ δρᵢ + given F″ⱼ δρⱼ. That reaches
// twice the cutoff, so each kernel makes two passes over the pairs.

#include <amorpha/sparse/assembly.hpp>

#include "glass/elastic/pair_model_impl.hpp"

namespace amorpha::glass {

template <class Backend, std::size_t D>
struct EmbeddedKernels {
  /// All of the forces. It also sets the bonds' embeddings.
  static void find_forces(Backend backend, Bonds& bonds, double* forces);
  static void add_energies(Backend backend, const Bonds& bonds, Array<double, 2>& survey);
  /// A row ∇ρᵢ for each slot, or F″ᵢ ∇ρᵢ. Its columns go by the frame's rows.
  static sparse::Matrix gradients(Backend backend, const Bonds& bonds, bool times_curvature);
  static void couple(Backend backend, const Bonds& bonds, const std::int32_t* held,
                     Springs& springs);
  static void add_affine_load(Backend backend, const Bonds& bonds, const std::int32_t* held,
                              Panels loads, Array<double, 2>& born);
  static void add_local_moduli(Backend backend, const Bonds& bonds, const std::int32_t* held,
                               Panels displacements, Array<double, 2>& moduli);
};

/// A summand for sum_over_pairs(): the densities, and the forces but for the neighbours' F′.
template <std::size_t D>
struct EmbeddedForces {
  struct Sum {
    double density;
    Vector<D> pull;
    Vector<D> gradient;
  };
  using Prepared = EmbeddedLaw::Spot;

  EmbeddedLaw law;
  Traits traits;
  Embedding* embeddings;
  double* given;
  Vector<D>* forces;

  [[nodiscard]] AMORPHA_HD double cutoff(int /*i*/, int /*j*/) const { return law.range; }
  AMORPHA_HD void clear(Index k) const { given[k] = 0.0; }
  [[nodiscard]] AMORPHA_HD Prepared prepare(int i, int j, double r_squared) const {
    const Prepared spot = law.locate(traits, i, j, r_squared);
    prefetch(spot.piece);
    prefetch(&spot.piece->densities[1].c[3]);
    return spot;
  }
  AMORPHA_HD void add(Sum& sum, Index k, const Vector<D>& bond, const Prepared& spot) const {
    const PairTerms pair = law.bare_terms(spot);
    sum.density += spot.piece->densities[spot.side].value(spot.u);
    for (std::size_t a = 0; a < D; ++a) {
      sum.pull[a] = std::fma(pair.tension, bond[a], sum.pull[a]);
      sum.gradient[a] = std::fma(pair.gained, bond[a], sum.gradient[a]);
    }
    given[k] = pair.given;
  }
  AMORPHA_HD void finish(Index slot, const Sum& sum) const {
    embeddings[slot] = law.embed(traits, static_cast<int>(slot), sum.density);
    forces[slot] = sum.pull + embeddings[slot].slope * sum.gradient;
  }
};

template <class Backend, std::size_t D>
void EmbeddedKernels<Backend, D>::find_forces(Backend backend, Bonds& bonds, double* forces) {
  if (bonds.embeddings.empty()) bonds.embeddings = {backend.exec, {bonds.slots()}};
  if (bonds.given.empty()) bonds.given = {backend.exec, bonds.neighbors.shape()};
  Embedding* embeddings = bonds.embeddings.data();
  bonds.law.traits.embeddings = embeddings;
  double* given = bonds.given.data();
  auto* net = reinterpret_cast<Vector<D>*>(forces);
  const BondWalker<D> walker(bonds);
  sum_over_pairs(backend, bonds.slots(), walker,
                 EmbeddedForces<D>{bonds.law.embedded, bonds.law.traits, embeddings, given, net});
  const auto pull_one = [=] AMORPHA_HD(Index slot) {
    Vector<D> force = net[slot];
    Index k = walker.offsets[slot];
    walker.for_each_bond(slot, [&](int j, const Vector<D>& bond) {
      const double tension = embeddings[j].slope * given[k++];
      for (std::size_t a = 0; a < D; ++a) force[a] = std::fma(tension, bond[a], force[a]);
    });
    net[slot] = force;
  };
  for_each(backend, bonds.slots(), pull_one, slot_chunk);
}

template <class Backend, std::size_t D>
void EmbeddedKernels<Backend, D>::add_energies(Backend backend, const Bonds& bonds,
                                               Array<double, 2>& survey) {
  auto* terms = reinterpret_cast<SurveyRow<D>*>(survey.data());
  const Embedding* embeddings = bonds.embeddings.data();
  for_each(backend, bonds.slots(), [=] AMORPHA_HD(Index slot) {
    terms[slot][Surveyed::energy] += embeddings[slot].energy;
  });
}

template <class Backend, std::size_t D>
sparse::Matrix EmbeddedKernels<Backend, D>::gradients(Backend backend, const Bonds& bonds,
                                                      bool times_curvature) {
  const Index n = bonds.slots();
  Array<Index, 1> row_starts(backend.exec, {n + 1});
  Array<Index, 1> listed(backend.exec, {(bonds.neighbors.size() + n) * Index{D}});
  Array<double, 1> entries(backend.exec, listed.shape());
  Index* offsets = row_starts.data();
  Index* columns = listed.data();
  double* values = entries.data();
  const std::int32_t* rows = bonds.rows.data();
  const BondWalker<D> walker(bonds);
  const auto fill_row = [=] AMORPHA_HD(Index slot) {
    const double factor = times_curvature ? walker.law.traits.embeddings[slot].curvature : 1.0;
    Index k = (walker.offsets[slot] + slot) * Index{D};
    const auto append = [&](Index other, const Vector<D>& gradient) {
      for (std::size_t a = 0; a < D; ++a, ++k) {
        columns[k] = rows[other] * Index{D} + static_cast<Index>(a);
        values[k] = factor * gradient[a];
      }
    };
    Vector<D> own{};
    walker.for_each_pair(slot, [&](int j, const Vector<D>& bond, const PairTerms& pair) {
      append(j, pair.gained * bond);
      own = own - pair.gained * bond;
    });
    append(slot, own);
    offsets[slot + 1] = k;
    if (slot == 0) offsets[0] = 0;
  };
  for_each(backend, n, fill_row, slot_chunk);
  return sparse::from_csr(backend.exec, row_starts.view(), listed.view(), entries.view(),
                          {n, n * Index{D}})
      .matrix;
}

template <class Backend, std::size_t D>
void EmbeddedKernels<Backend, D>::couple(Backend backend, const Bonds& bonds,
                                         const std::int32_t* held, Springs& springs) {
  springs.couplings = {backend.exec, {springs.records.extent(0), 2}};
  springs.curvatures = {backend.exec, {bonds.slots()}};
  auto* couplings = reinterpret_cast<Vector<2>*>(springs.couplings.data());
  double* curvatures = springs.curvatures.data();
  const HeldPairs<D> pairs{BondWalker<D>(bonds), held};
  const auto fill_row = [=] AMORPHA_HD(Index slot) {
    curvatures[slot] = pairs.all.law.traits.embeddings[slot].curvature;
    pairs.for_each_spring(
        slot, [&](Index k, int, const Vector<D>&, const PairTerms& pair, double scale) {
          couplings[k] =
              scale == 0.0 ? Vector<2>{} : Vector<2>{pair.gained / scale, pair.given / scale};
        });
  };
  for_each(backend, bonds.slots(), fill_row, slot_chunk);
}

template <class Backend, std::size_t D>
void EmbeddedKernels<Backend, D>::add_affine_load(Backend backend, const Bonds& bonds,
                                                  const std::int32_t* held, Panels loads,
                                                  Array<double, 2>& born) {
  using ByStrain = Vector<strain_count(D)>;
  Array<ByStrain, 1> store(backend.exec, {bonds.slots()});
  ByStrain* changes = store.data();  // Of F′.
  auto* terms = reinterpret_cast<BornRow<D>*>(born.data());
  const HeldPairs<D> pairs{BondWalker<D>(bonds), held};
  const auto strain_one = [=] AMORPHA_HD(Index slot) {
    ByStrain gain{};
    pairs.for_each(slot, [&](int, const Vector<D>& bond, const PairTerms& pair) {
      gain = gain + pair.gained * voigt_square(bond);
    });
    changes[slot] = pairs.all.law.traits.embeddings[slot].curvature * gain;
    for (std::size_t a = 0, k = 0; a < gain.size(); ++a) {
      for (std::size_t b = a; b < gain.size(); ++b) terms[slot][k++] += changes[slot][a] * gain[b];
    }
  };
  for_each(backend, bonds.slots(), strain_one, slot_chunk);
  const auto load_one = [=] AMORPHA_HD(Index slot) {
    std::array<ByStrain, D> load{};
    pairs.for_each(slot, [&](int j, const Vector<D>& bond, const PairTerms& pair) {
      const ByStrain pull = pair.gained * changes[slot] + pair.given * changes[j];
      for (std::size_t a = 0; a < D; ++a) load[a] = load[a] + bond[a] * pull;
    });
    for (std::size_t a = 0; a < D; ++a) {
      for (std::size_t k = 0; k < load[a].size(); ++k) loads.at(0, slot * D + a)[k] += load[a][k];
    }
  };
  for_each(backend, bonds.slots(), load_one, slot_chunk);
}

template <class Backend, std::size_t D>
void EmbeddedKernels<Backend, D>::add_local_moduli(Backend backend, const Bonds& bonds,
                                                   const std::int32_t* held, Panels displacements,
                                                   Array<double, 2>& moduli) {
  using ByStrain = Vector<strain_count(D)>;
  Array<ByStrain, 1> store(backend.exec, {bonds.slots()});
  ByStrain* changes = store.data();  // Of F′.
  auto* terms = reinterpret_cast<LocalRow*>(moduli.data());
  const HeldPairs<D> pairs{BondWalker<D>(bonds), held};
  const auto strain_one = [=] AMORPHA_HD(Index slot) {
    ByStrain affine{};
    ByStrain nonaffine{};
    pairs.for_each(slot, [&](int j, const Vector<D>& bond, const PairTerms& pair) {
      affine = affine + pair.gained * voigt_square(bond);
      const auto moves = relative_moves<D>(displacements, slot, j);
      for (std::size_t k = 0; k < moves.size(); ++k)
        nonaffine[k] += pair.gained * dot(bond, moves[k]);
    });
    const double curvature = pairs.all.law.traits.embeddings[slot].curvature;
    changes[slot] = curvature * (affine + nonaffine);
    const auto none = [](std::size_t, std::size_t) { return 0.0; };
    const auto stored = [&](std::size_t a, std::size_t b) {
      return -curvature * nonaffine[a] * nonaffine[b];
    };
    terms[slot] = terms[slot] + local_row<D>(none, stored);
  };
  for_each(backend, bonds.slots(), strain_one, slot_chunk);
  const auto stress_one = [=] AMORPHA_HD(Index slot) {
    LocalRow row{};
    pairs.for_each(slot, [&](int j, const Vector<D>& bond, const PairTerms& pair) {
      const ByStrain pull = pair.gained * changes[slot] + pair.given * changes[j];
      const ByStrain q = voigt_square(bond);
      const auto none = [](std::size_t, std::size_t) { return 0.0; };
      const auto slope = [&](std::size_t a, std::size_t b) { return q[a] * pull[b]; };
      row = row + 0.5 * local_row<D>(slope, none);
    });
    terms[slot] = terms[slot] + row;
  };
  for_each(backend, bonds.slots(), stress_one, slot_chunk);
}

}  // namespace amorpha::glass
