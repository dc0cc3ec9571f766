#pragma once

// A Matrix with its types made static, for kernels. These see a complex h × w block as the real
// h × 2w block of its parts, so that most of them need not know of complex numbers.

#include <amorpha/sparse/matrix.hpp>
#include <amorpha/sparse/triplets.hpp>
#include <functional>
#include <optional>
#include <string_view>

#include "core/algorithms.hpp"

namespace amorpha::sparse {

/// A row with more entries is multiplied in segments, which threads share.
inline constexpr Index longest_plain_row = 4096;
inline constexpr Index segment_length = 1024;

/// The largest size that 32-bit indices serve.
[[nodiscard]] Index narrow_limit();

/// Lowers it for the whole process, so that tests reach the widening at a small size.
void set_narrow_limit(Index limit);

template <class I>
[[nodiscard]] bool fits(Index size) {
  return sizeof(I) == sizeof(Index) || size <= narrow_limit();
}

template <class I>
struct Rows {
  Index count;
  Index width;  ///< The number of columns.
  const I* offsets;
  const I* columns;

  [[nodiscard]] AMORPHA_HD I begin(Index row) const { return offsets[row]; }
  [[nodiscard]] AMORPHA_HD I end(Index row) const { return offsets[row + 1]; }
  [[nodiscard]] AMORPHA_HD I length(Index row) const { return end(row) - begin(row); }

  /// The entry at a row and column, or −1.
  [[nodiscard]] AMORPHA_HD Index find(Index row, Index column) const {
    const I entry = lower_bound(columns, begin(row), end(row), static_cast<I>(column));
    return entry < end(row) && columns[entry] == column ? entry : -1;
  }
};

template <class T, class I>
struct Csr {
  Rows<I> rows;
  const T* values;
  int height;  ///< Of a block.
  int width;

  [[nodiscard]] AMORPHA_HD Index area() const { return Index{height} * width; }
  [[nodiscard]] AMORPHA_HD const T* block(Index entry) const { return values + entry * area(); }

  /// The place in `values` of the number at a row and column, or −1.
  [[nodiscard]] AMORPHA_HD Index find(Index row, Index column) const {
    const Index entry = rows.find(row / height, column / width);
    return entry < 0 ? -1 : entry * area() + row % height * width + column % width;
  }
};

template <class T, class I>
[[nodiscard]] Csr<T, I> csr_of_parts(const Matrix& a) {
  const Shape shape = a.pattern()->shape;
  return {{shape.rows, shape.columns, a.offsets<I>().data(), a.columns<I>().data()},
          a.values<T>().data(),
          static_cast<int>(a.block().rows),
          static_cast<int>(a.block().columns) * a.parts()};
}

/// @throws InvalidArgument for a complex matrix.
void check_real(const Matrix& a);

/// For kernels that know only real numbers.
template <class T, class I>
[[nodiscard]] Csr<T, I> csr_of(const Matrix& a) {
  check_real(a);
  return csr_of_parts<T, I>(a);
}

/// Calls `run` with the matrix as a Csr of its parts.
template <class Run>
auto with_csr(const Matrix& a, const Run& run) {
  if (a.precision() == Precision::float32) {
    return a.has_wide_indices() ? run(csr_of_parts<float, std::int64_t>(a))
                                : run(csr_of_parts<float, std::int32_t>(a));
  }
  return a.has_wide_indices() ? run(csr_of_parts<double, std::int64_t>(a))
                              : run(csr_of_parts<double, std::int32_t>(a));
}

/// Completes a pattern with its long rows.
[[nodiscard]] std::shared_ptr<const Pattern> make_pattern(const Executor& exec, Shape shape,
                                                          Indices offsets, Indices columns);
[[nodiscard]] std::shared_ptr<const Pattern> make_pattern(const Executor& exec, Shape shape,
                                                          StoredIndices offsets,
                                                          StoredIndices columns);

/// A kernel's result, made of parts, as the complex matrix that it stands for if `is_complex`.
[[nodiscard]] inline Matrix paired_if(bool is_complex, Matrix result) {
  return is_complex ? std::move(result).paired() : std::move(result);
}

/// A matrix on a known pattern, whose values are still to be written.
template <class T>
[[nodiscard]] Matrix unfilled(const Executor& exec, const std::shared_ptr<const Pattern>& pattern,
                              Shape block) {
  const Index entries =
      std::visit([](const auto& array) { return array.size(); }, pattern->columns);
  return {pattern, block, Array<T, 1>(exec, {entries * block.rows * block.columns})};
}

/// A copy with wide indices for narrow ones, or with narrow ones, which must fit, for wide.
[[nodiscard]] Matrix with_other_indices(const Executor& exec, const Matrix& a);

/// The shape in blocks. @throws InvalidArgument unless they are allowed, and tile it.
[[nodiscard]] Shape in_entries(Shape shape, Shape block, std::string_view operation);

/// The row of each entry, from offsets that are checked first.
[[nodiscard]] Indices rows_of_entries(const Executor& exec, const AnyView& offsets, Index entries);

template <class... Arrays>
[[nodiscard]] AnyView view_of(const std::variant<Arrays...>& arrays) {
  return std::visit([](const auto& array) { return AnyView(array.view()); }, arrays);
}

void check_device(const Executor& exec, const Matrix& a, std::string_view operation);

/// "3 × 4"
[[nodiscard]] std::string shape_text(Shape shape);

/// A binary operation on matrices of one precision and index width. It gives nothing if its
/// result needs wider indices.
using BinaryOperation = std::function<std::optional<Matrix>(const Matrix&, const Matrix&)>;

/// Runs it on the operands in a common form, which has blocks only if `blocks_fit`. It leaves a
/// real operand real.
[[nodiscard]] Matrix in_common_form(const Executor& exec, const Matrix& a, const Matrix& b,
                                    bool blocks_fit, const BinaryOperation& operation);

template <class To, class Backend, class From>
[[nodiscard]] Array<To, 1> converted(Backend backend, const From* from, Index size) {
  Array<To, 1> result(backend.exec, {size});
  To* to = result.data();
  for_each(backend, size, [=] AMORPHA_HD(Index k) { to[k] = static_cast<To>(from[k]); });
  return result;
}

/// Turns the lengths of rows, followed by one spare element, into offsets and gives their total.
template <class Backend, class I>
Index scan_lengths(Backend backend, Array<I, 1>& lengths) {
  I* last = lengths.data() + lengths.size() - 1;
  for_each(backend, 1, [=] AMORPHA_HD(Index) { *last = 0; });
  exclusive_scan(backend, lengths.view());
  return fetch(backend.exec, last);
}

}  // namespace amorpha::sparse
