#pragma once

#include "sparse/csr.hpp"

namespace amorpha::sparse {

enum class Combination : std::uint8_t { sum, difference, product, complex_product };

template <class Backend>
struct ElementwiseKernels {
  /// A BinaryOperation on matrices of one shape and block, both real or both complex.
  static std::optional<Matrix> combine(Backend backend, const Matrix& a, const Matrix& b,
                                       Combination how);
  /// Converts to the precision, then multiplies.
  static Matrix scale(Backend backend, const Matrix& a, double factor, Precision precision);
};

namespace combining {

template <class T>
AMORPHA_HD T combined(T a, T b, Combination how) {
  return how == Combination::product ? a * b : (how == Combination::sum ? a + b : a - b);
}

/// Element k of the product of two arrays of complex numbers' parts.
template <class T>
AMORPHA_HD T product_part(const T* a, const T* b, Index k) {
  return k % 2 == 0 ? a[k] * b[k] - a[k + 1] * b[k + 1] : a[k - 1] * b[k] + a[k] * b[k - 1];
}

/// Calls `visit(column, entry of a, entry of b)` for each column of the result, with −1 for an
/// entry that is not there.
template <class I, class Visit>
AMORPHA_HD void merge_row(const Rows<I>& a, const Rows<I>& b, Index row, Combination how,
                          Visit visit) {
  constexpr I none = std::numeric_limits<I>::max();
  const bool takes_either = how == Combination::sum || how == Combination::difference;
  const I a_end = a.end(row);
  const I b_end = b.end(row);
  for (I i = a.begin(row), j = b.begin(row); i < a_end || j < b_end;) {
    const I left = i < a_end ? a.columns[i] : none;
    const I right = j < b_end ? b.columns[j] : none;
    const I from_a = left <= right ? i++ : -1;
    const I from_b = right <= left ? j++ : -1;
    if (takes_either || left == right) visit(Least{}(left, right), from_a, from_b);
  }
}

template <class Backend, class T, class I>
std::optional<Matrix> merge(Backend backend, Csr<T, I> a, Csr<T, I> b, Combination how) {
  const Index rows = a.rows.count;
  Array<Index, 1> length_array(backend.exec, {rows + 1});
  Index* lengths = length_array.data();
  for_each(backend, rows, [=] AMORPHA_HD(Index row) {
    Index length = 0;
    merge_row(a.rows, b.rows, row, how, [&](I, I, I) { ++length; });
    lengths[row] = length;
  });
  const Index entries = scan_lengths(backend, length_array);
  if (!fits<I>(entries)) return std::nullopt;

  Array<I, 1> column_array(backend.exec, {entries});
  Array<T, 1> value_array(backend.exec, {entries * a.area()});
  const Index* offsets = lengths;
  I* columns = column_array.data();
  T* values = value_array.data();
  for_each(backend, rows, [=] AMORPHA_HD(Index row) {
    Index entry = offsets[row];
    merge_row(a.rows, b.rows, row, how, [&](I column, I from_a, I from_b) {
      for (Index k = 0; k < a.area(); ++k) {
        values[entry * a.area() + k] = how == Combination::complex_product
                                           ? product_part(a.block(from_a), b.block(from_b), k)
                                           : combined(from_a < 0 ? T{0} : a.block(from_a)[k],
                                                      from_b < 0 ? T{0} : b.block(from_b)[k], how);
      }
      columns[entry++] = column;
    });
  });
  return Matrix(make_pattern(backend.exec, {rows, a.rows.width},
                             converted<I>(backend, offsets, rows + 1), std::move(column_array)),
                {a.height, a.width}, std::move(value_array));
}

template <class Backend, class T>
Array<T, 1> combine_values(Backend backend, const T* a, const T* b, Index size, Combination how) {
  Array<T, 1> result(backend.exec, {size});
  T* values = result.data();
  for_each(backend, size, [=] AMORPHA_HD(Index k) {
    values[k] =
        how == Combination::complex_product ? product_part(a, b, k) : combined(a[k], b[k], how);
  });
  return result;
}

template <class To, class Backend, class From>
Array<To, 1> scale_values(Backend backend, const From* from, Index size, double factor) {
  Array<To, 1> result(backend.exec, {size});
  To* to = result.data();
  for_each(backend, size,
           [=] AMORPHA_HD(Index k) { to[k] = static_cast<To>(from[k]) * static_cast<To>(factor); });
  return result;
}

}  // namespace combining

template <class Backend>
std::optional<Matrix> ElementwiseKernels<Backend>::combine(Backend backend, const Matrix& a,
                                                           const Matrix& b, Combination how) {
  return with_csr(a, [&]<class T, class I>(Csr<T, I> left) -> std::optional<Matrix> {
    const Csr<T, I> right = csr_of_parts<T, I>(b);
    if (a.pattern() != b.pattern()) return combining::merge(backend, left, right, how);
    return Matrix(
        a.pattern(), {left.height, left.width},
        combining::combine_values(backend, left.values, right.values, a.stored() * a.parts(), how));
  });
}

template <class Backend>
Matrix ElementwiseKernels<Backend>::scale(Backend backend, const Matrix& a, double factor,
                                          Precision precision) {
  const Index size = a.stored() * a.parts();
  Values values = with_csr(a, [&](auto csr) -> Values {
    if (precision == Precision::float32) {
      return combining::scale_values<float>(backend, csr.values, size, factor);
    }
    return combining::scale_values<double>(backend, csr.values, size, factor);
  });
  return {a.pattern(), a.block(), std::move(values), a.is_complex()};
}

}  // namespace amorpha::sparse
