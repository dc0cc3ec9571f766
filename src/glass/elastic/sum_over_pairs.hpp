#pragma once

// The loop behind the forces, which are nearly all of a minimisation's time. A summand has:
//
//   cutoff(i, j)
//   clear(k)                         for a bond k that may be beyond it
//   prepare(i, j, r²)                the slow part of a pair, as a Prepared
//   add(sum, k, bond, prepared)      to the slot's Sum, in the order of its bonds
//   finish(slot, sum)

#include "glass/elastic/bonds_impl.hpp"

#ifndef __CUDACC__
#include "core/cpu_backend.hpp"
#endif

namespace amorpha::glass {

template <class Backend, std::size_t D, class Summand>
void sum_over_pairs(Backend backend, Index slots, BondWalker<D> walker, Summand summand) {
  const auto sum_one = [=] AMORPHA_HD(Index slot) {
    const auto i = static_cast<int>(slot);
    typename Summand::Sum sum{};
    Index k = walker.offsets[slot];
    walker.for_each_bond(slot, [&](int j, const Vector<D>& bond) {
      const double cutoff = summand.cutoff(i, j);
      if (const double r_squared = dot(bond, bond); r_squared < cutoff * cutoff) {
        summand.add(sum, k++, bond, summand.prepare(i, j, r_squared));
      } else {
        summand.clear(k++);
      }
    });
    summand.finish(slot, sum);
  };
  for_each(backend, slots, sum_one, slot_chunk);
}

#ifndef __CUDACC__
/// A pair is one long chain of a root, a division and a table's cache miss. In three short loops
/// over a few hundred pairs, the CPU overlaps many, and takes no branch on their distances.
template <std::size_t D, class Summand>
void sum_over_pairs(Cpu backend, Index slots, BondWalker<D> given_walker, Summand given_summand) {
  constexpr Index batch = 192;
  struct Near {
    Vector<D> bond;
    double r_squared;
    int i, j;
    Index k;
    typename Summand::Prepared prepared;
  };
  for_each_vector_chunk(backend, slots, 4 * slot_chunk, [&](Index begin, Index end) {
    const BondWalker<D> walker = given_walker;  // No store can alias a local copy.
    const Summand summand = given_summand;
    std::vector<Near> storage(batch);
    std::array<const Near*, batch> ends{};
    for (Index first = begin, last = begin; first < end; first = last) {
      ++last;
      while (last < end && last - first < batch &&
             walker.offsets[last + 1] - walker.offsets[first] <= batch)
        ++last;
      const Index listed = walker.offsets[last] - walker.offsets[first];
      if (listed > std::ssize(storage)) storage.resize(static_cast<std::size_t>(listed));
      Near* next = storage.data();
      for (Index slot = first, k = walker.offsets[first]; slot < last; ++slot) {
        const auto i = static_cast<int>(slot);
        walker.for_each_bond(slot, [&](int j, const Vector<D>& bond) {
          const double cutoff = summand.cutoff(i, j);
          const double r_squared = dot(bond, bond);
          next->bond = bond;
          next->r_squared = r_squared;
          next->i = i;
          next->j = j;
          next->k = k;
          summand.clear(k++);
          next += r_squared < cutoff * cutoff ? 1 : 0;
        });
        ends[slot - first] = next;
      }
      for (Near* pair = storage.data(); pair < next; ++pair)
        pair->prepared = summand.prepare(pair->i, pair->j, pair->r_squared);
      const Near* pair = storage.data();
      for (Index slot = first; slot < last; ++slot) {
        typename Summand::Sum sum{};
        for (; pair < ends[slot - first]; ++pair)
          summand.add(sum, pair->k, pair->bond, pair->prepared);
        summand.finish(slot, sum);
      }
    }
  });
}
#endif

}  // namespace amorpha::glass
