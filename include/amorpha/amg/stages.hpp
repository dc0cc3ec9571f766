#pragma once

// The stages of smoothed aggregation (Vaněk, Mandel and Brezina, Computing 56, 179, 1996), for
// those who build their own hierarchy. Each runs on the executor's device, where its inputs are.
//
// A node is `block_size` consecutive rows. Where a stage takes a matrix, a block size of 1 stands
// for the matrix's own square blocks, and it needs finite numbers and a diagonal without zeros. It
// may be complex, with half the limits on the block size and on the candidates.

#include <amorpha/sparse/matrix.hpp>
#include <complex>
#include <cstdint>

namespace amorpha::amg {

/// Thrown if one row of the matrix rules multigrid out.
class BadRow : public InvalidArgument {
 public:
  BadRow(std::string_view operation, Index row, const char* fault)
      : InvalidArgument(
            concat(operation, ": row ", row, " of the matrix ", fault, " (rows count from 0)")),
        row_(row),
        fault_(fault) {}

  [[nodiscard]] Index row() const noexcept { return row_; }
  /// What is wrong with the row, such as "is empty or all zero".
  [[nodiscard]] const char* fault() const noexcept { return fault_; }

 private:
  Index row_;
  const char* fault_;
};

/// The most rows of a node.
inline constexpr Index max_block_size = 64;
/// The most near-null vectors.
inline constexpr Index max_candidates = 64;
/// The most rows that are inverted as a dense matrix.
inline constexpr Index max_coarsest_rows = 2048;
/// Aggregate numbers may pass the number of nodes by this much, as even an unused one takes memory.
inline constexpr Index max_spare_aggregates = Index{1} << 24;

/// The usual θ of strength().
inline constexpr double default_threshold = 0.35;

/// What strength() takes for a node, and for a strong coupling.
struct StrengthOptions {
  Index block_size = 1;
  double threshold = default_threshold;  ///< θ, from 0 to 1.
};

/// The strong connections between nodes, as a symmetric float32 matrix without a diagonal.
///
/// The coupling cᵢⱼ is the geometric mean of the Frobenius norms of the blocks (i, j) and (j, i),
/// once the diagonal is scaled to 1, or a tenth of their sum if that is more. It is strong if
/// cᵢⱼ ≥ θ √(maxₖ cᵢₖ · maxₖ cⱼₖ). Dirichlet rows, which hold only their diagonal, have none.
///
/// @throws BadRow; InvalidArgument for a threshold outside 0 to 1.
[[nodiscard]] sparse::Matrix strength(const Executor& exec, const sparse::Matrix& a,
                                      const StrengthOptions& options = {});

/// The aggregate of each node, and the number of aggregates.
struct Aggregates {
  Array<std::int32_t, 1> of_node;  ///< −1 for a node without connections.
  Index count = 0;
};

/// Groups the nodes around a maximal distance-2 independent set (Bell, Dalton and Olson, SIAM J.
/// Sci. Comput. 34, C123, 2012). Each nonzero off the diagonal connects both ways. The result
/// depends only on the graph, and not on the device or the threads.
///
/// @throws InvalidArgument if the matrix has blocks.
[[nodiscard]] Aggregates aggregate(const Executor& exec, const sparse::Matrix& strength);

/// The factors from fit_candidates(), for n rows, a aggregates and k candidates.
template <class T>
struct Fit {
  sparse::Matrix q;  ///< (n, a·k), with one block_size × k block for each aggregated node.
  Array<T, 2> r;     ///< (a·k, k): an upper triangle for each aggregate.
};

/// Takes a thin QR factorization of the (n, k) candidates on each aggregate, so that Q R equals
/// them on the aggregated rows. A direction that an aggregate lacks becomes a zero column of Q and
/// a zero row of R; the other columns are orthonormal. Nodes marked −1 have empty rows.
///
/// @throws InvalidArgument for a number below −1 or a candidate that is not finite.
[[nodiscard]] Fit<double> fit_candidates(const Executor& exec,
                                         View<const std::int32_t, 1> aggregates,
                                         View<const double, 2> candidates, Index block_size = 1);
[[nodiscard]] Fit<float> fit_candidates(const Executor& exec,
                                        View<const std::int32_t, 1> aggregates,
                                        View<const float, 2> candidates, Index block_size = 1);
/// For complex candidates, Qᴴ Q is the identity, and R has a real diagonal.
[[nodiscard]] Fit<std::complex<double>> fit_candidates(
    const Executor& exec, View<const std::int32_t, 1> aggregates,
    View<const std::complex<double>, 2> candidates, Index block_size = 1);
[[nodiscard]] Fit<std::complex<float>> fit_candidates(const Executor& exec,
                                                      View<const std::int32_t, 1> aggregates,
                                                      View<const std::complex<float>, 2> candidates,
                                                      Index block_size = 1);

/// Estimates the spectral radius of D⁻¹ A, for the nodes' diagonal blocks D, from above: a tenth
/// more than ten steps of Lanczos or of the power method find, or Gershgorin's bound if it is
/// close.
[[nodiscard]] double spectral_radius(const Executor& exec, const sparse::Matrix& a,
                                     Index block_size = 1);

/// How smooth_prolongator() damps and thins out its result.
struct SmoothingOptions {
  double weight = 4.0 / 3.0;  ///< ω times the spectral radius.
  /// A neighbour whose pull on a row is below this share of the largest adds no column to it.
  double drop = 0.2;
};

/// The prolongator P = (I − ω D⁻¹ A) Q, for the result of fit_candidates. What a row drops, or has
/// beyond 64 blocks, moves to its own aggregate in such a way that P R does not change. Empty rows
/// of Q stay empty.
///
/// @throws InvalidArgument if the shapes do not fit, the weight is not finite or `drop` is outside
///   0 to 1.
[[nodiscard]] sparse::Matrix smooth_prolongator(const Executor& exec, const sparse::Matrix& a,
                                                const sparse::Matrix& q, View<const double, 2> r,
                                                const SmoothingOptions& options = {});
[[nodiscard]] sparse::Matrix smooth_prolongator(const Executor& exec, const sparse::Matrix& a,
                                                const sparse::Matrix& q,
                                                View<const std::complex<double>, 2> r,
                                                const SmoothingOptions& options = {});

/// The coarse matrix Pᴴ A P.
/// @throws InvalidArgument unless P has a row for each row of A.
[[nodiscard]] sparse::Matrix galerkin_product(const Executor& exec, const sparse::Matrix& a,
                                              const sparse::Matrix& p);

/// The dense pseudoinverse of a real semidefinite or diagonally dominant matrix, which may be
/// singular. Zero rows and columns are allowed.
///
/// @throws InvalidArgument for over `max_coarsest_rows` rows, or if pivots on the diagonal do not
///   give it.
[[nodiscard]] Array<double, 2> coarsest_inverse(const Executor& exec, const sparse::Matrix& a);
/// As coarsest_inverse(), for a complex matrix.
[[nodiscard]] Array<std::complex<double>, 2> complex_coarsest_inverse(const Executor& exec,
                                                                      const sparse::Matrix& a);

/// The translations, and then the rotations about the centroid, of n points in d = 1 to 3
/// dimensions: (n·d, d (d + 1) / 2), with a point's components in consecutive rows.
[[nodiscard]] Array<double, 2> rigid_body_modes(const Executor& exec,
                                                View<const double, 2> coordinates);

/// The rigid-body modes in the rows of HierarchyOptions::nodes, whose numbers are rows of the
/// coordinates.
///
/// @throws InvalidArgument if a node lacks some of its d rows, and no components say which.
[[nodiscard]] Array<double, 2> rigid_body_modes(const Executor& exec,
                                                View<const double, 2> coordinates,
                                                View<const std::int32_t, 2> nodes);

}  // namespace amorpha::amg
