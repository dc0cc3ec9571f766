#pragma once

#include "particles/neighborhood.hpp"

namespace amorpha::particles {

template <class Backend>
struct NeighborKernels {
  static NeighborList collect(Backend backend, const CellList& list, const Positions& positions);
};

namespace bonds {

struct Count {
  Index* counts;

  template <class Backend, std::size_t D>
  AMORPHA_HD void operator()(const Neighborhood<Backend, D>& around) const {
    Index found = 0;
    around.for_each([&](std::int32_t, const Vector<D>&) { ++found; });
    counts[around.row()] = found;
  }
};

struct Record {
  Positions positions;
  CellMatrix normals;
  std::array<bool, max_dimension> periodic;
  const Index* offsets;
  std::int32_t* firsts;
  std::int32_t* seconds;
  std::int32_t* shifts;
  double* vectors;
  double* distances;

  template <class Backend, std::size_t D>
  AMORPHA_HD void operator()(const Neighborhood<Backend, D>& around) const {
    const std::int32_t i = around.row();
    const Vector<D> x = position_of<D>(positions, i);
    auto k = static_cast<std::size_t>(offsets[i]);
    around.for_each([&](std::int32_t j, const Vector<D>& bond) {
      const Vector<D> shift = bond - (position_of<D>(positions, j) - x);
      for (std::size_t a = 0; a < D; ++a) {
        shifts[k * D + a] =
            periodic[a] ? static_cast<std::int32_t>(std::rint(dot(shift, head<D>(normals[a])))) : 0;
        vectors[k * D + a] = bond[a];
      }
      firsts[k] = i;
      seconds[k] = j;
      distances[k] = norm(bond);
      ++k;
    });
  }
};

}  // namespace bonds

template <class Backend>
NeighborList NeighborKernels<Backend>::collect(Backend backend, const CellList& list,
                                               const Positions& positions) {
  const Executor& exec = backend.exec;
  const Index dimension = list.cell.dimension;
  NeighborList result;
  result.offsets = Array<Index, 1>(exec, {list.size + 1});
  fill(backend, result.offsets, Index{0});
  for_each_neighborhood(backend, list, bonds::Count{result.offsets.data()});
  exclusive_scan(backend, result.offsets.view());

  const Index total = fetch(exec, result.offsets.data() + list.size);
  result.i = Array<std::int32_t, 1>(exec, {total});
  result.j = Array<std::int32_t, 1>(exec, {total});
  result.shifts = Array<std::int32_t, 2>(exec, {total, dimension});
  result.vectors = Array<double, 2>(exec, {total, dimension});
  result.distances = Array<double, 1>(exec, {total});
  for_each_neighborhood(backend, list,
                        bonds::Record{.positions = positions,
                                      .normals = reciprocal(list.cell.vectors),
                                      .periodic = list.cell.periodic,
                                      .offsets = result.offsets.data(),
                                      .firsts = result.i.data(),
                                      .seconds = result.j.data(),
                                      .shifts = result.shifts.data(),
                                      .vectors = result.vectors.data(),
                                      .distances = result.distances.data()});
  return result;
}

}  // namespace amorpha::particles
