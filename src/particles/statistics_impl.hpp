#pragma once

#include <amorpha/particles/statistics.hpp>

#include "core/algorithms.hpp"
#include "particles/lattice.hpp"
#include "particles/sorted_rows.hpp"

namespace amorpha::particles {

struct Totals {
  Index count = 0;
  double sum = 0.0;
  double squares = 0.0;
  double maximum = std::numeric_limits<double>::lowest();

  [[nodiscard]] AMORPHA_HD Totals merged(const Totals& other) const {
    return {count + other.count, sum + other.sum, squares + other.squares,
            other.maximum > maximum ? other.maximum : maximum};
  }
};

/// Equal slabs across a cell: x · normal − start runs from 0 to 1.
struct Slabs {
  CellVector normal;
  double start;
  int dimension;
  int count;
  bool periodic;

  [[nodiscard]] AMORPHA_HD int of(const Positions& positions, Index row) const {
    double fraction = -start;
    for (int a = 0; a < dimension; ++a) fraction += positions(row, a) * normal[a];
    const double slab = (periodic ? fraction - std::floor(fraction) : fraction) * count;
    return slab > 0.0 ? (slab < count ? static_cast<int>(slab) : count - 1) : 0;
  }
};

template <class Backend>
struct StatisticsKernels {
  static Totals total(Backend backend, View<const double, 1> values, View<const bool, 1> selected);
  static Profile profile(Backend backend, Positions positions, View<const double, 1> values,
                         View<const bool, 1> selected, Slabs slabs);
};

template <class Backend>
Totals StatisticsKernels<Backend>::total(Backend backend, View<const double, 1> values,
                                         View<const bool, 1> selected) {
  const auto term = [=] AMORPHA_HD(Index row) -> Totals {
    const double value = values(row);
    return selected(row) ? Totals{1, value, value * value, value} : Totals{};
  };
  return ordered_reduce(backend, values.size(), Totals{}, term, Merge{});
}

/// Sorts the particles by slab, sums each slab in a fixed number of parts, then sums the parts.
template <class Backend>
Profile StatisticsKernels<Backend>::profile(Backend backend, Positions positions,
                                            View<const double, 1> values,
                                            View<const bool, 1> selected, Slabs slabs) {
  constexpr Index parts = 64;
  const Executor& exec = backend.exec;
  const Index n = positions.size();
  const auto slab_of = [=] AMORPHA_HD(Index row) -> int {
    return selected(row) ? slabs.of(positions, row) : slabs.count;
  };
  const SortedRows order = sort_rows(backend, n, slabs.count, slab_of);

  Profile result{Array<double, 1>(exec, {slabs.count}), Array<Index, 1>(exec, {slabs.count}),
                 Array<double, 1>(exec, {slabs.count})};
  Array<double, 1> part_sums(exec, {slabs.count * parts});
  const std::uint64_t* sorted = order.keys.data();
  const std::int32_t* rows = order.rows.data();
  double* sums = part_sums.data();
  Index* counts = result.counts.data();
  const auto sum_part = [=] AMORPHA_HD(Index k) {
    const auto slab = static_cast<std::uint64_t>(k / parts);
    const Index begin = lower_bound(sorted, Index{0}, n, slab);
    const Index count = lower_bound(sorted, begin, n, slab + 1) - begin;
    const Index part = k % parts;
    double sum = 0.0;
    for (Index i = count * part / parts; i < count * (part + 1) / parts; ++i) {
      sum += values(rows[begin + i]);
    }
    sums[k] = sum;
    if (part == 0) counts[slab] = count;
  };
  for_each(backend, part_sums.size(), sum_part, parts);

  double* middles = result.positions.data();
  double* means = result.means.data();
  for_each(backend, slabs.count, [=] AMORPHA_HD(Index slab) {
    double sum = 0.0;
    for (Index part = 0; part < parts; ++part) sum += sums[slab * parts + part];
    means[slab] = counts[slab] > 0 ? sum / static_cast<double>(counts[slab])
                                   : std::numeric_limits<double>::quiet_NaN();
    middles[slab] =
        (slabs.start + (static_cast<double>(slab) + 0.5) / slabs.count) / norm(slabs.normal);
  });
  return result;
}

}  // namespace amorpha::particles
