#pragma once

#include "particles/for_each_slot.hpp"
#include "particles/structure/harmonics.hpp"
#include "particles/structure/nearest.hpp"

namespace amorpha::particles {

/// One degree, and where its results go: by row, or nowhere if null.
struct DegreeRecords {
  Degree degree;
  double* q;
  double* w;
  double* q_average;
  double* w_average;
  int place;  ///< Of its harmonics among those that a slot keeps.
};

struct OrderRecords {
  const DegreeRecords* degrees;
  int degree_count;
  bool is_weighted;
  std::int32_t* neighbors;
  bool* valid;
  Complex* kept;  ///< (slots, kept_count), for the averages; else null.
  int kept_count;
};

template <class Backend>
struct OrderKernels {
  static void measure(Backend backend, const CellList& list, const OrderRecords& records);
  /// The same without stored bonds, and so without averages.
  static void measure_nearest(Backend backend, const Search& search, int count,
                              const OrderRecords& records);
};

namespace ordering {

template <std::size_t D>
AMORPHA_HD void store_invariants(const Harmonics<D>& harmonics, double* q, double* w, Index row) {
  const double magnitude = harmonics.magnitude();
  q[row] = magnitude;
  if (w != nullptr) w[row] = harmonics.shape(magnitude);
}

/// `for_each_bond(visit)` calls `visit(bond, weight)` for each of the slot's.
template <class Backend, std::size_t D, class Bonds>
AMORPHA_HD void measure_one(const Searcher<Backend, D>& searcher, const OrderRecords& records,
                            int slot, Bonds&& for_each_bond) {
  const Index row = searcher.rows[slot];
  for (int k = 0; k < records.degree_count; ++k) {
    const DegreeRecords& results = records.degrees[k];
    Harmonics<D> harmonics(results.degree);
    double total = 0.0;
    int count = 0;
    bool is_valid = !searcher.is_open(slot);
    for_each_bond([&](const Vector<D>& bond, double weight) {
      ++count;
      total += weight;
      is_valid &= dot(bond, bond) > searcher.grid.coincident;
      if (is_valid) harmonics.add(bond, weight);
    });
    is_valid &= count > 0;
    harmonics.scale(is_valid ? 1.0 / total : 0.0);
    store_invariants(harmonics, results.q, results.w, row);
    for (int m = 0; m < harmonics.size() && records.kept != nullptr; ++m)
      records.kept[Index{slot} * records.kept_count + results.place + m] = harmonics[m];
    if (k > 0) continue;
    records.neighbors[row] = count;
    records.valid[row] = is_valid;
  }
}

template <std::size_t D, class Backend>
void measure(Backend backend, const CellList& list, OrderRecords records) {
  const Searcher<Backend, D> searcher(list);
  const double* areas = records.is_weighted ? list.stored.areas.data() : nullptr;
  for_each_slot(backend, searcher, [=] AMORPHA_HD(int slot, const Candidates& candidates) {
    measure_one(searcher, records, slot, [&](auto visit) {
      const double* area = areas == nullptr ? nullptr : areas + searcher.stored_starts[slot];
      const auto weigh = [&](int, const Vector<D>& bond, const Image<D>&) {
        visit(bond, area == nullptr ? 1.0 : *area++);
      };
      searcher.for_each_bond(slot, weigh, candidates);
    });
  });
}

template <std::size_t D, class Backend>
void average(Backend backend, const CellList& list, OrderRecords records) {
  const Searcher<Backend, D> searcher(list);
  Array<bool, 1> by_slot(backend.exec, {list.size});
  bool* valid = by_slot.data();
  for_each(backend, list.size,
           [=] AMORPHA_HD(Index slot) { valid[slot] = records.valid[searcher.rows[slot]]; });
  for_each_slot(backend, searcher, [=] AMORPHA_HD(int slot, const Candidates& candidates) {
    for (int k = 0; k < records.degree_count; ++k) {
      const DegreeRecords& results = records.degrees[k];
      Harmonics<D> harmonics(results.degree);
      int count = 0;
      const auto add = [&](int other, const Vector<D>&, const Image<D>&) {
        count += valid[other] ? 1 : 0;  // The others' harmonics are 0.
        const Complex* kept = records.kept + Index{other} * records.kept_count + results.place;
        for (int m = 0; m < harmonics.size(); ++m)
          harmonics[m] = {harmonics[m].re + kept[m].re, harmonics[m].im + kept[m].im};
      };
      add(slot, {}, {});
      searcher.for_each_bond(slot, add, candidates);
      harmonics.scale(valid[slot] ? 1.0 / count : 0.0);
      store_invariants(harmonics, results.q_average, results.w_average, searcher.rows[slot]);
    }
  });
}

template <std::size_t D, class Backend>
void measure_nearest(Backend backend, const Search& search, int count, OrderRecords records) {
  const WideSearcher<Backend, D> searcher(search);
  const auto measure_slot = [=] AMORPHA_HD(int slot, const Candidates& candidates) {
    const Nearest nearest(searcher, slot, candidates, count);
    measure_one(searcher.near, records, slot, [&](auto visit) {
      for (int rank = 0; rank < nearest.size(); ++rank)
        visit(searcher.near.bond_to(slot, nearest[rank]), 1.0);
    });
  };
  for_each_slot(backend, searcher.near, measure_slot, !search.is_crowded);
}

}  // namespace ordering

template <class Backend>
void OrderKernels<Backend>::measure(Backend backend, const CellList& list,
                                    const OrderRecords& records) {
  const bool is_planar = list.cell.dimension == 2;
  (is_planar ? ordering::measure<2, Backend> : ordering::measure<3, Backend>)(backend, list,
                                                                              records);
  if (records.kept == nullptr) return;
  (is_planar ? ordering::average<2, Backend> : ordering::average<3, Backend>)(backend, list,
                                                                              records);
}

template <class Backend>
void OrderKernels<Backend>::measure_nearest(Backend backend, const Search& search, int count,
                                            const OrderRecords& records) {
  if (search.dimension == 2) return ordering::measure_nearest<2>(backend, search, count, records);
  ordering::measure_nearest<3>(backend, search, count, records);
}

}  // namespace amorpha::particles
