#pragma once

#include "particles/for_each_slot.hpp"
#include "particles/structure/nearest.hpp"

namespace amorpha::particles {

template <class Backend>
struct NearestKernels {
  static StoredBonds list(Backend backend, const Search& search, int count);
};

namespace ranking {

template <std::size_t D, class Backend>
StoredBonds list(Backend backend, const Search& search, int count) {
  const Index n = search.list.size;
  StoredBonds stored{.starts = Array<Index, 1>(backend.exec, {n + 1}),
                     .neighbors = Array<Neighbor, 1>(backend.exec, {n * count})};
  Index* starts = stored.starts.data();
  Neighbor* neighbors = stored.neighbors.data();
  const WideSearcher<Backend, D> searcher(search);
  for_each(backend, n + 1, [=] AMORPHA_HD(Index slot) { starts[slot] = slot * count; });
  if (count == 0) return stored;
  const auto record = [=] AMORPHA_HD(int slot, const Candidates& candidates) {
    const Nearest nearest(searcher, slot, candidates, count);
    for (int rank = 0; rank < count; ++rank) neighbors[Index{slot} * count + rank] = nearest[rank];
  };
  for_each_slot(backend, searcher.near, record, !search.is_crowded);
  return stored;
}

}  // namespace ranking

template <class Backend>
StoredBonds NearestKernels<Backend>::list(Backend backend, const Search& search, int count) {
  return with_dimension(search.list.cell.dimension, [&](auto dimension) {
    return ranking::list<decltype(dimension)::value>(backend, search, count);
  });
}

}  // namespace amorpha::particles
