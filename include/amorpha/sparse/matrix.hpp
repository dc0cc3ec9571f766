#pragma once

#include <amorpha/sparse/storage.hpp>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>

namespace amorpha::sparse {

/// The size of a matrix or of a block.
struct Shape {
  Index rows = 0;
  Index columns = 0;

  friend bool operator==(const Shape&, const Shape&) = default;
};

/// A matrix's offsets or columns: 32-bit unless a size passes 2³¹ − 1.
using Indices = std::variant<Array<std::int32_t, 1>, Array<std::int64_t, 1>>;
/// A matrix's numbers. A complex one takes two elements: its real part, and then its imaginary
/// part.
using Values = std::variant<Array<float, 1>, Array<double, 1>>;

using StoredIndices = std::variant<Storage<std::int32_t>, Storage<std::int64_t>>;
using StoredValues = std::variant<Storage<float>, Storage<double>>;

/// The precision of a real number, or of each part of a complex one.
enum class Precision : std::uint8_t { float32, float64 };

/// Where a matrix has entries, in compressed rows. An entry is a number or a dense block.
struct Pattern {
  Shape shape;            ///< Counted in entries.
  StoredIndices offsets;  ///< (rows + 1): row r has the entries from offsets(r) to offsets(r + 1).
  StoredIndices columns;  ///< (entries), rising within a row, and as wide as `offsets`.

  /// The rows that are too long for one thread, and how many segments come before each.
  Array<Index, 1> long_rows;
  Array<Index, 1> segments_before;  ///< (long rows + 1)
  Index segments = 0;
};

/// A real or complex matrix in CSR or block CSR form, on one device. assembly.hpp makes one, and
/// algebra.hpp computes with it. A pattern never changes, so matrices share it; each has values of
/// its own, unless it comes from borrow_csr.
class Matrix {
 public:
  /// @throws InvalidArgument unless `values` has one block for each entry, on the same device.
  Matrix(std::shared_ptr<const Pattern> pattern, Shape block, Values values,
         bool is_complex = false);
  Matrix(std::shared_ptr<const Pattern> pattern, Shape block, StoredValues values, bool is_complex);

  /// The rows and columns, counted in numbers, also for a block matrix.
  [[nodiscard]] Shape shape() const;
  /// The shape of an entry; 1 × 1 without blocks.
  [[nodiscard]] Shape block() const { return block_; }
  [[nodiscard]] bool has_blocks() const { return block_ != Shape{1, 1}; }
  /// The stored blocks or, without blocks, numbers.
  [[nodiscard]] Index entries() const;
  /// The numbers stored, explicit zeros included.
  [[nodiscard]] Index stored() const { return entries() * block_.rows * block_.columns; }
  [[nodiscard]] Precision precision() const { return static_cast<Precision>(values_.index()); }
  [[nodiscard]] bool is_complex() const { return is_complex_; }
  /// The elements of values() that a number takes.
  [[nodiscard]] int parts() const { return is_complex_ ? 2 : 1; }
  /// Whether the values are a caller's, which must not be written.
  [[nodiscard]] bool is_borrowed() const;
  [[nodiscard]] bool has_wide_indices() const { return pattern_->offsets.index() == 1; }
  [[nodiscard]] Device device() const;

  [[nodiscard]] const std::shared_ptr<const Pattern>& pattern() const { return pattern_; }

  /// The arrays of the Pattern. These and values() throw std::bad_variant_access for another type
  /// than the matrix has.
  template <class I = std::int32_t>
  [[nodiscard]] View<const I, 1> offsets() const {
    return std::get<Storage<I>>(pattern_->offsets).view();
  }
  template <class I = std::int32_t>
  [[nodiscard]] View<const I, 1> columns() const {
    return std::get<Storage<I>>(pattern_->columns).view();
  }
  /// The numbers, by entry, and row-major within a block. T is the type of a part, also in a
  /// complex matrix.
  template <class T = double>
  [[nodiscard]] View<const T, 1> values() const {
    return std::get<Storage<T>>(values_).view();
  }
  template <class T = double>
  [[nodiscard]] View<T, 1> values() {
    return std::get<Storage<T>>(values_).view();
  }

  /// The same values, with each two neighbours in a row of a real block as one complex number.
  [[nodiscard]] Matrix paired() &&;

  /// See Buffer::detach_from_stream. A pattern is always detached.
  void detach_from_stream();

 private:
  std::shared_ptr<const Pattern> pattern_;
  Shape block_;
  StoredValues values_;
  bool is_complex_;
};

/// Copies a matrix to the executor's device, or to the host from there.
[[nodiscard]] Matrix to_device(const Executor& exec, const Matrix& a);
[[nodiscard]] Matrix to_host(const Executor& exec, const Matrix& a);

/// One line, such as "4 × 4 sparse matrix of float64, 10 stored, on cpu".
[[nodiscard]] std::string describe(const Matrix& a);

/// The line of describe(), and then a small matrix as a grid, or a large one's first entries.
[[nodiscard]] std::string to_string(const Executor& exec, const Matrix& a);

}  // namespace amorpha::sparse
