#pragma once

#include <amorpha/sparse/matrix.hpp>
#include <amorpha/sparse/triplets.hpp>
#include <cstdint>
#include <memory>

namespace amorpha::sparse {

/// Blocks may have this many rows and columns.
inline constexpr Index max_block_side = 1024;

/// What several triplets with one row and column give.
enum class Duplicates : std::uint8_t {
  sum,    ///< Their sum, taken in input order in the matrix's precision.
  last,   ///< The last one's value.
  error,  ///< InvalidArgument.
};

struct AssemblyOptions {
  Duplicates duplicates = Duplicates::sum;
  /// With larger blocks, rows and columns count blocks. The shape still counts numbers.
  Shape block = {1, 1};
  bool wide_indices = false;  ///< 64-bit even where 32 would do.
};

struct Assembled {
  Matrix matrix;
  Index merged = 0;  ///< Triplets that repeated an earlier row and column.
};

/// Builds a matrix with sorted columns. Explicit zeros stay. Float32 values give a float32 matrix
/// and all others float64. The result has the same bits on every device.
///
/// @throws InvalidArgument, naming the first such triplet, for an index that is fractional,
///         negative, not finite, out of range, or a float too large to be exact.
[[nodiscard]] Assembled from_triplets(const Executor& exec, const Triplets& triplets, Shape shape,
                                      const AssemblyOptions& options = {});

/// The same from compressed rows, whose columns may be unsorted or repeated.
[[nodiscard]] Assembled from_csr(const Executor& exec, const AnyView& offsets,
                                 const AnyView& columns, const AnyView& values, Shape shape,
                                 const AssemblyOptions& options = {});

/// The sorting of one set of rows and columns, kept so that new values need none. Copies share
/// the data, and several threads may use it at once.
class AssemblyPlan {
 public:
  /// @throws InvalidArgument as from_triplets does.
  AssemblyPlan(const Executor& exec, const AnyView& rows, const AnyView& columns, Shape shape,
               const AssemblyOptions& options = {});

  [[nodiscard]] Index triplets() const;
  [[nodiscard]] Index merged() const;

  /// `values` are in the order of the plan's rows and columns.
  [[nodiscard]] Matrix assemble(const Executor& exec, const AnyView& values) const;

  /// Overwrites the values of a matrix that has this plan's pattern.
  void refill(const Executor& exec, const AnyView& values, Matrix& matrix) const;

  struct Data;
  [[nodiscard]] const Data& data() const { return *data_; }

 private:
  std::shared_ptr<const Data> data_;
};

}  // namespace amorpha::sparse
