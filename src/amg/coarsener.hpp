#pragma once

// How one level leads to the next. setup.cpp builds the levels from what a Coarsener returns.

#include "amg/levels.hpp"

namespace amorpha::amg {

/// One level's matrix while it is being coarsened. A nonsymmetric one has two sides: itself, which
/// gives the prolongator, and its transpose, which gives the restrictor.
struct LevelSystem {
  SharedMatrix a;
  Array<double, 1> masses;  ///< See elimination.hpp.
  /// 1 / √|aᵢᵢ|, or 0 on a row that no coarse correction is to touch.
  const double* scales = nullptr;
  Array<double, 1> own_scales = {};
  double sign = 0.0;  ///< See Survey, also for the next.
  bool is_complex_symmetric = false;
  Diagonal diagonal = {};
  Scaling scaling = Scaling::both_sides;
  std::optional<double> radius =
      std::nullopt;  ///< Left out if neither smoother nor coarsener reads it.
  std::optional<Matrix> transpose = std::nullopt;
  Diagonal transposed_diagonal = {};  ///< Only with blocks.
  /// For each side of the finest level, unless a plan has them.
  std::vector<Array<double, 2>> candidates = {};

  [[nodiscard]] std::size_t sides() const { return sign == 0.0 && !is_complex_symmetric ? 2 : 1; }
  [[nodiscard]] const Matrix& matrix(std::size_t side) const { return side == 0 ? *a : *transpose; }
  [[nodiscard]] const Diagonal& blocks(std::size_t side) const {
    return side == 0 || diagonal.size == 1 ? diagonal : transposed_diagonal;
  }
};

/// A level's restrictor and prolongator, and the coarse matrix R A P with its masses.
struct Transfer {
  Matrix r, p, coarse;
  Array<double, 1> masses;
  std::optional<Scaling> scaling = std::nullopt;  ///< The coarse matrix's, if it is known.
};

class Coarsener {
 public:
  virtual ~Coarsener() = default;

  /// Takes the levels in turn, finest first. Gives nothing if no nodes are coupled.
  virtual std::optional<Transfer> coarsen(LevelSystem& system) = 0;
};

/// Smoothed aggregation. Unless `choices` is null, it writes there what a refresh needs.
[[nodiscard]] std::unique_ptr<Coarsener> aggregating_coarsener(const Executor& exec,
                                                               double threshold,
                                                               std::shared_ptr<Plan> choices);

/// Smoothed aggregation along the choices made for an earlier matrix.
[[nodiscard]] std::unique_ptr<Coarsener> planned_coarsener(const Executor& exec, const Plan& plan);

/// Picks coarse nodes from the fine ones. It takes one candidate, or with blocks the constants.
[[nodiscard]] std::unique_ptr<Coarsener> classical_coarsener(const Executor& exec, double threshold,
                                                             bool is_ideal);

/// The most entries of a coarse matrix that may be `growth` times as large as the fine one.
[[nodiscard]] inline Index most_coarse_entries(const Matrix& fine, double growth) {
  constexpr Index always_allowed = 4096;
  return always_allowed + static_cast<Index>(growth * static_cast<double>(fine.entries()));
}

}  // namespace amorpha::amg
