#pragma once

#include "particles/fields/groups.hpp"
#include "particles/fields/order_keys.hpp"

namespace amorpha::particles {

/// The state of a reduction other than the median.
struct Reduced {
  Index count = 0;
  double value = 0.0;

  AMORPHA_HD void add(const Reduced& more, Statistic statistic) {
    if (more.count == 0) return;
    if (statistic != Statistic::min && statistic != Statistic::max) {
      value += more.value;
    } else if (count == 0 || (statistic == Statistic::min) == (more.value < value)) {
      value = more.value;
    }
    count += more.count;
  }
};

template <class Backend>
struct GroupKernels {
  using Values = View<const double, 1>;
  using Flags = View<const bool, 1>;

  static Groups one(Backend backend, Flags selected);
  static Groups by_slab(Backend backend, Positions positions, Flags selected, Slabs slabs);
  static Classes classify(Backend backend, std::span<const Values> columns, Flags selected);
  static Groups regroup(Backend backend, const Groups& groups, const std::int32_t* targets,
                        Index count);
  static Groups intersect(Backend backend, const Groups& outer, const Groups& inner);
  /// The deviation needs each group's mean.
  static Array<double, 1> reduce(Backend backend, const Groups& groups, Values values,
                                 Flags selected, Reduction reduction, const double* means);
  static Array<double, 1> median(Backend backend, const Groups& groups, Values values,
                                 Flags selected);
  /// Splits each group by the values of one more column, and drops the particles with NaN.
  static Groups refine(Backend backend, const Groups& groups, Values column);
};

template <class Backend, class LabelOf>
Groups grouped(Backend backend, Index n, Index count, LabelOf label_of) {
  Array<std::int32_t, 1> labels(backend.exec, {n});
  std::int32_t* label = labels.data();
  for_each(backend, n,
           [=] AMORPHA_HD(Index row) { label[row] = static_cast<std::int32_t>(label_of(row)); });
  Bins bins = sort_into_bins(backend, n, count, [=] AMORPHA_HD(Index row) { return label[row]; });
  return {count, std::move(labels), std::move(bins)};
}

/// The rows by group and then by `key_of` them, which has so many bits. Those that `label_of` gives
/// `count` come last.
template <class Backend, class KeyOf, class LabelOf>
Bins sorted_within_groups(Backend backend, Index n, Index count, int bits, KeyOf key_of,
                          LabelOf label_of) {
  Array<std::uint64_t, 1> keys(backend.exec, {n});
  Array<std::int32_t, 1> rows(backend.exec, {n});
  std::uint64_t* key = keys.data();
  std::int32_t* unsorted = rows.data();
  for_each(backend, n, [=] AMORPHA_HD(Index row) {
    key[row] = label_of(row) < count ? key_of(row) : 0;
    unsorted[row] = static_cast<std::int32_t>(row);
  });
  sort_pairs(backend, keys, rows, bits);
  const std::int32_t* by_key = rows.data();
  Bins bins =
      sort_into_bins(backend, n, count, [=] AMORPHA_HD(Index k) { return label_of(by_key[k]); });
  std::int32_t* item = bins.items.data();
  for_each(backend, n, [=] AMORPHA_HD(Index k) { item[k] = by_key[item[k]]; });
  return bins;
}

template <class Backend>
Groups GroupKernels<Backend>::one(Backend backend, Flags selected) {
  return grouped(backend, selected.size(), 1,
                 [=] AMORPHA_HD(Index row) -> int { return selected(row) ? 0 : 1; });
}

template <class Backend>
Groups GroupKernels<Backend>::by_slab(Backend backend, Positions positions, Flags selected,
                                      Slabs slabs) {
  return grouped(backend, selected.size(), slabs.count, [=] AMORPHA_HD(Index row) -> int {
    return selected(row) ? slabs.of(positions, row) : slabs.count;
  });
}

template <class Backend>
Groups GroupKernels<Backend>::refine(Backend backend, const Groups& groups, Values column) {
  constexpr double largest_integer = 0x1p53;
  const Index n = column.size();
  const Index none = groups.count;
  const std::int32_t* old_label = groups.labels.data();
  const auto label_of = [=] AMORPHA_HD(Index row) -> Index {
    return std::isnan(column(row)) ? none : old_label[row];
  };
  const Index odd = find_first(backend, n, [=] AMORPHA_HD(Index row) -> bool {
    const double value = column(row);
    return label_of(row) < none &&
           (value != std::floor(value) || std::abs(value) > largest_integer);
  });
  if (odd < n) {
    throw InvalidArgument(concat("a particle has the value ", fetch(backend.exec, &column(odd)),
                                 ", but classes go by integers or labels"));
  }
  const auto range_of = [=] AMORPHA_HD(Index row) -> Range<Index> {
    if (label_of(row) == none) return {};
    return {static_cast<Index>(column(row)), static_cast<Index>(column(row))};
  };
  const Range<Index> range = amorpha::reduce(backend, n, Range<Index>{}, range_of, Merge{});
  const auto span = static_cast<std::uint64_t>(range.high > range.low ? range.high - range.low : 1);
  const auto key_of = [=] AMORPHA_HD(Index row) -> std::uint64_t {
    return static_cast<std::uint64_t>(static_cast<Index>(column(row)) - range.low);
  };
  Bins bins = sorted_within_groups(backend, n, none, static_cast<int>(std::bit_width(span)), key_of,
                                   label_of);

  // A new group starts wherever the old one or the value changes, and at the first row without any.
  const std::int32_t* item = bins.items.data();
  const Index members = fetch(backend.exec, bins.starts.data() + none);
  Array<std::int32_t, 1> earlier(backend.exec, {members + 1});
  std::int32_t* before = earlier.data();
  for_each(backend, members + 1, [=] AMORPHA_HD(Index k) {
    const bool starts = k == 0 || k == members || old_label[item[k]] != old_label[item[k - 1]] ||
                        column(item[k]) != column(item[k - 1]);
    before[k] = starts ? 1 : 0;
  });
  exclusive_scan(backend, earlier.view());
  const std::int32_t count = fetch(backend.exec, before + members);
  Groups finer{count, Array<std::int32_t, 1>(backend.exec, {n}), std::move(bins)};
  finer.bins.starts = Array<std::int32_t, 1>(backend.exec, {Index{count} + 1});
  std::int32_t* label = finer.labels.data();
  std::int32_t* start = finer.bins.starts.data();
  for_each(backend, n + 1, [=] AMORPHA_HD(Index k) {
    if (k < n) label[item[k]] = k < members ? before[k + 1] - 1 : count;
    if (k == members || (k < members && before[k + 1] > before[k]))
      start[before[k]] = static_cast<std::int32_t>(k);
  });
  return finer;
}

template <class Backend>
Classes GroupKernels<Backend>::classify(Backend backend, std::span<const Values> columns,
                                        Flags selected) {
  Groups groups = one(backend, selected);
  for (const Values& column : columns) groups = refine(backend, groups, column);
  const Index width = std::ssize(columns);
  Array<double, 1> keys(backend.exec, {groups.count * width});
  const std::int32_t* item = groups.bins.items.data();
  const std::int32_t* start = groups.bins.starts.data();
  for (Index c = 0; c < width; ++c) {
    const Values column = columns[c];
    double* key = keys.data() + c;
    for_each(backend, groups.count,
             [=] AMORPHA_HD(Index group) { key[group * width] = column(item[start[group]]); });
  }
  return {std::move(groups), downloaded(backend.exec, keys.data(), keys.size())};
}

template <class Backend>
Groups GroupKernels<Backend>::regroup(Backend backend, const Groups& groups,
                                      const std::int32_t* targets, Index count) {
  const std::int32_t* label = groups.labels.data();
  const Index none = groups.count;
  return grouped(backend, groups.labels.size(), count, [=] AMORPHA_HD(Index row) -> Index {
    return label[row] < none ? targets[label[row]] : count;
  });
}

template <class Backend>
Groups GroupKernels<Backend>::intersect(Backend backend, const Groups& outer, const Groups& inner) {
  const std::int32_t* slow = outer.labels.data();
  const std::int32_t* fast = inner.labels.data();
  const Index width = inner.count;
  const Index count = outer.count * width;
  return grouped(backend, outer.labels.size(), count, [=] AMORPHA_HD(Index row) -> Index {
    const Index pair = slow[row] * width + fast[row];
    return fast[row] < width && pair < count ? pair : count;
  });
}

// The sorted rows are cut at every 256th and at each group's start, so that the work is even
// however uneven the groups are. Piece number (place / 256 + group) is then unique to each.
template <class Backend>
Array<double, 1> GroupKernels<Backend>::reduce(Backend backend, const Groups& groups, Values values,
                                               Flags selected, Reduction reduction,
                                               const double* means) {
  constexpr Index block = 256;
  const Index count = groups.count;
  const Statistic statistic = reduction.statistic;
  const std::int32_t* item = groups.bins.items.data();
  const std::int32_t* start = groups.bins.starts.data();
  const std::int32_t* label = groups.labels.data();
  const Index n = values.size();
  const Index blocks = (n + block - 1) / block;
  Array<Reduced, 1> pieces(backend.exec, {blocks + count});
  Reduced* piece = pieces.data();
  const auto reduce_block = [=] AMORPHA_HD(Index b) {
    const Index end = (b + 1) * block < n ? (b + 1) * block : n;
    for (Index k = b * block; k < end && label[item[k]] < count;) {
      const Index group = label[item[k]];
      Reduced total;
      for (; k < end && k < start[group + 1]; ++k) {
        const double value = values(item[k]);
        if (!selected(item[k]) || std::isnan(value)) continue;
        double term = value;
        if (statistic == Statistic::share_above) term = value > reduction.threshold ? 1.0 : 0.0;
        if (statistic == Statistic::share_below) term = value < reduction.threshold ? 1.0 : 0.0;
        if (statistic == Statistic::deviation)
          term = std::fma(value - means[group], value - means[group], 0.0);
        total.add({1, term}, statistic);
      }
      piece[b + group] = total;
    }
  };
  for_each(backend, blocks, reduce_block, 64);
  Array<double, 1> results(backend.exec, {count});
  double* result = results.data();
  for_each(backend, count, [=] AMORPHA_HD(Index group) {
    Reduced total;
    for (Index k = start[group]; k < start[group + 1]; k = (k / block + 1) * block)
      total.add(piece[k / block + group], statistic);
    if (statistic != Statistic::sum && statistic != Statistic::min && statistic != Statistic::max)
      total.value /= static_cast<double>(total.count);
    if (statistic == Statistic::deviation) total.value = std::sqrt(total.value);
    result[group] = total.count > 0 || statistic == Statistic::sum
                        ? total.value
                        : std::numeric_limits<double>::quiet_NaN();
  });
  return results;
}

template <class Backend>
Array<double, 1> GroupKernels<Backend>::median(Backend backend, const Groups& groups, Values values,
                                               Flags selected) {
  const Index count = groups.count;
  const std::int32_t* label = groups.labels.data();
  const auto key_of = [=] AMORPHA_HD(Index row) -> std::uint64_t { return order_key(values(row)); };
  const auto label_of = [=] AMORPHA_HD(Index row) -> Index {
    return selected(row) && !std::isnan(values(row)) ? label[row] : count;
  };
  const Bins bins = sorted_within_groups(backend, values.size(), count, 64, key_of, label_of);
  const std::int32_t* item = bins.items.data();
  const std::int32_t* start = bins.starts.data();
  Array<double, 1> results(backend.exec, {count});
  double* result = results.data();
  for_each(backend, count, [=] AMORPHA_HD(Index group) {
    const Index ends = Index{start[group]} + start[group + 1];
    result[group] = start[group] < start[group + 1]
                        ? 0.5 * values(item[(ends - 1) / 2]) + 0.5 * values(item[ends / 2])
                        : std::numeric_limits<double>::quiet_NaN();
  });
  return results;
}

}  // namespace amorpha::particles
