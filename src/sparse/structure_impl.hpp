#pragma once

// Operations that move a matrix's numbers without arithmetic. A number has `parts` elements, and a
// matrix that they give is still to be paired.

#include <cmath>

#include "sparse/complex.hpp"
#include "sparse/csr.hpp"

namespace amorpha::sparse {

template <class Backend>
struct StructureKernels {
  static void find_long_rows(Backend backend, Pattern& pattern);
  static Matrix prune(Backend backend, const Matrix& a, double tolerance);
  static Matrix without_blocks(Backend backend, const Matrix& a, bool is_wide);
  static Matrix with_blocks(Backend backend, const Matrix& a, Shape entries, Shape block);
  static Indices in_other_width(Backend backend, const StoredIndices& indices);
  static Values diagonal(Backend backend, const Matrix& a);
  static Values to_dense(Backend backend, const Matrix& a);
  /// See Csr::find.
  static Index find(Backend backend, const Matrix& a, Index row, Index column);
};

namespace restructuring {

template <class Backend, class I>
void find_long_rows(Backend backend, const I* offsets, Pattern& pattern) {
  const Index rows = pattern.shape.rows;
  const auto is_long = [=] AMORPHA_HD(Index row) -> Index {
    return offsets[row + 1] - offsets[row] > longest_plain_row ? 1 : 0;
  };
  const Index count = reduce(backend, rows, Index{0}, is_long, Sum{});
  if (count == 0) return;
  Array<Index, 1> place_array(backend.exec, {rows + 1});
  Index* places = place_array.data();
  for_each(backend, rows, [=] AMORPHA_HD(Index row) { places[row] = is_long(row); });
  scan_lengths(backend, place_array);
  pattern.long_rows = Array<Index, 1>(backend.exec, {count});
  pattern.segments_before = Array<Index, 1>(backend.exec, {count + 1});
  Index* long_rows = pattern.long_rows.data();
  Index* segments = pattern.segments_before.data();
  for_each(backend, rows, [=] AMORPHA_HD(Index row) {
    if (is_long(row) == 0) return;
    long_rows[places[row]] = row;
    segments[places[row]] = (offsets[row + 1] - offsets[row] - 1) / segment_length + 1;
  });
  pattern.segments = scan_lengths(backend, pattern.segments_before);
}

template <class Backend, class T, class I>
Matrix prune(Backend backend, Csr<T, I> a, int parts, Index entries, double tolerance) {
  Array<I, 1> place_array(backend.exec, {entries + 1});
  I* places = place_array.data();
  for_each(backend, entries, [=] AMORPHA_HD(Index entry) {
    bool is_small = true;
    const T* block = a.block(entry);
    for (Index k = 0; k < a.area(); k += parts) {
      is_small &=
          (parts == 1 ? std::abs(block[k]) : magnitude(block[k], block[k + 1])) <= tolerance;
    }
    places[entry] = is_small ? 0 : 1;
  });
  const Index kept = scan_lengths(backend, place_array);
  Array<I, 1> offset_array(backend.exec, {a.rows.count + 1});
  Array<I, 1> column_array(backend.exec, {kept});
  Array<T, 1> value_array(backend.exec, {kept * a.area()});
  I* offsets = offset_array.data();
  I* columns = column_array.data();
  T* values = value_array.data();
  for_each(backend, a.rows.count + 1,
           [=] AMORPHA_HD(Index row) { offsets[row] = places[a.rows.offsets[row]]; });
  for_each(backend, entries, [=] AMORPHA_HD(Index entry) {
    const I place = places[entry];
    if (places[entry + 1] == place) return;
    columns[place] = a.rows.columns[entry];
    for (Index k = 0; k < a.area(); ++k) values[place * a.area() + k] = a.block(entry)[k];
  });
  return {make_pattern(backend.exec, {a.rows.count, a.rows.width}, std::move(offset_array),
                       std::move(column_array)),
          {a.height, a.width},
          std::move(value_array)};
}

/// `J` is the result's index type.
template <class J, class Backend, class T, class I>
Matrix without_blocks(Backend backend, Csr<T, I> a, int parts, Shape shape, Index stored) {
  const int width = a.width / parts;
  Array<J, 1> offset_array(backend.exec, {shape.rows + 1});
  Array<J, 1> column_array(backend.exec, {stored});
  Array<T, 1> value_array(backend.exec, {stored * parts});
  J* offsets = offset_array.data();
  J* columns = column_array.data();
  T* values = value_array.data();
  for_each(backend, shape.rows + 1, [=] AMORPHA_HD(Index line) {
    if (line == shape.rows) {
      offsets[line] = static_cast<J>(stored);
      return;
    }
    const Index row = line / a.height;
    const Index inside = line % a.height * width;
    Index place = Index{a.rows.begin(row)} * a.height * width + inside * a.rows.length(row);
    offsets[line] = static_cast<J>(place);
    for (Index entry = a.rows.begin(row); entry < a.rows.end(row); ++entry) {
      for (Index k = 0; k < width; ++k, ++place) {
        columns[place] = static_cast<J>(Index{a.rows.columns[entry]} * width + k);
        for (int part = 0; part < parts; ++part) {
          values[place * parts + part] = a.block(entry)[(inside + k) * parts + part];
        }
      }
    }
  });
  return {make_pattern(backend.exec, shape, std::move(offset_array), std::move(column_array)),
          {1, parts},
          std::move(value_array)};
}

/// Merges each row's lines twice: once to count its blocks, and once to write them.
template <class Backend, class T, class I>
Matrix with_blocks(Backend backend, Csr<T, I> a, Shape shape, Shape block) {
  const Index parts = a.width;
  const Index height = block.rows;
  const auto width = static_cast<I>(block.columns);
  Array<I, 1> cursor_array(backend.exec, {a.rows.count});
  Array<I, 1> offset_array(backend.exec, {shape.rows + 1});
  I* offsets = offset_array.data();
  I* all_cursors = cursor_array.data();
  I* columns = nullptr;
  T* values = nullptr;
  Array<I, 1> column_array;
  Array<T, 1> value_array;
  for (const bool writes : {false, true}) {
    for_each(backend, shape.rows, [=] AMORPHA_HD(Index row) {
      const I* starts = a.rows.offsets + row * height;
      I* cursors = all_cursors + row * height;
      for (Index r = 0; r < height; ++r) cursors[r] = starts[r];
      Index entry = writes ? offsets[row] : 0;
      for (;; ++entry) {
        auto least = static_cast<I>(a.rows.width);
        for (Index r = 0; r < height; ++r) {
          if (cursors[r] < starts[r + 1]) least = Least{}(least, a.rows.columns[cursors[r]]);
        }
        if (least == a.rows.width) break;
        const I first = least / width * width;
        if (writes) columns[entry] = least / width;
        for (Index r = 0; r < height; ++r) {
          I cursor = cursors[r];
          for (I c = 0; c < width; ++c) {
            const bool is_stored = cursor < starts[r + 1] && a.rows.columns[cursor] == first + c;
            if (writes) {
              T* number = values + ((entry * height + r) * width + c) * parts;
              number[0] = is_stored ? a.values[cursor * parts] : 0;
              if (parts == 2) number[1] = is_stored ? a.values[cursor * parts + 1] : 0;
            }
            cursor += is_stored ? 1 : 0;
          }
          cursors[r] = cursor;
        }
      }
      if (!writes) offsets[row] = static_cast<I>(entry);
    });
    if (writes) break;
    column_array = Array<I, 1>(backend.exec, {scan_lengths(backend, offset_array)});
    value_array = Array<T, 1>(backend.exec, {column_array.size() * height * width * parts});
    columns = column_array.data();
    values = value_array.data();
  }
  return {make_pattern(backend.exec, shape, std::move(offset_array), std::move(column_array)),
          {height, width * parts},
          std::move(value_array)};
}

template <class Backend, class T, class I>
Values diagonal(Backend backend, Csr<T, I> a, int parts, Index length) {
  Array<T, 1> result(backend.exec, {length * parts});
  T* values = result.data();
  for_each(backend, length, [=] AMORPHA_HD(Index k) {
    const Index place = a.find(k, k * parts);
    for (int part = 0; part < parts; ++part) {
      values[k * parts + part] = place < 0 ? T{0} : a.values[place + part];
    }
  });
  return result;
}

template <class Backend, class T, class I>
Values to_dense(Backend backend, Csr<T, I> a, Shape shape) {
  Array<T, 1> result(backend.exec, {shape.rows * shape.columns});
  fill(backend, result, T{0});
  T* dense = result.data();
  for_each(backend, shape.rows, [=] AMORPHA_HD(Index line) {
    const Index row = line / a.height;
    for (Index entry = a.rows.begin(row); entry < a.rows.end(row); ++entry) {
      T* to = dense + line * shape.columns + Index{a.rows.columns[entry]} * a.width;
      for (Index k = 0; k < a.width; ++k) to[k] = a.block(entry)[line % a.height * a.width + k];
    }
  });
  return result;
}

template <class Backend, class T, class I>
Index find(Backend backend, Csr<T, I> a, Index row, Index column) {
  return reduce(
      backend, 1, Index{0}, [=] AMORPHA_HD(Index) -> Index { return a.find(row, column); }, Sum{});
}

}  // namespace restructuring

template <class Backend>
void StructureKernels<Backend>::find_long_rows(Backend backend, Pattern& pattern) {
  std::visit(
      [&](const auto& offsets) { restructuring::find_long_rows(backend, offsets.data(), pattern); },
      pattern.offsets);
}

template <class Backend>
Matrix StructureKernels<Backend>::prune(Backend backend, const Matrix& a, double tolerance) {
  return with_csr(a, [&](auto csr) {
    return restructuring::prune(backend, csr, a.parts(), a.entries(), tolerance);
  });
}

template <class Backend>
Matrix StructureKernels<Backend>::without_blocks(Backend backend, const Matrix& a, bool is_wide) {
  return with_csr(a, [&]<class T, class I>(Csr<T, I> csr) {
    return is_wide
               ? restructuring::without_blocks<std::int64_t>(backend, csr, a.parts(), a.shape(),
                                                             a.stored())
               : restructuring::without_blocks<I>(backend, csr, a.parts(), a.shape(), a.stored());
  });
}

template <class Backend>
Matrix StructureKernels<Backend>::with_blocks(Backend backend, const Matrix& a, Shape entries,
                                              Shape block) {
  return with_csr(
      a, [&](auto csr) { return restructuring::with_blocks(backend, csr, entries, block); });
}

template <class Backend>
Indices StructureKernels<Backend>::in_other_width(Backend backend, const StoredIndices& indices) {
  if (const auto* narrow = std::get_if<Storage<std::int32_t>>(&indices)) {
    return converted<std::int64_t>(backend, narrow->data(), narrow->size());
  }
  const auto& wide = std::get<Storage<std::int64_t>>(indices);
  return converted<std::int32_t>(backend, wide.data(), wide.size());
}

template <class Backend>
Values StructureKernels<Backend>::diagonal(Backend backend, const Matrix& a) {
  const Index length = std::min(a.shape().rows, a.shape().columns);
  return with_csr(
      a, [&](auto csr) { return restructuring::diagonal(backend, csr, a.parts(), length); });
}

template <class Backend>
Values StructureKernels<Backend>::to_dense(Backend backend, const Matrix& a) {
  const Shape shape{a.shape().rows, a.shape().columns * a.parts()};
  return with_csr(a, [&](auto csr) { return restructuring::to_dense(backend, csr, shape); });
}

template <class Backend>
Index StructureKernels<Backend>::find(Backend backend, const Matrix& a, Index row, Index column) {
  return with_csr(
      a, [&](auto csr) { return restructuring::find(backend, csr, row, column * a.parts()); });
}

}  // namespace amorpha::sparse
