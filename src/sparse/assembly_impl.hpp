#pragma once

// Assembly sorts the triplets' places in the input, and then gathers their values.

#include <amorpha/sparse/assembly.hpp>

#include "sparse/grouping_impl.hpp"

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
