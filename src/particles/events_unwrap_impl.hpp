#pragma once

// Unwraps clusters along their bonds. With all particles wrapped into the cell, the bonds that
// cross no face join them into pieces. The few other bonds then place piece after piece, outwards
// from each cluster's first particle. A bond that contradicts the placing closes a loop around the
// cell. Where no loop winds around a cell vector, every path gives the same image along it, so it
// does not matter which thread places a piece.

#include "core/histogram.hpp"
#include "particles/clusters_impl.hpp"

namespace amorpha::particles::unwrapping {

template <std::size_t D>
using Periods = std::array<std::int32_t, D>;

template <std::size_t D>
struct WrappedPositions {
  Positions positions;
  Vector<D> origin;
  Matrix<D> vectors;
  Matrix<D> normals{};  ///< Zero for open axes.

  WrappedPositions(const Positions& given, const Cell& completed_cell)
      : positions(given),
        origin(head<D>(completed_cell.origin)),
        vectors(head<D>(completed_cell.vectors)) {
    const CellMatrix all_normals = reciprocal(completed_cell.vectors);
    for (std::size_t a = 0; a < D; ++a) {
      if (completed_cell.periodic[a]) normals[a] = head<D>(all_normals[a]);
    }
  }

  [[nodiscard]] AMORPHA_HD double fraction(const Vector<D>& x, std::size_t axis) const {
    return dot(x - origin, normals[axis]);
  }

  [[nodiscard]] AMORPHA_HD Vector<D> wrap(const Vector<D>& x) const {
    Vector<D> periods{};
    for (std::size_t a = 0; a < D; ++a) periods[a] = std::floor(fraction(x, a));
    return x - times(periods, vectors);
  }

  AMORPHA_HD Vector<D> operator[](Index row) const { return wrap(position_of<D>(positions, row)); }
};

/// A bond that leads to the particle `to` in another image of the cell.
template <std::size_t D>
struct Crossing {
  std::int32_t from;
  std::int32_t to;
  Periods<D> periods;
};

/// Calls `visit(crossing, crosses)` for each of a particle's bonds within its cluster.
template <class Backend, std::size_t D, class Visit>
AMORPHA_HD void for_each_inner_bond(const Neighborhood<Backend, D>& around,
                                    const WrappedPositions<D>& wrapped, const std::int32_t* labels,
                                    Visit&& visit) {
  const std::int32_t row = around.row();
  const Vector<D> x = wrapped[row];
  around.for_each([&](std::int32_t other, const Vector<D>& bond) {
    if (labels[other] != labels[row]) return;
    const Vector<D> gap = x + bond - wrapped[other];
    Crossing<D> crossing{row, other, {}};
    bool crosses = false;
    for (std::size_t a = 0; a < D; ++a) {
      crossing.periods[a] = static_cast<std::int32_t>(std::rint(dot(gap, wrapped.normals[a])));
      crosses |= crossing.periods[a] != 0;
    }
    visit(crossing, crosses);
  });
}

/// Joins the pieces in `forest`, and gives the bonds between them.
template <std::size_t D, class Backend>
Array<Crossing<D>, 1> join_pieces(Backend backend, const CellList& list,
                                  WrappedPositions<D> wrapped, const std::int32_t* labels,
                                  clustering::Forest forest) {
  const Index n = list.size;
  Array<Index, 1> offsets(backend.exec, {n + 1});
  Index* starts = offsets.data();
  for_each(backend, n + 1, [=] AMORPHA_HD(Index row) {
    starts[row] = 0;
    if (row < n) forest.parents[row] = static_cast<std::int32_t>(row);
  });
  for_each_neighborhood<D>(backend, list, [=] AMORPHA_HD(const Neighborhood<Backend, D>& around) {
    if (labels[around.row()] == 0) return;
    for_each_inner_bond(around, wrapped, labels, [&](const Crossing<D>& bond, bool crosses) {
      if (crosses) {
        ++starts[bond.from];
      } else {
        forest.join(bond.from, bond.to);
      }
    });
  });
  exclusive_scan(backend, offsets.view());
  Array<Crossing<D>, 1> crossings(backend.exec, {fetch(backend.exec, starts + n)});
  if (crossings.empty()) return crossings;
  Crossing<D>* listed = crossings.data();
  for_each_neighborhood<D>(backend, list, [=] AMORPHA_HD(const Neighborhood<Backend, D>& around) {
    Index next = starts[around.row()];
    if (next == starts[around.row() + 1]) return;
    for_each_inner_bond(around, wrapped, labels, [&](const Crossing<D>& bond, bool crosses) {
      if (crosses)
        listed[next++] = {forest.root_of(bond.from), forest.root_of(bond.to), bond.periods};
    });
  });
  return crossings;
}

template <std::size_t D>
struct UnwrappedClusters {
  /// By row: the cell vectors to add to the wrapped position. Meaningless where the cluster winds.
  Array<Periods<D>, 1> images;
  Array<std::int32_t, 2> winds;  ///< (clusters, D): 1 if a loop winds around this cell vector.
};

/// `members` lists the rows by cluster.
template <std::size_t D, class Backend>
UnwrappedClusters<D> unwrap_clusters(Backend backend, const CellList& list,
                                     WrappedPositions<D> wrapped, const std::int32_t* labels,
                                     const Bins& members) {
  const Index n = list.size;
  const Index clusters = members.starts.size() - 1;
  Array<std::int32_t, 1> parents(backend.exec, {n});
  const clustering::Forest forest{parents.data()};
  const Array<Crossing<D>, 1> crossings = join_pieces<D>(backend, list, wrapped, labels, forest);
  const Crossing<D>* bonds = crossings.data();

  UnwrappedClusters<D> result{Array<Periods<D>, 1>(backend.exec, {n}),
                              Array<std::int32_t, 2>(backend.exec, {clusters, Index{D}})};
  fill(backend, result.images, Periods<D>{});
  fill(backend, result.winds, 0);
  Periods<D>* images = result.images.data();
  const View<std::int32_t, 2> winds = result.winds.view();

  // By a piece's root: the round in which it was placed, or 0. A round reads only the images of
  // earlier ones.
  Array<std::int32_t, 1> rounds(backend.exec, {n});
  fill(backend, rounds, 0);
  std::int32_t* placed_in = rounds.data();
  const std::int32_t* rows = members.items.data();
  const std::int32_t* starts = members.starts.data();
  for_each(backend, clusters, [=] AMORPHA_HD(Index k) { placed_in[rows[starts[k]]] = 1; });
  for (std::int32_t round = 2;; ++round) {
    const auto place = [=] AMORPHA_HD(Index k) -> Index {
      const Crossing<D> bond = bonds[k];
      for (int sign = 1; sign >= -1; sign -= 2) {
        const std::int32_t from = sign > 0 ? bond.from : bond.to;
        const std::int32_t to = sign > 0 ? bond.to : bond.from;
        if (atomic_load(placed_in + from) != round - 1 ||
            !compare_and_swap(placed_in + to, 0, round))
          continue;
        for (std::size_t a = 0; a < D; ++a)
          images[to][a] = images[from][a] + sign * bond.periods[a];
        return 1;
      }
      return 0;
    };
    if (reduce(backend, crossings.size(), Index{0}, place, Sum{}) == 0) break;
  }

  for_each(backend, crossings.size(), [=] AMORPHA_HD(Index k) {
    const Crossing<D> bond = bonds[k];
    for (std::size_t a = 0; a < D; ++a) {
      if (images[bond.to][a] != images[bond.from][a] + bond.periods[a])
        atomic_store(&winds(labels[bond.from] - 1, a), 1);
    }
  });
  for_each(backend, n, [=] AMORPHA_HD(Index row) {
    const std::int32_t root = forest.root_of(static_cast<std::int32_t>(row));
    if (root != row) images[row] = images[root];
  });
  return result;
}

}  // namespace amorpha::particles::unwrapping
