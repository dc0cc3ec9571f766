#pragma once

#include "glass/vapour.hpp"
#include "particles/neighborhood.hpp"

namespace amorpha::glass {

template <class Backend, std::size_t D>
struct VapourKernels {
  using Neighborhood = particles::Neighborhood<Backend, D>;

  /// The vapour has fewer than `least` neighbours in the list.
  static Phases classify(Backend backend, const particles::CellList& cells,
                         View<const bool, 1> selected, Index least);
  static Array<Index, 1> count(Backend backend, const VapourPairs& pairs);
  static PairList list(Backend backend, const VapourPairs& pairs, Weights weights);
};

struct VapourWalker {
  View<const bool, 1> selected, is_condensed;

  explicit VapourWalker(const VapourPairs& pairs)
      : selected(pairs.selected), is_condensed(pairs.is_condensed) {}

  /// Calls `visit(row, other_row, separation)` for each pair of a particle, if that is vapour.
  template <class Backend, std::size_t D, class Visit>
  AMORPHA_HD void for_each_pair(const particles::Neighborhood<Backend, D>& around,
                                Visit&& visit) const {
    const Index row = around.row();
    if (is_condensed(row) || (!selected.empty() && !selected(row))) return;
    visit(row, row, Vector<D>{});
    around.for_each([&](Index other, const Vector<D>& bond) {
      if (selected.empty() || selected(other)) visit(row, other, bond);
    });
  }
};

template <class Backend, std::size_t D>
Phases VapourKernels<Backend, D>::classify(Backend backend, const particles::CellList& cells,
                                           View<const bool, 1> selected, Index least) {
  Phases phases{Array<bool, 1>(backend.exec, {cells.size})};
  bool* is_condensed = phases.is_condensed.data();
  const auto classify_one = [=] AMORPHA_HD(const Neighborhood& around) {
    const Index row = around.row();
    Index neighbors = 0;
    if (selected.empty() || selected(row)) {
      around.for_each([&](Index other, const Vector<D>&) {
        if (selected.empty() || selected(other)) ++neighbors;
      });
    }
    is_condensed[row] = neighbors >= least;
  };
  particles::for_each_neighborhood<D>(backend, cells, classify_one);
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
  const VapourWalker walker(pairs);
  const auto count_one = [=] AMORPHA_HD(const Neighborhood& around) {
    Index found = 0;
    walker.for_each_pair(around, [&](Index, Index, const Vector<D>&) { ++found; });
    counts[around.spatial_index()] = found;
  };
  particles::for_each_neighborhood<D>(backend, pairs.cells, count_one);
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
  const VapourWalker walker(pairs);
  const auto list_one = [=] AMORPHA_HD(const Neighborhood& around) {
    Index k = offsets[around.spatial_index()];
    walker.for_each_pair(around, [&](Index row, Index other, const Vector<D>& separation) {
      separations[k] = separation;
      orders[k] = walker.is_condensed(other) ? 2.0 : 1.0;
      products[k] = orders[k] * weights(row) * weights(other);
      ++k;
    });
  };
  particles::for_each_neighborhood<D>(backend, pairs.cells, list_one);
  result.total_orders = ordered_reduce(
      backend, pairs.count, 0.0, [=] AMORPHA_HD(Index k) -> double { return orders[k]; }, Sum{});
  result.total_products = ordered_reduce(
      backend, pairs.count, 0.0, [=] AMORPHA_HD(Index k) -> double { return products[k]; }, Sum{});
  return result;
}

}  // namespace amorpha::glass
