#pragma once

// Kernels on the rows of a real or complex matrix in float64 with 32-bit indices. A complex row
// counts once.

#include <array>

#include "amg/blocks.hpp"

namespace amorpha::amg {

/// Real or complex vectors as (rows, columns, parts).
using Parts = View<const double, 3>;

/// A complex number that a kernel can hold.
struct Phase {
  double real = 1.0;
  double imaginary = 0.0;

  [[nodiscard]] Phase conjugate() const { return {real, -imaginary}; }
};

enum class RowKind : std::uint8_t {
  positive,       ///< On the diagonal. A complex number counts as positive.
  negative,       ///< On the diagonal.
  zero_diagonal,  ///< But not empty.
  empty,
  lone,  ///< It holds only its diagonal.
  not_finite,
};

/// How many rows are of each kind.
struct Census {
  std::array<Index, 6> counts = {};
  Index imaginary = 0;  ///< Rows whose diagonal has almost no real part.
  Range<double> sizes;  ///< Of the diagonal, where it is not 0.

  [[nodiscard]] Index of(RowKind kind) const { return counts.at(static_cast<std::size_t>(kind)); }
  [[nodiscard]] AMORPHA_HD Census merged(const Census& other) const {
    Census sum{counts, imaginary + other.imaginary, Merge{}(sizes, other.sizes)};
    for (std::size_t k = 0; k < counts.size(); ++k) sum.counts[k] += other.counts[k];
    return sum;
  }
};

/// Some rows, gathered into nodes of one size.
struct Arrangement {
  Array<Node, 1> sources;  ///< The row at each place, or −1 for padding.
  Index block_size = 1;
};

struct Grouping {
  View<const Node, 2> nodes;  ///< As in HierarchyOptions, and checked; or empty.
  Index block_size = 1;       ///< Without `nodes`, this many consecutive rows make one.
  /// With `kinds`, only the rows of this kind are taken, or only the others.
  const RowKind* kinds = nullptr;
  RowKind kind = RowKind::zero_diagonal;
  bool takes_others = false;
};

template <class Backend>
struct RowKernels {
  /// From the diagonal alone, which tells only the first three kinds apart.
  static Census diagonal_census(Backend backend, const Matrix& matrix);
  /// Counts the rows of each kind, and writes each row's kind. A diagonal below this share of the
  /// rest counts as zero.
  static Census census(Backend backend, const Matrix& matrix, double negligible, RowKind* kinds);
  /// The first row of this kind, or the number of rows if there is none.
  static Index first_of_kind(Backend backend, const Array<RowKind, 1>& kinds, RowKind kind);
  /// The first empty row on which b is not 0, or the number of rows.
  static Index first_unmet(Backend backend, const RowKind* kinds, Parts b);
  /// To a few roundings.
  static bool is_self_adjoint(Backend backend, const Matrix& matrix);
  /// Σᵢ (the entries of row i of a) × (those of row i of b), which is the work of Aᵀ B.
  static double product_terms(Backend backend, const Matrix& a, const Matrix& b);

  /// A copy of HierarchyOptions::nodes. @throws InvalidArgument for a number out of range.
  static Array<Node, 2> checked_nodes(Backend backend, View<const Node, 2> nodes);
  /// @throws InvalidArgument if a node has too many rows, or one component twice.
  static Arrangement arrange(Backend backend, Index rows, const Grouping& grouping);
  /// For each row of the nodes, its row among the points' components in order.
  static Array<Node, 1> rows_of_points(Backend backend, View<const Node, 2> nodes, Index points,
                                       Index dimension);
  /// The place of each row, all of which are among the sources.
  static Array<Node, 1> places(Backend backend, const Array<Node, 1>& sources, Index rows);
  /// The real matrix that takes a vector's rows to their places.
  static Matrix selection(Backend backend, const Array<Node, 1>& sources, Index rows);

  /// A matrix with the same blocks, and `value` on the diagonal of the rows that are empty here.
  static Matrix filling(Backend backend, const Matrix& matrix, double value);
  /// The diagonal as a matrix, or its inverse. With `kinds`, it is 0 where the source is lone.
  static Matrix diagonal(Backend backend, const Matrix& matrix, bool inverts,
                         const RowKind* kinds = nullptr, const Node* sources = nullptr);
  /// Writes 1 / √|aᵢᵢ| for each part of row `places[i]`, or of row i, from the real form of A.
  static void write_scales(Backend backend, const Matrix& real_form, int parts, const Node* places,
                           double* scales);

  /// Row i of `to` becomes `factor` times row `sources[i]` of `from`, or row i without sources. A
  /// source of −1, or a part that `from` lacks, gives 0.
  static void gather(Backend backend, Parts from, const Node* sources, Phase factor,
                     View<double, 3> to);
  /// @throws InvalidArgument with the row, if a number is not finite.
  static void check(Backend backend, Parts vectors, std::string_view operation,
                    std::string_view name);
  /// Complex numbers in the other precision.
  static Array<std::complex<double>, 2> widened(Backend backend,
                                                View<const std::complex<float>, 2> numbers);
  static Array<std::complex<float>, 2> rounded(Backend backend,
                                               const Array<std::complex<double>, 2>& numbers);
  /// The largest size and the Euclidean length of the first part of the first column.
  static double largest(Backend backend, Parts vector);
  static double length(Backend backend, Parts vector);
  /// Σ scaleᵢ² xᵢ yᵢ
  static double scaled_dot(Backend backend, Index n, const double* scales, const double* x,
                           const double* y);
  /// Fixed noise times the scales.
  static void write_noise(Backend backend, Index n, const double* scales, double* x);
};

extern template struct RowKernels<Cpu>;
extern template struct RowKernels<Cuda>;

/// Calls `run(kernels, backend)`, where the type of `kernels` is the executor's RowKernels.
template <class Run>
decltype(auto) with_row_kernels(const Executor& exec, const Run& run) {
  return dispatch(exec, [&]<class Backend>(Backend backend) -> decltype(auto) {
    return run(RowKernels<Backend>{}, backend);
  });
}

}  // namespace amorpha::amg
