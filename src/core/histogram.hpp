#pragma once

// A histogram of real numbers that has the same bits on every backend and thread count: items are
// sorted by bin, and each bin is summed in a fixed order. Counts need no sort; see bin_counts.hpp.

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "core/algorithms.hpp"

namespace amorpha {

/// What sort_into_bins() takes for each item: a key and a place, twice.
inline constexpr double binning_bytes = 24.0;

struct Bins {
  Array<std::int32_t, 1> items;   ///< By bin, and rising within each.
  Array<std::int32_t, 1> starts;  ///< Of each bin in `items`, then the end of the last.
};

/// An item for which `bin_of_item` gives `bins` is left out. There are fewer than 2³¹ items.
template <class Backend, class BinOf>
[[nodiscard]] Bins sort_into_bins(Backend backend, Index items, Index bins, BinOf bin_of_item) {
  Array<std::uint64_t, 1> keys(backend.exec, {items});
  Bins result{Array<std::int32_t, 1>(backend.exec, {items}),
              Array<std::int32_t, 1>(backend.exec, {bins + 1})};
  std::uint64_t* key = keys.data();
  std::int32_t* item = result.items.data();
  for_each(backend, items, [=] AMORPHA_HD(Index k) {
    key[k] = static_cast<std::uint64_t>(bin_of_item(k));
    item[k] = static_cast<std::int32_t>(k);
  });
  sort_pairs(backend, keys, result.items,
             static_cast<int>(std::bit_width(static_cast<std::uint64_t>(bins))));
  const std::uint64_t* sorted = keys.data();
  std::int32_t* start = result.starts.data();
  for_each(backend, bins + 1, [=] AMORPHA_HD(Index bin) {
    start[bin] = static_cast<std::int32_t>(
        lower_bound(sorted, Index{0}, items, static_cast<std::uint64_t>(bin)));
  });
  return result;
}

/// Adds up each row of a (bins, parts) array of K partial sums, into K numbers for each bin.
template <std::size_t K, class Backend>
[[nodiscard]] Array<double, 1> join_parts(Backend backend,
                                          const Array<std::array<double, K>, 2>& partial) {
  const View<const std::array<double, K>, 2> sums = partial.view();
  Array<double, 1> totals(backend.exec, {sums.extent(0) * Index{K}});
  double* total = totals.data();
  for_each(backend, totals.size(), [=] AMORPHA_HD(Index k) {
    double sum = 0.0;
    for (Index part = 0; part < sums.extent(1); ++part) sum += sums(k / K, part)[k % K];
    total[k] = sum;
  });
  return totals;
}

/// K sums for each bin, to which `add(item, bin, sums)` adds. Each bin is cut into `parts`, which
/// are summed side by side.
template <std::size_t K, class Backend, class Add>
[[nodiscard]] Array<double, 1> sum_by_bin(Backend backend, const Bins& bins, Index parts, Add add) {
  Array<std::array<double, K>, 2> partial(backend.exec, {bins.starts.size() - 1, parts});
  std::array<double, K>* result = partial.data();
  const std::int32_t* item = bins.items.data();
  const std::int32_t* start = bins.starts.data();
  const auto sum_part = [=] AMORPHA_HD(Index k) {
    const Index bin = k / parts;
    const Index size = start[bin + 1] - start[bin];
    std::array<double, K> sums{};
    for (Index i = size * (k % parts) / parts; i < size * (k % parts + 1) / parts; ++i) {
      add(item[start[bin] + i], bin, sums);
    }
    result[k] = sums;
  };
  for_each(backend, partial.size(), sum_part, 64);
  return join_parts(backend, partial);
}

/// The same in parts of about 256 items, and brought to the host.
template <std::size_t K, class Backend, class Add>
[[nodiscard]] std::vector<double> sum_by_bin_to_host(Backend backend, const Bins& bins, Add add) {
  const Index count = bins.starts.size() - 1;
  const Index parts = std::clamp<Index>(bins.items.size() / (256 * count), 1, 4096);
  const Array<double, 1> totals = sum_by_bin<K>(backend, bins, parts, add);
  return downloaded(backend.exec, totals.data(), totals.size());
}

}  // namespace amorpha
