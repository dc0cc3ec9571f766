#pragma once

#include <amorpha/amg/stages.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace amorpha::amg {

/// How a level leads to the next. The last two take at most one near-null vector, and none with
/// blocks or complex numbers.
enum class Coarsening : std::uint8_t {
  aggregation,  ///< Smoothed aggregation: the quickest for diffusion, elasticity and graphs.
  classical,    ///< Picks coarse nodes, and interpolates from those; for stretched elements.
  ideal,        ///< The same with approximate ideal transfers; for convection and anisotropy.
};

/// What damps the error on each level before and after its coarse correction.
enum class Smoother : std::uint8_t {
  chebyshev,     ///< A polynomial in D⁻¹ A, for the nodes' diagonal blocks D.
  l1_jacobi,     ///< Divides by each row's absolute sum.
  block_jacobi,  ///< Damped by the spectral radius.
};

/// A V-cycle visits the next coarser level once from each level, and a W-cycle twice.
enum class Cycle : std::uint8_t { v, w };

/// How a hierarchy approximates A⁻¹.
enum class Approach : std::uint8_t {
  multigrid,
  /// Some rows are constraints: their diagonal is zero, or has the other sign. A block-triangular
  /// preconditioner has multigrid on the other rows, and approximates the Schur complement.
  saddle_point,
  direct,  ///< A zero diagonal that is no saddle point: sparse LU factors, on the host.
};

inline constexpr int max_sweeps = 8;

/// How a Hierarchy is set up.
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
  /// In place of near_null. For a real matrix, each part of a vector counts as one.
  View<const std::complex<double>, 2> complex_near_null = {};
  /// In place of block_size, for rows in any order: (rows, 1) with the node of each row, or
  /// (rows, 2) with its node and its component. Without components, a node's rows count in order.
  View<const std::int32_t, 2> nodes = {};
  /// By default chosen from the matrix and, where that leaves doubt, by a few trial iterations.
  std::optional<Coarsening> coarsening = std::nullopt;
};

/// The size of one level of a Hierarchy.
struct Level {
  Index rows = 0;    ///< Without the directions that aggregates lack.
  Index stored = 0;  ///< Numbers in its matrix.
  Index block_size = 1;
};

/// What a solve sets up for one real or complex matrix, on one device: as a rule the levels of
/// multigrid. Copies share the data, and several threads may use it at once.
class Hierarchy {
 public:
  /// Keeps the matrix; pass `to_device(exec, a)` for a copy.
  ///
  /// @throws InvalidArgument if it is not square, and with the row for a number that is not
  ///         finite, or a zero diagonal for which no approach serves.
  Hierarchy(const Executor& exec, sparse::Matrix a, const HierarchyOptions& options = {});

  /// Takes a new matrix of the same shape. If its pattern is the old one or a part of that,
  /// multigrid keeps its choices for as long as they serve; otherwise it sets up anew. If it
  /// throws, the hierarchy is as before.
  /// @throws InvalidArgument for a matrix of another shape or device, and as the constructor does.
  void refresh(const Executor& exec, sparse::Matrix a);

  /// A hierarchy for Aᴴ, from the same levels or factors. It is this one if A is Hermitian.
  [[nodiscard]] Hierarchy adjoint(const Executor& exec) const;

  /// One cycle for each column: z ≈ A⁻¹ r. It is Hermitian if the matrix is, but for a saddle
  /// point. Only the first call with so many columns takes vectors from the device.
  /// @throws InvalidArgument if r or z has another shape or device, or is real for a complex
  ///   matrix.
  void precondition(const Executor& exec, View<const double, 2> r, View<double, 2> z) const;
  void precondition(const Executor& exec, View<const std::complex<double>, 2> r,
                    View<std::complex<double>, 2> z) const;

  /// Which approach the matrix's diagonal called for.
  [[nodiscard]] Approach approach() const;
  /// The matrix that is solved, in float64. If it is real and multigrid takes it as it is, it has a
  /// block for each pair of coupled nodes.
  [[nodiscard]] const sparse::Matrix& matrix() const;
  /// The levels' sizes, the finest first. For a saddle point they are those of the rows that are no
  /// constraints.
  [[nodiscard]] const std::vector<Level>& levels() const;
  /// The numbers stored on all levels over those on the finest.
  [[nodiscard]] double operator_complexity() const;
  /// The rows of all levels over those of the finest.
  [[nodiscard]] double grid_complexity() const;
  /// Whether the matrix is symmetric or Hermitian apart from its Dirichlet rows, with one sign on
  /// the diagonal. A solve then tries CG.
  [[nodiscard]] bool is_symmetric() const;
  /// The coarsening that was asked for or chosen.
  [[nodiscard]] Coarsening coarsening() const;
  /// The smoother that was asked for or chosen.
  [[nodiscard]] Smoother smoother() const;
  /// The precision of the cycle.
  [[nodiscard]] sparse::Precision precision() const;

  struct Data;
  [[nodiscard]] const Data& data() const { return *data_; }

 private:
  explicit Hierarchy(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

  std::shared_ptr<const Data> data_;
};

/// The name of a choice, such as "l1-jacobi" and "saddle_point".
[[nodiscard]] const char* name_of(Smoother smoother);
[[nodiscard]] const char* name_of(Coarsening coarsening);
[[nodiscard]] const char* name_of(Approach approach);

/// The settings, a table of the levels, and the complexities.
[[nodiscard]] std::string to_string(const Hierarchy& hierarchy);

}  // namespace amorpha::amg
