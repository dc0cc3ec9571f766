#pragma once

#include <amorpha/amg/stages.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace amorpha::amg {

enum class Smoother : std::uint8_t {
  chebyshev,     ///< A polynomial in D⁻¹ A, for the nodes' diagonal blocks D.
  l1_jacobi,     ///< Divides by each row's absolute sum.
  block_jacobi,  ///< Damped by the spectral radius.
};

enum class Cycle : std::uint8_t { v, w };

inline constexpr int max_sweeps = 8;

struct HierarchyOptions {
  /// (rows, k): vectors that A nearly annihilates, such as rigid_body_modes. By default there is
  /// one for each row of a node, constant unless the diagonal shows that the matrix was scaled.
  View<const double, 2> near_null = {};
  Index block_size = 1;  ///< The rows of a node; 1 stands for the matrix's own square blocks.
  double threshold = default_threshold;  ///< See strength().
  /// By default Chebyshev; for a nonsymmetric matrix, block Jacobi with blocks and ℓ1 without.
  std::optional<Smoother> smoother = std::nullopt;
  int sweeps = 2;  ///< Before and after each coarse correction; Chebyshev's degree.
  Cycle cycle = Cycle::v;
  /// Of the cycle; set-up and iteration are in float64. By default float32 where that is safe.
  std::optional<sparse::Precision> precision = std::nullopt;
  Index coarsest_rows = 128;  ///< A level with at most this many is inverted.
};

struct Level {
  Index rows = 0;    ///< Without the directions that aggregates lack.
  Index stored = 0;  ///< Numbers in its matrix.
  Index block_size = 1;
};

/// The levels of smoothed-aggregation multigrid for one matrix, on one device. Copies share the
/// data, and several threads may use it at once.
class Hierarchy {
 public:
  /// Keeps the matrix; pass `to_device(exec, a)` for a copy.
  ///
  /// @throws InvalidArgument if it is not square, and with the row for a number that is not
  ///         finite, a zero diagonal or an empty row.
  Hierarchy(const Executor& exec, sparse::Matrix a, const HierarchyOptions& options = {});

  /// Takes new values on the same pattern. It keeps the aggregates and all patterns, unless the
  /// matrix's symmetry or its Dirichlet rows changed. If it throws, the hierarchy is as before.
  void refresh(const Executor& exec, sparse::Matrix a);

  /// One cycle for each column: z ≈ A⁻¹ r. It is symmetric if the matrix is.
  void precondition(const Executor& exec, View<const double, 2> r, View<double, 2> z) const;

  /// In float64, with a block for each pair of coupled nodes.
  [[nodiscard]] const sparse::Matrix& matrix() const;
  /// The finest first.
  [[nodiscard]] const std::vector<Level>& levels() const;
  /// The numbers stored on all levels over those on the finest, and the same for rows.
  [[nodiscard]] double operator_complexity() const;
  [[nodiscard]] double grid_complexity() const;
  /// Apart from its Dirichlet rows, and with one sign on the diagonal: CG will be tried.
  [[nodiscard]] bool is_symmetric() const;
  [[nodiscard]] Smoother smoother() const;
  [[nodiscard]] sparse::Precision precision() const;

  struct Data;
  [[nodiscard]] const Data& data() const { return *data_; }

 private:
  std::shared_ptr<const Data> data_;
};

/// Such as "l1-jacobi".
[[nodiscard]] const char* name_of(Smoother smoother);

/// The settings, a table of the levels, and the complexities.
[[nodiscard]] std::string to_string(const Hierarchy& hierarchy);

}  // namespace amorpha::amg
