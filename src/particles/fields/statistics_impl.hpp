#pragma once

#include <amorpha/particles/statistics.hpp>

#include "core/histogram.hpp"
#include "particles/fields/slabs.hpp"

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

template <class Backend>
Profile StatisticsKernels<Backend>::profile(Backend backend, Positions positions,
                                            View<const double, 1> values,
                                            View<const bool, 1> selected, Slabs slabs) {
  constexpr Index parts = 64;
  const Executor& exec = backend.exec;
  const auto slab_of = [=] AMORPHA_HD(Index row) -> int {
    return selected(row) ? slabs.of(positions, row) : slabs.count;
  };
  const auto add = [=] AMORPHA_HD(Index row, Index, std::array<double, 1> & sum) {
    sum[0] += values(row);
  };
  const Bins bins = sort_into_bins(backend, positions.size(), slabs.count, slab_of);
  Profile result{Array<double, 1>(exec, {slabs.count}), Array<Index, 1>(exec, {slabs.count}),
                 sum_by_bin<1>(backend, bins, parts, add)};

  const std::int32_t* starts = bins.starts.data();
  double* middles = result.positions.data();
  Index* counts = result.counts.data();
  double* means = result.means.data();
  for_each(backend, slabs.count, [=] AMORPHA_HD(Index slab) {
    counts[slab] = starts[slab + 1] - starts[slab];
    means[slab] = counts[slab] > 0 ? means[slab] / static_cast<double>(counts[slab])
                                   : std::numeric_limits<double>::quiet_NaN();
    middles[slab] = slabs.middle(slab);
  });
  return result;
}

}  // namespace amorpha::particles
