#pragma once

#include "core/algorithms.hpp"
#include "particles/fields/order_keys.hpp"

namespace amorpha::particles {

/// The sums of a², b² and a b, for two fields' ranks less their mean.
struct RankMoments {
  double first = 0.0;
  double second = 0.0;
  double mixed = 0.0;

  [[nodiscard]] AMORPHA_HD RankMoments merged(const RankMoments& other) const {
    return {first + other.first, second + other.second, mixed + other.mixed};
  }
};

template <class Backend>
struct RankKernels {
  using Values = View<const double, 1>;

  /// Each mid-rank less the mean of all; 0 where a particle is not selected, or either field is
  /// NaN.
  static Array<double, 1> centered(Backend backend, Values values, Values other,
                                   View<const bool, 1> selected);
  static RankMoments moments(Backend backend, Values first, Values second,
                             View<const bool, 1> selected);
};

template <class Backend>
Array<double, 1> RankKernels<Backend>::centered(Backend backend, Values values, Values other,
                                                View<const bool, 1> selected) {
  const Index n = values.size();
  Array<std::uint64_t, 1> keys(backend.exec, {n});
  Array<std::int32_t, 1> rows(backend.exec, {n});
  std::uint64_t* unsorted_key = keys.data();
  std::int32_t* unsorted_row = rows.data();
  for_each(backend, n, [=] AMORPHA_HD(Index row) {
    const bool counts = selected(row) && !std::isnan(values(row)) && !std::isnan(other(row));
    unsorted_key[row] = counts ? order_key(values(row)) : no_order_key;
    unsorted_row[row] = static_cast<std::int32_t>(row);
  });
  sort_pairs(backend, keys, rows, 64);
  const std::uint64_t* key = keys.data();
  const std::int32_t* row = rows.data();
  const Index count =
      find_first(backend, n, [=] AMORPHA_HD(Index k) -> bool { return key[k] == no_order_key; });
  Array<double, 1> ranks(backend.exec, {n});
  double* rank = ranks.data();
  for_each(backend, n, [=] AMORPHA_HD(Index k) {
    Index begin = k;
    Index end = k + 1;
    if (k < count && k > 0 && key[k - 1] == key[k]) begin = lower_bound(key, Index{0}, k, key[k]);
    if (end < count && key[end] == key[k]) end = lower_bound(key, end, count, key[k] + 1);
    rank[row[k]] = k < count ? 0.5 * static_cast<double>(begin + end - count) : 0.0;
  });
  return ranks;
}

template <class Backend>
RankMoments RankKernels<Backend>::moments(Backend backend, Values first, Values second,
                                          View<const bool, 1> selected) {
  const Array<double, 1> first_ranks = centered(backend, first, second, selected);
  const Array<double, 1> second_ranks = centered(backend, second, first, selected);
  const double* a = first_ranks.data();
  const double* b = second_ranks.data();
  const auto term = [=] AMORPHA_HD(Index row) -> RankMoments {
    return {a[row] * a[row], b[row] * b[row], a[row] * b[row]};
  };
  return ordered_reduce(backend, first.size(), RankMoments{}, term, Merge{});
}

}  // namespace amorpha::particles
