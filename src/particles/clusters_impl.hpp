#pragma once

// Connected components by lock-free union–find. A root is always hung under a lower row, so each
// cluster ends with its first row as root, in whatever order the threads ran.

#include <amorpha/particles/statistics.hpp>

#include "core/atomic.hpp"
#include "particles/neighborhood.hpp"
#include "particles/sorted_rows.hpp"

namespace amorpha::particles {

template <class Backend>
struct ClusterKernels {
  static Clusters find(Backend backend, const CellList& list, View<const double, 1> values,
                       View<const bool, 1> selected, double threshold);
};

namespace clustering {

struct Forest {
  std::int32_t* parents;  ///< By row; −1 for a particle in no cluster.

  [[nodiscard]] AMORPHA_HD bool has(Index row) const { return atomic_load(parents + row) >= 0; }

  /// Halves the path on the way.
  [[nodiscard]] AMORPHA_HD std::int32_t root_of(std::int32_t row) const {
    for (;;) {
      const std::int32_t parent = atomic_load(parents + row);
      const std::int32_t grandparent = atomic_load(parents + parent);
      if (parent == grandparent) return parent;
      compare_and_swap(parents + row, parent, grandparent);
      row = grandparent;
    }
  }

  AMORPHA_HD void join(std::int32_t a, std::int32_t b) const {
    do {
      a = root_of(a);
      b = root_of(b);
    } while (a != b &&
             !(a < b ? compare_and_swap(parents + b, b, a) : compare_and_swap(parents + a, a, b)));
  }
};

struct JoinNeighbors {
  Forest forest;

  template <class Backend, std::size_t D>
  AMORPHA_HD void operator()(const Neighborhood<Backend, D>& around) const {
    const std::int32_t row = around.row();
    if (!forest.has(row)) return;
    around.for_each_once([&](std::int32_t other, const Vector<D>&) {
      if (forest.has(other)) forest.join(row, other);
    });
  }
};

/// Numbers the trees by falling size.
template <class Backend>
Clusters rank(Backend backend, Index n, Forest forest) {
  const Executor& exec = backend.exec;
  Array<std::int32_t, 1> by_root(exec, {n});  // First a root's size, then its label.
  fill(backend, by_root, 0);
  std::int32_t* of_root = by_root.data();
  for_each(backend, n, [=] AMORPHA_HD(Index row) {
    if (forest.has(row)) atomic_add(of_root + forest.root_of(static_cast<std::int32_t>(row)), 1);
  });
  const auto is_root = [=] AMORPHA_HD(Index row) -> Index { return of_root[row] > 0 ? 1 : 0; };
  const Index count = reduce(backend, n, Index{0}, is_root, Sum{});

  const auto smallness = [=] AMORPHA_HD(Index row) -> Index { return n - of_root[row]; };
  const SortedRows order = sort_rows(backend, n, n, smallness);

  Clusters clusters{Array<std::int32_t, 1>(exec, {n}), Array<std::int32_t, 1>(exec, {count})};
  const std::int32_t* roots = order.rows.data();
  std::int32_t* sizes = clusters.sizes.data();
  std::int32_t* labels = clusters.labels.data();
  for_each(backend, count, [=] AMORPHA_HD(Index k) {
    sizes[k] = of_root[roots[k]];
    of_root[roots[k]] = static_cast<std::int32_t>(k + 1);
  });
  for_each(backend, n, [=] AMORPHA_HD(Index row) {
    labels[row] = forest.has(row) ? of_root[forest.root_of(static_cast<std::int32_t>(row))] : 0;
  });
  return clusters;
}

}  // namespace clustering

template <class Backend>
Clusters ClusterKernels<Backend>::find(Backend backend, const CellList& list,
                                       View<const double, 1> values, View<const bool, 1> selected,
                                       double threshold) {
  Array<std::int32_t, 1> parents(backend.exec, {list.size});
  const clustering::Forest forest{parents.data()};
  for_each(backend, list.size, [=] AMORPHA_HD(Index row) {
    const bool rearranges = selected(row) && values(row) > threshold;
    forest.parents[row] = rearranges ? static_cast<std::int32_t>(row) : -1;
  });
  for_each_neighborhood(backend, list, clustering::JoinNeighbors{forest});
  return clustering::rank(backend, list.size, forest);
}

}  // namespace amorpha::particles
