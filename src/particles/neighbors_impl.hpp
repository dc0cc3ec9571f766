#pragma once

// One search counts the bonds, and a second records them. neighbors.cu has a tuned form of the
// second.

#include "particles/for_each_slot.hpp"

namespace amorpha::particles {

template <class Backend>
struct NeighborKernels {
  static NeighborList collect(Backend backend, const CellList& list, const Positions& positions,
                              const ListOptions& options);
};

namespace bonds {

/// The search, with or without the half of the bonds that is left out.
template <class Backend, std::size_t D>
struct ListedBonds {
  Searcher<Backend, D> searcher;
  bool half;

  [[nodiscard]] AMORPHA_HD bool lists(int slot, int other, const Image<D>& image) const {
    return !half ||
           (other != slot ? searcher.rows[other] > searcher.rows[slot] : image.is_forward());
  }

  /// Calls `visit(other_slot, bond)`.
  template <class Visit>
  AMORPHA_HD void for_each(int slot, const Candidates& candidates, Visit visit) const {
    const auto if_listed = [&](int other, const Vector<D>& bond, const Image<D>& image) {
      if (lists(slot, other, image)) visit(other, bond);
    };
    searcher.for_each_bond(slot, if_listed, candidates);
  }
};

/// The arrays of a NeighborList; null for those not asked for.
template <std::size_t D>
struct Records {
  Positions positions;
  Matrix<D> normals;  ///< Zero for open axes.
  const Index* offsets;
  std::int32_t* firsts;
  std::int32_t* seconds;
  std::int32_t* shifts;
  double* vectors;
  double* distances;

  /// The whole cell vectors in a difference of positions.
  [[nodiscard]] AMORPHA_HD std::int32_t cells_in(const Vector<D>& shift, std::size_t axis) const {
    return static_cast<std::int32_t>(std::rint(dot(shift, normals[axis])));
  }
};

template <class Backend, std::size_t D>
void record_directly(Backend backend, ListedBonds<Backend, D> listed, Records<D> records) {
  const auto record = [=] AMORPHA_HD(int slot, const Candidates& candidates) {
    const std::int32_t i = listed.searcher.rows[slot];
    const Vector<D> x = position_of<D>(records.positions, i);
    Index k = records.offsets[i];
    listed.for_each(slot, candidates, [&](int other, const Vector<D>& bond) {
      const std::int32_t j = listed.searcher.rows[other];
      if (records.firsts != nullptr) records.firsts[k] = i;
      if (records.seconds != nullptr) records.seconds[k] = j;
      if (records.distances != nullptr) records.distances[k] = norm(bond);
      for (std::size_t a = 0; a < D && records.vectors != nullptr; ++a)
        records.vectors[k * Index{D} + a] = bond[a];
      if (records.shifts != nullptr) {
        const Vector<D> shift = bond - (position_of<D>(records.positions, j) - x);
        for (std::size_t a = 0; a < D; ++a)
          records.shifts[k * Index{D} + a] = records.cells_in(shift, a);
      }
      ++k;
    });
  };
  for_each_slot(backend, listed.searcher, record);
}

template <class Backend, std::size_t D>
void record(Backend backend, const CellList& /*list*/, const ListedBonds<Backend, D>& listed,
            const Records<D>& records, Index /*total*/) {
  record_directly(backend, listed, records);
}

template <class Backend, std::size_t D>
Array<double, 1> listed_areas(Backend backend, const CellList& list, ListedBonds<Backend, D> listed,
                              const Index* offsets, Index total) {
  Array<double, 1> result(backend.exec, {total});
  double* to = result.data();
  const double* from = list.stored.areas.data();
  for_each(backend, list.size, [=] AMORPHA_HD(Index index) {
    const auto slot = static_cast<int>(index);
    const double* area = from + listed.searcher.stored_starts[slot];
    double* place = to + offsets[listed.searcher.rows[slot]];
    listed.searcher.for_each_near(slot, [&](int other, const Vector<D>&, const Image<D>& image) {
      if (listed.lists(slot, other, image)) *place++ = *area;
      ++area;
    });
  });
  return result;
}

template <std::size_t D, class Backend>
NeighborList collect(Backend backend, const CellList& list, const Positions& positions,
                     const ListOptions& options) {
  const Executor& exec = backend.exec;
  const Index n = list.size;
  const ListedBonds<Backend, D> listed{Searcher<Backend, D>(list), options.half};
  NeighborList result;
  result.offsets = Array<Index, 1>(exec, {n + 1});
  Index* offsets = result.offsets.data();
  const auto count = [=] AMORPHA_HD(int slot, const Candidates& candidates) {
    Index found = 0;
    listed.for_each(slot, candidates, [&](int, const Vector<D>&) { ++found; });
    offsets[listed.searcher.rows[slot]] = found;
  };
  for_each_slot(backend, listed.searcher, count);
  for_each(backend, 1, [=] AMORPHA_HD(Index) { offsets[n] = 0; });
  exclusive_scan(backend, result.offsets.view());

  const Index total = fetch(exec, offsets + n);
  if (options.i) result.i = Array<std::int32_t, 1>(exec, {total});
  if (options.j) result.j = Array<std::int32_t, 1>(exec, {total});
  if (options.shifts) result.shifts = Array<std::int32_t, 2>(exec, {total, D});
  if (options.vectors) result.vectors = Array<double, 2>(exec, {total, D});
  if (options.distances) result.distances = Array<double, 1>(exec, {total});
  if (options.areas) result.areas = listed_areas(backend, list, listed, offsets, total);
  if (!(options.i || options.j || options.shifts || options.vectors || options.distances))
    return result;
  Matrix<D> normals = head<D>(reciprocal(list.cell.vectors));
  for (std::size_t a = 0; a < D; ++a) {
    if (!list.cell.periodic[a]) normals[a] = {};
  }
  record(backend, list, listed,
         Records<D>{positions, normals, offsets, result.i.data(), result.j.data(),
                    result.shifts.data(), result.vectors.data(), result.distances.data()},
         total);
  return result;
}

}  // namespace bonds

template <class Backend>
NeighborList NeighborKernels<Backend>::collect(Backend backend, const CellList& list,
                                               const Positions& positions,
                                               const ListOptions& options) {
  return with_dimension(list.cell.dimension, [&](auto dimension) {
    return bonds::collect<decltype(dimension)::value>(backend, list, positions, options);
  });
}

}  // namespace amorpha::particles
