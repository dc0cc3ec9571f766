#pragma once

#include "core/atomic.hpp"
#include "glass/elastic/bonds_impl.hpp"
#include "glass/elastic/solid.hpp"

namespace amorpha::glass {

/// The particles and bonds of the backbone. Each pair counts as two bonds.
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

}  // namespace amorpha::glass
