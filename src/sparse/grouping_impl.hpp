#pragma once

// Groups triplets by entry.
//
// A key holds the row above the column. A stable radix sort takes only the row's bits, which
// halves its passes; within a row, a triplet then finds its rank by looking at the others. That is
// quadratic in a row's length, so the keys of long rows are sorted whole instead.

#include "sparse/csr.hpp"
#include "sparse/mask_impl.hpp"
#include "sparse/numbers.hpp"

namespace amorpha::sparse {

/// The rows and columns of triplets, as keys.
struct Coordinates {
  Numbers rows;
  Numbers columns;
  Shape shape;  ///< In entries.
  int row_bits;
  int column_bits;

  [[nodiscard]] AMORPHA_HD bool contains(Index row, Index column) const {
    return (static_cast<std::uint64_t>(row) < static_cast<std::uint64_t>(shape.rows)) &
           (static_cast<std::uint64_t>(column) < static_cast<std::uint64_t>(shape.columns));
  }
  [[nodiscard]] AMORPHA_HD std::uint64_t key(Index row, Index column) const {
    return static_cast<std::uint64_t>(row) << column_bits | static_cast<std::uint64_t>(column);
  }
  [[nodiscard]] AMORPHA_HD std::uint64_t column_mask() const {
    return (std::uint64_t{1} << column_bits) - 1;
  }
};

/// Triplets sorted by entry, as in AssemblyPlan::Data and Pattern.
template <class I>
struct Grouping {
  Array<I, 1> offsets, columns, order, starts;
};

/// Throws the error for a triplet whose row or column is bad.
[[noreturn]] void refuse_triplet(const Executor& exec, const Coordinates& coordinates, Index place);

/// A quicker way for the CPU, in assembly_buckets.cpp. It gives nothing for bad or very uneven
/// input.
template <class I>
std::optional<Grouping<I>> group_in_buckets(Cpu backend, const Coordinates& coordinates);

namespace assembling {

/// Puts the triplets of each row in order of column, and equal ones in the order they have.
template <class Backend, class I>
void rank_within_rows(Backend backend, const Coordinates& coordinates, const I* row_starts,
                      Array<std::uint64_t, 1>& keys, Array<I, 1>& order) {
  using Column = std::make_unsigned_t<I>;
  const Array<std::uint64_t, 1> old_keys = std::exchange(keys, {backend.exec, keys.shape()});
  const Array<I, 1> old_order = std::exchange(order, {backend.exec, order.shape()});
  const std::uint64_t* from_keys = old_keys.data();
  const I* from_order = old_order.data();
  std::uint64_t* to_keys = keys.data();
  I* to_order = order.data();
  const int column_bits = coordinates.column_bits;
  for_each(backend, keys.size(), [=] AMORPHA_HD(Index k) {
    const std::uint64_t key = from_keys[k];
    const I begin = row_starts[key >> column_bits];
    const auto length = static_cast<int>(row_starts[(key >> column_bits) + 1] - begin);
    const auto own = static_cast<int>(k - begin);
    const std::uint64_t* row = from_keys + begin;
    // The row's bits cancel in a difference, whose sign then says which column is first.
    I rank = begin;
    for (int other = 0; other < length; ++other) {
      const Column lead = static_cast<Column>(row[other]) - static_cast<Column>(key);
      rank += static_cast<I>((lead - Column{other < own}) >> (8 * sizeof(I) - 1));
    }
    to_keys[rank] = key;
    to_order[rank] = from_order[k];
  });
}

/// Sorts the keys and their places, and gives where each row starts.
template <class Backend, class I>
Array<I, 1> sort_triplets(Backend backend, Coordinates coordinates, Array<std::uint64_t, 1>& keys,
                          Array<I, 1>& order) {
  constexpr double most_comparisons_each = 256.0;
  const Index n = keys.size();
  const int key_bits = coordinates.row_bits + coordinates.column_bits;
  sort_pairs(backend, keys, order, key_bits, coordinates.column_bits);

  const Index rows = coordinates.shape.rows;
  Array<I, 1> row_starts(backend.exec, {rows + 1});
  I* starts = row_starts.data();
  const std::uint64_t* sorted = keys.data();
  for_each(backend, rows + 1, [=] AMORPHA_HD(Index row) {
    starts[row] = lower_bound(sorted, I{0}, static_cast<I>(n), coordinates.key(row, 0));
  });
  const auto squared_length = [=] AMORPHA_HD(Index row) -> double {
    const auto length = static_cast<double>(starts[row + 1] - starts[row]);
    return length * length;
  };
  if (reduce(backend, rows, 0.0, squared_length, Sum{}) <=
      most_comparisons_each * static_cast<double>(n)) {
    rank_within_rows(backend, coordinates, starts, keys, order);
  } else {
    sort_pairs(backend, keys, order, key_bits);
  }
  return row_starts;
}

template <class I, class Backend>
Grouping<I> group_by_sorting(Backend backend, Coordinates coordinates) {
  const Executor& exec = backend.exec;
  const Index n = coordinates.rows.size();
  Grouping<I> result;
  Array<std::uint64_t, 1> key_array(exec, {n});
  result.order = Array<I, 1>(exec, {n});
  std::uint64_t* new_keys = key_array.data();
  I* order = result.order.data();
  const Index bad = find_first(backend, n, [=] AMORPHA_HD(Index k) -> bool {
    const Index row = coordinates.rows.index(k);
    const Index column = coordinates.columns.index(k);
    new_keys[k] = coordinates.key(row, column);
    order[k] = static_cast<I>(k);
    return !coordinates.contains(row, column);
  });
  if (bad < n) refuse_triplet(exec, coordinates, bad);
  result.offsets = sort_triplets(backend, coordinates, key_array, result.order);

  const std::uint64_t* keys = key_array.data();
  Array<I, 1> entry_array(exec, {n + 1});
  I* entries_before = entry_array.data();
  for_each(backend, n, [=] AMORPHA_HD(Index k) {
    entries_before[k] = k == 0 || keys[k] != keys[k - 1] ? 1 : 0;
  });
  const Index entries = scan_lengths(backend, entry_array);
  result.columns = Array<I, 1>(exec, {entries});
  result.starts = Array<I, 1>(exec, {entries + 1});
  I* columns = result.columns.data();
  I* starts = result.starts.data();
  const std::uint64_t column_mask = coordinates.column_mask();
  for_each(backend, n + 1, [=] AMORPHA_HD(Index k) {
    const I entry = entries_before[k];
    if (k < n && entries_before[k + 1] == entry) return;
    starts[entry] = static_cast<I>(k);
    if (k < n) columns[entry] = static_cast<I>(keys[k] & column_mask);
  });
  I* offsets = result.offsets.data();
  for_each(backend, result.offsets.size(),
           [=] AMORPHA_HD(Index row) { offsets[row] = entries_before[offsets[row]]; });
  return result;
}

template <class Backend, class I>
void refuse_duplicates(Backend backend, const Coordinates& coordinates, const Grouping<I>& groups) {
  const I* order = groups.order.data();
  const I* starts = groups.starts.data();
  const Index n = groups.order.size();
  const Index given = coordinates.rows.size();
  const Index entries = groups.columns.size();
  const auto repeat_in = [=] AMORPHA_HD(Index entry) -> Index {
    return starts[entry + 1] - starts[entry] > 1 ? order[starts[entry] + 1] : given;
  };
  const Index repeat = reduce(backend, entries, given, repeat_in, Least{});
  const Index place =
      find_first(backend, n, [=] AMORPHA_HD(Index k) -> bool { return Index{order[k]} == repeat; });
  const auto read = [&](const Numbers& numbers) { return numbers.text(backend.exec, repeat); };
  throw InvalidArgument(concat("from_triplets: triplet ", repeat, " repeats row ",
                               read(coordinates.rows), ", column ", read(coordinates.columns),
                               " of triplet ", fetch(backend.exec, order + place - 1),
                               ", and duplicates are set to be an error"));
}

template <class I, class Backend>
Grouping<I> group_all(Backend backend, const Coordinates& coordinates) {
  if constexpr (std::is_same_v<Backend, Cpu>) {
    if (auto groups = group_in_buckets<I>(backend, coordinates)) return std::move(*groups);
  }
  return group_by_sorting<I>(backend, coordinates);
}

/// Groups a copy of the indices that the mask keeps, and then restores their places in the input.
template <class I, class Backend>
Grouping<I> group_kept(Backend backend, Coordinates all, const Numbers& mask) {
  const Executor& exec = backend.exec;
  const Array<I, 1> place_array = true_places<I>(backend, mask);
  const Index n = place_array.size();
  Array<I, 1> row_array(exec, {n});
  Array<I, 1> column_array(exec, {n});
  const I* places = place_array.data();
  I* rows = row_array.data();
  I* columns = column_array.data();
  const Index bad = find_first(backend, n, [=] AMORPHA_HD(Index k) -> bool {
    const Index row = all.rows.index(places[k]);
    const Index column = all.columns.index(places[k]);
    rows[k] = static_cast<I>(row);
    columns[k] = static_cast<I>(column);
    return !all.contains(row, column);
  });
  if (bad < n) refuse_triplet(exec, all, fetch(exec, places + bad));
  Coordinates kept = all;
  kept.rows = Numbers(exec, row_array.view(), "the rows");
  kept.columns = Numbers(exec, column_array.view(), "the columns");
  Grouping<I> groups = group_all<I>(backend, kept);
  I* order = groups.order.data();
  for_each(backend, n, [=] AMORPHA_HD(Index k) { order[k] = places[order[k]]; });
  return groups;
}

}  // namespace assembling

}  // namespace amorpha::sparse
