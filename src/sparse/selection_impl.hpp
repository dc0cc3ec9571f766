#pragma once

#include "sparse/mask_impl.hpp"

namespace amorpha::sparse {

/// Checked indices; none stands for all in their order.
using IndexList = std::optional<Array<Index, 1>>;

template <class Backend>
struct SelectionKernels {
  /// The indices, each below `count`, that an array of them or a mask stands for.
  /// @throws InvalidArgument that starts with `name`.
  static Array<Index, 1> listed(Backend backend, const AnyView& selection, Index count,
                                std::string_view name);
  /// Whether each index is above the one before.
  static bool rises(Backend backend, const Array<Index, 1>& indices);
  /// For columns that rise. It gives parts, or nothing if the result needs wider indices.
  static std::optional<Matrix> take(Backend backend, const Matrix& a, const IndexList& rows,
                                    const IndexList& columns);
  static Values values_at(Backend backend, const Matrix& a, const Array<Index, 1>& rows,
                          const Array<Index, 1>& columns);
};

namespace selecting {

template <class Backend>
Array<Index, 1> checked_indices(Backend backend, Numbers given, Index count,
                                std::string_view name) {
  Array<Index, 1> result(backend.exec, {given.size()});
  Index* indices = result.data();
  const Index bad = find_first(backend, given.size(), [=] AMORPHA_HD(Index k) -> bool {
    const Index index = indices[k] = given.index(k);
    return index < 0 || index >= count;
  });
  if (bad < given.size()) {
    throw InvalidArgument(concat(name, " have ", given.text(backend.exec, bad), " at place ", bad,
                                 ", but must be whole numbers from 0 to ", count - 1));
  }
  return result;
}

template <class Backend>
bool rises(Backend backend, const Index* indices, Index count) {
  return count == find_first(backend, count, [=] AMORPHA_HD(Index k) -> bool {
           return k > 0 && indices[k] <= indices[k - 1];
         });
}

/// The place of each of `count` indices in a list without repeats, or −1.
template <class Backend>
Array<Index, 1> places_in(Backend backend, const Array<Index, 1>& list, Index count) {
  Array<Index, 1> result(backend.exec, {count});
  fill(backend, result, Index{-1});
  Index* places = result.data();
  const Index* indices = list.data();
  for_each(backend, list.size(), [=] AMORPHA_HD(Index k) { places[indices[k]] = k; });
  return result;
}

/// The numbers that a submatrix takes from `a`. A null list stands for all.
template <class T, class I>
struct Taken {
  Csr<T, I> a;
  int parts;
  const Index* rows;
  const Index* new_columns;

  /// Calls `visit(column, its parts)` along a row of the submatrix.
  template <class Visit>
  AMORPHA_HD void along(Index new_row, Visit visit) const {
    const Index line = rows == nullptr ? new_row : rows[new_row];
    const Index row = line / a.height;
    const Index inside = line % a.height * a.width;
    const int width = a.width / parts;
    for (Index entry = a.rows.begin(row); entry < a.rows.end(row); ++entry) {
      for (Index k = 0; k < width; ++k) {
        const Index old = Index{a.rows.columns[entry]} * width + k;
        const Index column = new_columns == nullptr ? old : new_columns[old];
        if (column >= 0) visit(column, a.block(entry) + inside + k * parts);
      }
    }
  }
};

template <class Backend, class T, class I>
std::optional<Matrix> take(Backend backend, Taken<T, I> taken, Shape shape) {
  Array<Index, 1> offset_array(backend.exec, {shape.rows + 1});
  Index* offsets = offset_array.data();
  for_each(backend, shape.rows, [=] AMORPHA_HD(Index row) {
    Index length = 0;
    taken.along(row, [&](Index, const T*) { ++length; });
    offsets[row] = length;
  });
  const Index entries = scan_lengths(backend, offset_array);
  if (!fits<I>(std::max({entries, shape.rows, shape.columns}))) return std::nullopt;

  Array<I, 1> column_array(backend.exec, {entries});
  Array<T, 1> value_array(backend.exec, {entries * taken.parts});
  I* columns = column_array.data();
  T* values = value_array.data();
  for_each(backend, shape.rows, [=] AMORPHA_HD(Index row) {
    Index entry = offsets[row];
    taken.along(row, [&](Index column, const T* number) {
      for (int k = 0; k < taken.parts; ++k) values[entry * taken.parts + k] = number[k];
      columns[entry++] = static_cast<I>(column);
    });
  });
  return Matrix(make_pattern(backend.exec, shape, converted<I>(backend, offsets, shape.rows + 1),
                             std::move(column_array)),
                {1, taken.parts}, std::move(value_array));
}

template <class Backend, class T, class I>
Values values_at(Backend backend, Csr<T, I> a, int parts, const Index* rows, const Index* columns,
                 Index count) {
  Array<T, 1> result(backend.exec, {count * parts});
  T* values = result.data();
  for_each(backend, count, [=] AMORPHA_HD(Index k) {
    const Index place = a.find(rows[k], columns[k] * parts);
    for (int part = 0; part < parts; ++part) {
      values[k * parts + part] = place < 0 ? T{0} : a.values[place + part];
    }
  });
  return result;
}

}  // namespace selecting

template <class Backend>
Array<Index, 1> SelectionKernels<Backend>::listed(Backend backend, const AnyView& selection,
                                                  Index count, std::string_view name) {
  const bool is_mask = selection.type == NumberType::boolean;
  const Numbers given(backend.exec, selection, name, is_mask);
  if (!is_mask) return selecting::checked_indices(backend, given, count, name);
  require(given.size() == count, name, " are a mask of ", given.size(), " elements, but ", count,
          " are needed");
  return true_places<Index>(backend, given);
}

template <class Backend>
bool SelectionKernels<Backend>::rises(Backend backend, const Array<Index, 1>& indices) {
  return selecting::rises(backend, indices.data(), indices.size());
}

template <class Backend>
std::optional<Matrix> SelectionKernels<Backend>::take(Backend backend, const Matrix& a,
                                                      const IndexList& rows,
                                                      const IndexList& columns) {
  const Shape shape{rows ? rows->size() : a.shape().rows,
                    columns ? columns->size() : a.shape().columns};
  Array<Index, 1> new_columns;
  if (columns) new_columns = selecting::places_in(backend, *columns, a.shape().columns);
  return with_csr(a, [&]<class T, class I>(Csr<T, I> csr) {
    const selecting::Taken<T, I> taken{csr, a.parts(), rows ? rows->data() : nullptr,
                                       new_columns.data()};
    return selecting::take(backend, taken, shape);
  });
}

template <class Backend>
Values SelectionKernels<Backend>::values_at(Backend backend, const Matrix& a,
                                            const Array<Index, 1>& rows,
                                            const Array<Index, 1>& columns) {
  return with_csr(a, [&](auto csr) {
    return selecting::values_at(backend, csr, a.parts(), rows.data(), columns.data(), rows.size());
  });
}

}  // namespace amorpha::sparse
