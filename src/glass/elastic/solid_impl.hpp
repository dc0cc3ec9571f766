#pragma once

#include "core/atomic.hpp"
#include "core/small_factorizations.hpp"
#include "glass/elastic/bonds_impl.hpp"
#include "glass/elastic/solid.hpp"

namespace amorpha::glass {

/// Of the backbone: each pair counts twice.
struct Headcount {
  Index particles = 0;
  Index bonds = 0;

  [[nodiscard]] AMORPHA_HD Headcount merged(const Headcount& other) const {
    return {particles + other.particles, bonds + other.bonds};
  }
};

/// What holds a particle: more contacts than it has axes, or one that bears a load, as in a
/// straight chain. Deleting that would leave the others out of balance.
struct Holding {
  double min_overlap = 0.0;
  double min_load = 0.0;  ///< A force.
};

template <class Backend, std::size_t D>
struct SolidKernels {
  static Headcount find_backbone(Backend backend, const Bonds& bonds, Holding holding,
                                 Array<std::int32_t, 1>& held);
  /// Each slot's part of Born's upper triangle, and then its squared loads.
  static Array<double, 2> strain(Backend backend, const Solid& solid, Panels loads);
  static Springs stiffen(Backend backend, const Solid& solid);
};

// Deleting a particle only ever weakens others, so the order of deletions does not matter.
template <class Backend, std::size_t D>
Headcount SolidKernels<Backend, D>::find_backbone(Backend backend, const Bonds& bonds,
                                                  Holding holding, Array<std::int32_t, 1>& held) {
  held = Array<std::int32_t, 1>(backend.exec, {bonds.slots()});
  fill(backend, held, 1);
  std::int32_t* flags = held.data();
  const BondWalker<D> walker(bonds);
  const auto recount = [=] AMORPHA_HD(Index slot) -> Headcount {
    if (atomic_load(flags + slot) == 0) return {};
    const auto i = static_cast<int>(slot);
    Index pairs = 0;
    Index contacts = 0;
    bool is_loaded = false;
    walker.for_each_bond(slot, [&](int j, const Vector<D>& bond) {
      if (atomic_load(flags + j) == 0) return;
      ++pairs;
      const double limit = (1.0 - holding.min_overlap) * walker.law.cutoff(i, j);
      const double r_squared = dot(bond, bond);
      if (!(r_squared < limit * limit)) return;
      ++contacts;
      if (is_loaded || contacts > Index{D}) return;
      const double tension = walker.law.terms(i, j, r_squared).tension;
      is_loaded = std::abs(tension) * std::sqrt(r_squared) > holding.min_load;
    });
    if (contacts > Index{D} || is_loaded) return {1, pairs};
    atomic_store(flags + slot, 0);
    return {};
  };
  for (Index left = bonds.slots();;) {
    const Headcount count = reduce(backend, bonds.slots(), Headcount{}, recount, Merge{});
    if (std::exchange(left, count.particles) == count.particles) return count;
  }
}

template <class Backend, std::size_t D>
Array<double, 2> SolidKernels<Backend, D>::strain(Backend backend, const Solid& solid,
                                                  Panels loads) {
  using Row = Vector<strain_count(strain_count(D)) + 1>;
  Array<double, 2> result(backend.exec, {solid.system.size, std::tuple_size_v<Row>});
  auto* terms = reinterpret_cast<Row*>(result.data());
  const BondWalker<D> walker(solid.bonds);
  const std::int32_t* held = solid.held.data();
  const auto sum_one = [=] AMORPHA_HD(Index slot) {
    constexpr std::size_t strains = strain_count(D);
    Row row{};
    std::array<Vector<strains>, D> load{};
    walker.for_each_pair(slot, [&](int j, const Vector<D>& bond, const PairTerms& pair) {
      if (held[slot] == 0 || held[j] == 0) return;
      const Vector<strains> q = voigt_square(bond);
      const Vector<strains> pull = axial_stiffness(bond, pair) * q;
      for (std::size_t a = 0, k = 0; a < strains; ++a) {
        for (std::size_t b = a; b < strains; ++b) row[k++] += pull[a] * q[b];
      }
      for (std::size_t a = 0; a < D; ++a) load[a] = load[a] + bond[a] * pull;
      row.back() += dot(pull, pull) * dot(bond, bond);
    });
    for (std::size_t a = 0; a < D; ++a) {
      for (std::size_t k = 0; k < strains; ++k) loads.at(0, slot * D + a)[k] = load[a][k];
    }
    terms[slot] = row;
  };
  for_each(backend, solid.system.size, sum_one, slot_chunk);
  return result;
}

template <class Backend, std::size_t D>
Springs SolidKernels<Backend, D>::stiffen(Backend backend, const Solid& solid) {
  const Executor& exec = backend.exec;
  const Index n = solid.system.size;
  const Index count = solid.bonds.neighbors.size();
  Springs springs{.dimension = D,
                  .offsets = {},
                  .splits = Array<Index, 1>(exec, {n}),
                  .neighbors = Array<std::int32_t, 1>(exec, {count}),
                  .records = Array<double, 2>(exec, {count + spring_lookahead, D + 1}),
                  .inverses = Array<double, 3>(exec, {n, D, D})};
  Index* splits = springs.splits.data();
  std::int32_t* neighbors = springs.neighbors.data();
  auto* records = reinterpret_cast<Vector<D + 1>*>(springs.records.data());
  auto* inverses = reinterpret_cast<Matrix<D>*>(springs.inverses.data());
  const BondWalker<D> walker(solid.bonds);
  const std::int32_t* held = solid.held.data();
  const double stiffest = solid.balance.stiffness > 0.0 ? solid.balance.stiffness : 1.0;
  const auto fill_row = [=] AMORPHA_HD(Index slot) {
    Index front = walker.offsets[slot];
    Index back = walker.offsets[slot + 1];
    Matrix<D> diagonal{};
    double size = 0.0;
    walker.for_each_pair(slot, [&](int j, const Vector<D>& bond, PairTerms pair) {
      if (held[slot] == 0 || held[j] == 0 || j == slot) pair = {};
      const double along = axial_stiffness(bond, pair);
      const Index k = along >= 0.0 ? front++ : --back;
      const Vector<D> w = std::sqrt(std::abs(along)) * bond;
      for (std::size_t a = 0; a < D; ++a) records[k][a] = w[a];
      records[k][D] = pair.tension;
      neighbors[k] = j;
      size += std::abs(pair.tension) + std::abs(pair.stiffness);
      pair = {0.0, std::fmax(pair.tension, 0.0), std::fmax(pair.stiffness, 0.0)};
      add_spring(diagonal, bond, axial_stiffness(bond, pair), pair.tension);
    });
    splits[slot] = front;
    // The shift serves a particle whose stiff pairs lie in a plane, or that has none.
    add_spring(diagonal, {}, 0.0, size > 0.0 ? 1e-3 * size : stiffest);
    inverses[slot] = held[slot] == 0 ? Matrix<D>{} : invert(diagonal).matrix;
  };
  for_each(backend, n, fill_row, slot_chunk);
  return springs;
}

}  // namespace amorpha::glass
