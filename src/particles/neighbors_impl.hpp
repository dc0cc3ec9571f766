#pragma once

#include "particles/cell_list.hpp"

namespace amorpha::particles {

template <class Backend>
struct NeighborKernels {
  static NeighborList collect(Backend backend, const CellList& list, const Positions& positions);
};

namespace bonds {

template <std::size_t D, class Backend>
Array<Index, 1> count(Backend backend, const CellList& list) {
  Array<Index, 1> offsets(backend.exec, {list.size + 1});
  fill(backend, offsets, Index{0});
  Index* counts = offsets.data();
  const Searcher<Backend, D> searcher(list);
  const auto count_one = [=] AMORPHA_HD(Index slot) {
    Index found = 0;
    searcher.for_each_neighbor(static_cast<int>(slot), [&](int, const Vector<D>&) { ++found; });
    counts[searcher.rows[slot]] = found;
  };
  for_each(backend, list.size, count_one, search_chunk);
  exclusive_scan(backend, offsets.view());
  return offsets;
}

template <std::size_t D, class Backend>
void record(Backend backend, const CellList& list, Positions positions, NeighborList& result) {
  const Searcher<Backend, D> searcher(list);
  const Matrix<D> normals = head<D>(reciprocal(list.cell.vectors));
  const std::array<bool, max_dimension> periodic = list.cell.periodic;
  const Index* offsets = result.offsets.data();
  std::int32_t* firsts = result.i.data();
  std::int32_t* seconds = result.j.data();
  std::int32_t* shifts = result.shifts.data();
  double* vectors = result.vectors.data();
  double* distances = result.distances.data();
  const auto record_one = [=] AMORPHA_HD(Index slot) {
    const std::int32_t i = searcher.rows[slot];
    const Vector<D> x = position_of<D>(positions, i);
    auto k = static_cast<std::size_t>(offsets[i]);
    searcher.for_each_neighbor(static_cast<int>(slot), [&](int other, const Vector<D>& bond) {
      const std::int32_t j = searcher.rows[other];
      const Vector<D> shift = bond - (position_of<D>(positions, j) - x);
      for (std::size_t a = 0; a < D; ++a) {
        shifts[k * D + a] =
            periodic[a] ? static_cast<std::int32_t>(std::rint(dot(shift, normals[a]))) : 0;
        vectors[k * D + a] = bond[a];
      }
      firsts[k] = i;
      seconds[k] = j;
      distances[k] = norm(bond);
      ++k;
    });
  };
  for_each(backend, list.size, record_one, search_chunk);
}

}  // namespace bonds

template <class Backend>
NeighborList NeighborKernels<Backend>::collect(Backend backend, const CellList& list,
                                               const Positions& positions) {
  const Executor& exec = backend.exec;
  const Index dimension = list.cell.dimension;
  NeighborList result;
  with_dimension(dimension, [&](auto constant) {
    constexpr std::size_t D = decltype(constant)::value;
    result.offsets = bonds::count<D>(backend, list);
    const Index total = fetch(exec, result.offsets.data() + list.size);
    result.i = Array<std::int32_t, 1>(exec, {total});
    result.j = Array<std::int32_t, 1>(exec, {total});
    result.shifts = Array<std::int32_t, 2>(exec, {total, dimension});
    result.vectors = Array<double, 2>(exec, {total, dimension});
    result.distances = Array<double, 1>(exec, {total});
    bonds::record<D>(backend, list, positions, result);
  });
  return result;
}

}  // namespace amorpha::particles
