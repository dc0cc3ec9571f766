#pragma once

#include "glass/vapour.hpp"

namespace amorpha::glass {

template <class Backend, std::size_t D>
struct VapourKernels {
  /// The vapour has fewer than `least` neighbours in the list.
  static Phases classify(Backend backend, const particles::CellList& cells,
                         View<const bool, 1> selected, Index least);
  static Array<Index, 1> count(Backend backend, const VapourPairs& pairs);
  static PairList list(Backend backend, const VapourPairs& pairs, Weights weights);
};

template <class Backend, std::size_t D>
struct VapourWalker {
  particles::Searcher<Backend, D> searcher;
  View<const bool, 1> selected, is_condensed;

  explicit VapourWalker(const VapourPairs& pairs)
      : searcher(pairs.cells), selected(pairs.selected), is_condensed(pairs.is_condensed) {}

  /// Calls `visit(row, other_row, separation)` for each pair of a slot, if that is vapour.
  template <class Visit>
  AMORPHA_HD void for_each_pair(Index slot, Visit&& visit) const {
    const Index row = searcher.rows[slot];
    if (is_condensed(row) || (!selected.empty() && !selected(row))) return;
    visit(row, row, Vector<D>{});
    searcher.for_each_neighbor(static_cast<int>(slot), [&](int j, const Vector<D>& bond) {
      const Index other = searcher.rows[j];
      if (selected.empty() || selected(other)) visit(row, other, bond);
    });
  }
};

template <class Backend, std::size_t D>
Phases VapourKernels<Backend, D>::classify(Backend backend, const particles::CellList& cells,
                                           View<const bool, 1> selected, Index least) {
  Phases phases{Array<bool, 1>(backend.exec, {cells.size})};
  bool* is_condensed = phases.is_condensed.data();
  const particles::Searcher<Backend, D> searcher(cells);
  const auto classify_one = [=] AMORPHA_HD(Index slot) {
    const Index row = searcher.rows[slot];
    Index neighbors = 0;
    if (selected.empty() || selected(row)) {
      searcher.for_each_neighbor(static_cast<int>(slot), [&](int j, const Vector<D>&) {
        if (selected.empty() || selected(searcher.rows[j])) ++neighbors;
      });
    }
    is_condensed[row] = neighbors >= least;
  };
  for_each(backend, cells.size, classify_one, particles::search_chunk);
  const auto is_vapour = [=] AMORPHA_HD(Index row) -> Index {
    return !is_condensed[row] && (selected.empty() || selected(row)) ? 1 : 0;
  };
  phases.vapour = reduce(backend, cells.size, Index{0}, is_vapour, Sum{});
  return phases;
}

template <class Backend, std::size_t D>
Array<Index, 1> VapourKernels<Backend, D>::count(Backend backend, const VapourPairs& pairs) {
  Array<Index, 1> offsets(backend.exec, {pairs.cells.size + 1});
  fill(backend, offsets, Index{0});
  Index* counts = offsets.data();
  const VapourWalker<Backend, D> walker(pairs);
  const auto count_one = [=] AMORPHA_HD(Index slot) {
    Index found = 0;
    walker.for_each_pair(slot, [&](Index, Index, const Vector<D>&) { ++found; });
    counts[slot] = found;
  };
  for_each(backend, pairs.cells.size, count_one, particles::search_chunk);
  exclusive_scan(backend, offsets.view());
  return offsets;
}

template <class Backend, std::size_t D>
PairList VapourKernels<Backend, D>::list(Backend backend, const VapourPairs& pairs,
                                         Weights weights) {
  const Executor& exec = backend.exec;
  PairList result{Array<double, 2>(exec, {pairs.count, D}), Array<double, 1>(exec, {pairs.count}),
                  Array<double, 1>(exec, {pairs.count})};
  auto* separations = reinterpret_cast<Vector<D>*>(result.separations.data());
  double* orders = result.orders.data();
  double* products = result.products.data();
  const Index* offsets = pairs.offsets.data();
  const VapourWalker<Backend, D> walker(pairs);
  const auto list_one = [=] AMORPHA_HD(Index slot) {
    Index k = offsets[slot];
    walker.for_each_pair(slot, [&](Index row, Index other, const Vector<D>& separation) {
      separations[k] = separation;
      orders[k] = walker.is_condensed(other) ? 2.0 : 1.0;
      products[k] = orders[k] * weights(row) * weights(other);
      ++k;
    });
  };
  for_each(backend, pairs.cells.size, list_one, particles::search_chunk);
  result.total_orders = ordered_reduce(
      backend, pairs.count, 0.0, [=] AMORPHA_HD(Index k) -> double { return orders[k]; }, Sum{});
  result.total_products = ordered_reduce(
      backend, pairs.count, 0.0, [=] AMORPHA_HD(Index k) -> double { return products[k]; }, Sum{});
  return result;
}

}  // namespace amorpha::glass
