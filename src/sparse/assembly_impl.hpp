#pragma once

// Assembly sorts the triplets' places in the input, and then gathers their values.
//
// A key holds the row above the column. A stable radix sort takes only the row's bits, which
// halves its passes; within a row, a triplet then finds its rank by looking at the others. That is
// quadratic in a row's length, so the keys of long rows are sorted whole instead.

#include <amorpha/sparse/assembly.hpp>

#include "sparse/csr.hpp"
#include "sparse/mask_impl.hpp"
#include "sparse/numbers.hpp"

namespace amorpha::sparse {

struct AssemblyPlan::Data {
  AssemblyOptions options;
  std::shared_ptr<const Pattern> pattern;
  Indices order;       ///< (triplets): their places in the input, by entry and then rising.
  Indices starts;      ///< (entries + 1): where each entry's triplets start in `order`.
  Index given = 0;     ///< The triplets of the input.
  Index triplets = 0;  ///< Those that no mask skips.
  Index entries = 0;
};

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

template <class Backend>
struct AssemblyKernels {
  static void group(Backend backend, const Coordinates& coordinates,
                    const std::optional<Numbers>& mask, bool is_wide, AssemblyPlan::Data& plan);
  /// The first number that is not 0 and that no mask skips, or their count.
  static Index first_nonzero(Backend backend, const Numbers& numbers,
                             const std::optional<Numbers>& mask);
  /// `values` are parts, two for each number of a complex matrix.
  static void fill(Backend backend, const AssemblyPlan::Data& plan, const Numbers& values,
                   Matrix& matrix);
  static Indices expand_offsets(Backend backend, const Numbers& offsets, Index entries);
};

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

template <class Backend>
Index first_nonzero(Backend backend, Numbers numbers, Numbers mask, bool has_mask) {
  return find_first(backend, numbers.size(), [=] AMORPHA_HD(Index k) -> bool {
    return numbers.index(k) != 0 && (!has_mask || mask.is_true(k));
  });
}

template <class I, class Backend>
void group(Backend backend, const Coordinates& coordinates, const std::optional<Numbers>& mask,
           AssemblyPlan::Data& plan) {
  Grouping<I> groups =
      mask ? group_kept<I>(backend, coordinates, *mask) : group_all<I>(backend, coordinates);
  plan.given = coordinates.rows.size();
  plan.triplets = groups.order.size();
  plan.entries = groups.columns.size();
  if (plan.options.duplicates == Duplicates::error && plan.entries < plan.triplets) {
    refuse_duplicates(backend, coordinates, groups);
  }
  plan.order = std::move(groups.order);
  plan.starts = std::move(groups.starts);
  plan.pattern = make_pattern(backend.exec, coordinates.shape, std::move(groups.offsets),
                              std::move(groups.columns));
}

template <bool HasBlocks, class I, class Backend, class Source, class T>
void gather_values(Backend backend, const AssemblyPlan::Data& plan, Source source, Index area,
                   T* values) {
  constexpr Index lookahead = 24;
  const I* order = std::get<Array<I, 1>>(plan.order).data();
  const I* starts = std::get<Array<I, 1>>(plan.starts).data();
  const Index triplets = plan.triplets;
  const bool takes_last = plan.options.duplicates == Duplicates::last;
  for_each(backend, plan.entries * area, [=] AMORPHA_HD(Index place) {
    const Index each = HasBlocks ? area : 1;
    const Index entry = place / each;
    const Index inside = place % each;
    const I end = starts[entry + 1];
    I k = takes_last ? end - 1 : starts[entry];
    if (k + lookahead < triplets) prefetch(source.address(order[k + lookahead] * each));
    T sum = source.template value<T>(order[k] * each + inside);
    while (++k < end) sum += source.template value<T>(order[k] * each + inside);
    values[place] = sum;
  });
}

template <class Backend, class T, class I>
void fill(Backend backend, const AssemblyPlan::Data& plan, const Numbers& source, Matrix& matrix,
          Csr<T, I> csr) {
  T* values = matrix.values<T>().data();
  if (const auto stride = source.single_stride();
      stride && source.type() == number_type<T> && csr.area() == 1) {
    gather_values<false, I>(backend, plan, Strided<T>{source.address(0), *stride}, 1, values);
  } else {
    gather_values<true, I>(backend, plan, source, csr.area(), values);
  }
}

/// Each entry's row. An entry searches for it, so that a long row is shared among threads.
template <class I, class Backend>
Array<I, 1> expand_offsets(Backend backend, Numbers given, Index entries) {
  const Index rows = given.size() - 1;
  Array<Index, 1> offset_array(backend.exec, {rows + 1});
  Index* offsets = offset_array.data();
  const Index bad = find_first(backend, rows + 1, [=] AMORPHA_HD(Index row) -> bool {
    const Index offset = offsets[row] = given.index(row);
    return (row == 0 ? offset != 0 : offset < given.index(row - 1)) ||
           (row == rows && offset != entries);
  });
  require(bad > rows, "from_csr: the offsets must rise from 0 to the number of entries, ", entries,
          ", but offset ", bad, " does not");
  Array<I, 1> row_array(backend.exec, {entries});
  I* row_of = row_array.data();
  constexpr Index run = 16;
  for_each(backend, (entries + run - 1) / run, [=] AMORPHA_HD(Index part) {
    Index row = 0;
    for (Index entry = part * run; entry < entries && entry < (part + 1) * run; ++entry) {
      if (offsets[row + 1] <= entry) {
        const bool is_next = offsets[row + 2] > entry;
        row = is_next ? row + 1 : lower_bound(offsets, row, rows, entry + 1) - 1;
      }
      row_of[entry] = static_cast<I>(row);
    }
  });
  return row_array;
}

}  // namespace assembling

template <class Backend>
void AssemblyKernels<Backend>::group(Backend backend, const Coordinates& coordinates,
                                     const std::optional<Numbers>& mask, bool is_wide,
                                     AssemblyPlan::Data& plan) {
  if (is_wide) {
    assembling::group<std::int64_t>(backend, coordinates, mask, plan);
  } else {
    assembling::group<std::int32_t>(backend, coordinates, mask, plan);
  }
}

template <class Backend>
Index AssemblyKernels<Backend>::first_nonzero(Backend backend, const Numbers& numbers,
                                              const std::optional<Numbers>& mask) {
  return assembling::first_nonzero(backend, numbers, mask.value_or(numbers), mask.has_value());
}

template <class Backend>
void AssemblyKernels<Backend>::fill(Backend backend, const AssemblyPlan::Data& plan,
                                    const Numbers& values, Matrix& matrix) {
  with_csr(matrix, [&](auto csr) { assembling::fill(backend, plan, values, matrix, csr); });
}

template <class Backend>
Indices AssemblyKernels<Backend>::expand_offsets(Backend backend, const Numbers& offsets,
                                                 Index entries) {
  if (offsets.size() > narrow_limit()) {
    return assembling::expand_offsets<std::int64_t>(backend, offsets, entries);
  }
  return assembling::expand_offsets<std::int32_t>(backend, offsets, entries);
}

}  // namespace amorpha::sparse
