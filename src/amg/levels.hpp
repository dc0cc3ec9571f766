#pragma once

// What a hierarchy holds.
//
// A cycle works on the systems D⁻¹ A x = D⁻¹ b, where D is what the smoother divides by. Each of
// its steps is then one pass over a matrix, and no number depends on the size of A's.

#include <amorpha/amg/hierarchy.hpp>
#include <variant>

#include "amg/diagonal_impl.hpp"
#include "amg/fit_impl.hpp"
#include "amg/input.hpp"
#include "amg/profile_impl.hpp"
#include "amg/stencil.hpp"
#include "amg/survey_impl.hpp"
#include "sparse/product.hpp"

namespace amorpha::amg {

/// A level above the coarsest, in the cycle's precision.
struct CycleLevel {
  std::variant<Matrix, Stencil> scaled;  ///< D⁻¹ A
  std::vector<double> weights;           ///< See step_weights().
  Matrix prolongator;
  Matrix restrictor;  ///< D⁻¹ R D, with the coarse D on the left.
};

/// One of a level's prolongators: a nonsymmetric matrix restricts by that of its transpose.
struct Side {
  Tentative tentative;
  SharedPattern pattern;
};

/// The choices that lead from a level to the next.
struct AggregationStep {
  Groups groups;
  std::vector<Side> sides;  ///< The right one, and perhaps the left.
  bool is_smoothed = true;
  SharedPattern restrictor;
  sparse::TriplePatterns products;
};

/// What a refresh keeps of smoothed aggregation.
struct Plan {
  std::vector<Array<double, 2>> candidates;  ///< On the finest level, for each side.
  std::vector<AggregationStep> steps;
};

/// One way to make the levels.
struct Recipe {
  Coarsening coarsening = Coarsening::aggregation;
  bool guesses = false;  ///< The candidates are guessed from the matrix, and are not the constant.
  bool is_mirrored = false;  ///< The levels are made for Aᵀ, and then transposed.
};

/// What a recipe makes of a matrix.
struct Levels {
  Recipe recipe;
  /// Unchanged once made. It is null for classical coarsening, or if there will be no refresh.
  std::shared_ptr<Plan> plan;
  std::optional<double> rate;  ///< See trial_rate(), if there has been a trial.
  double softest = 1.0;        ///< Of the pivots on all levels; see eliminate().

  Scaling scaling = Scaling::both_sides;  ///< Of the finest level.
  Smoother smoother = Smoother::chebyshev;
  sparse::Precision precision = sparse::Precision::float64;
  std::vector<Level> levels;
  /// D on each level. Without a refresh to come, only the finest D⁻¹ is kept.
  std::vector<Diagonal> divisors;
  std::vector<CycleLevel> cycle;
  /// A⁻¹ D on the coarsest level. It is absent if no nodes are coupled there, and so A is D.
  std::optional<Matrix> coarsest;
};

struct Multigrid : Levels {
  SharedMatrix a;
  Stencil stencil;           ///< Of `a`.
  HierarchyOptions options;  ///< Without its near_null.
  std::shared_ptr<Array<double, 2>> near_null;
  Survey survey;
  /// The rows' profiles in the matrix for which the recipe was last known to be good, if there will
  /// be a refresh.
  std::shared_ptr<Array<RowProfile, 1>> profile;
};

/// D⁻¹ A, by diagonals unless the matrix's stencil is empty.
[[nodiscard]] std::variant<Matrix, Stencil> divided(const Executor& exec, const Matrix& a,
                                                    const Stencil& stencil, const Diagonal& by,
                                                    sparse::Precision precision);

/// Builds the levels for `a`, `options` and `survey` by `recipe`, along `plan` if there is one.
void set_up(const Executor& exec, Multigrid& data, bool keeps_plan);

/// As set_up(), for a recipe that is mirrored.
void set_up_mirrored(const Executor& exec, Multigrid& data);

/// The multigrid of Aᵀ whose cycle is the transpose of this one's, made without a new set-up. It
/// takes one that kept its plan, and is detached.
[[nodiscard]] Multigrid transposed(const Executor& exec, const Multigrid& data);

/// Checks the options and a matrix from in_nodes(), and sets up.
[[nodiscard]] Multigrid build(const Executor& exec, SharedMatrix a, const HierarchyOptions& options,
                              bool keeps_plan);

/// For a new matrix, from in_nodes(), of a multigrid that kept its plan. It keeps what still
/// serves.
[[nodiscard]] Multigrid refreshed(const Executor& exec, const Multigrid& old,
                                  const SharedMatrix& a);

/// Lets a multigrid that kept its plan be used and destroyed on any stream.
void detach(const Executor& exec, Multigrid& data);

}  // namespace amorpha::amg
