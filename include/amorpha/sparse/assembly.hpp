#pragma once

#include <amorpha/sparse/matrix.hpp>
#include <amorpha/sparse/triplets.hpp>
#include <cstdint>
#include <memory>

namespace amorpha::sparse {

/// Blocks may have this many rows and columns, and complex ones half as many.
inline constexpr Index max_block_side = 1024;

/// What several triplets with one row and column give.
enum class Duplicates : std::uint8_t {
  sum,    ///< Their sum, taken in input order in the matrix's precision.
  last,   ///< The last one's value.
  error,  ///< InvalidArgument.
};

/// How triplets become a matrix.
struct AssemblyOptions {
  Duplicates duplicates = Duplicates::sum;
  /// With larger blocks, rows and columns count blocks. The shape still counts numbers.
  Shape block = {1, 1};
  bool wide_indices = false;  ///< 64-bit even where 32 would do.
  /// A boolean for each triplet. Where it is false, the triplet is skipped, whatever its indices.
  std::optional<AnyView> mask = std::nullopt;
};

/// A new matrix, and how many duplicates went into it.
struct Assembled {
  Matrix matrix;
  Index merged = 0;  ///< Triplets that repeated an earlier row and column.
};

/// Builds a matrix with sorted columns. Explicit zeros stay. Float32 and complex values give a
/// matrix of their type, and all others float64. The result has the same bits on every device.
///
/// @throws InvalidArgument, naming the first such triplet, for an index that is fractional,
///         negative, not finite, out of range, or a float too large to be exact.
[[nodiscard]] Assembled from_triplets(const Executor& exec, const Triplets& triplets, Shape shape,
                                      const AssemblyOptions& options = {});

/// As from_triplets(), from compressed rows, whose columns may be unsorted or repeated.
[[nodiscard]] Assembled from_csr(const Executor& exec, const AnyView& offsets,
                                 const AnyView& columns, const AnyView& values, Shape shape,
                                 const AssemblyOptions& options = {});

/// The blocks and the owner of borrowed arrays.
struct BorrowOptions {
  Shape block = {1, 1};
  std::shared_ptr<const void> owner = nullptr;  ///< Kept alive while the arrays are in use.
};

/// A matrix that reads the caller's compressed rows where they lie, after one pass that checks
/// them. The values may change between calls, and are never written. The offsets and columns must
/// stay as they are while the matrix, or anything that shares its pattern, is in use.
///
/// @throws InvalidArgument unless the arrays are packed, both indices int32 or both int64, the
///         values floats or complex, and each row's columns rising and in range.
[[nodiscard]] Matrix borrow_csr(const Executor& exec, const AnyView& offsets,
                                const AnyView& columns, const AnyView& values, Shape shape,
                                const BorrowOptions& options = {});

/// A matrix that shares the pattern of `a`, with a copy of these values in the order of its own.
/// They decide its type, as in from_triplets.
/// @throws InvalidArgument unless there is a value for each stored number.
[[nodiscard]] Matrix with_values(const Executor& exec, const Matrix& a, const AnyView& values);

/// The sorting of one set of rows and columns, kept so that new values need none. Copies share
/// the data, and several threads may use it at once.
class AssemblyPlan {
 public:
  /// Sorts the places of the triplets.
  /// @throws InvalidArgument as from_triplets does.
  AssemblyPlan(const Executor& exec, const AnyView& rows, const AnyView& columns, Shape shape,
               const AssemblyOptions& options = {});

  /// The number of triplets, skipped ones included.
  [[nodiscard]] Index triplets() const;
  /// The triplets that repeat an earlier row and column.
  [[nodiscard]] Index merged() const;

  /// A new matrix of these values, which are in the order of the plan's rows and columns.
  /// @throws InvalidArgument unless there is a value or a block for each triplet.
  [[nodiscard]] Matrix assemble(const Executor& exec, const AnyView& values) const;

  /// Overwrites the values of a matrix that has this plan's pattern. A real one takes only real
  /// values.
  /// @throws InvalidArgument as assemble() does, and for a matrix with another pattern.
  void refill(const Executor& exec, const AnyView& values, Matrix& matrix) const;

  struct Data;
  [[nodiscard]] const Data& data() const { return *data_; }

 private:
  std::shared_ptr<const Data> data_;
};

}  // namespace amorpha::sparse
