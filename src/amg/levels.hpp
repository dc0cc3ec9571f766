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
struct Coarsening {
  Groups groups;
  std::vector<Side> sides;  ///< The right one, and perhaps the left.
  bool is_smoothed = true;
  SharedPattern restrictor;
  sparse::TriplePatterns products;
};

/// What a refresh keeps.
struct Plan {
  std::vector<Array<double, 2>> candidates;  ///< On the finest level, for each side.
  std::vector<Coarsening> coarsenings;
};

struct Multigrid {
  SharedMatrix a;
  Stencil stencil;           ///< Of `a`.
  HierarchyOptions options;  ///< Without its near_null.
  std::shared_ptr<Array<double, 2>> near_null;
  Survey survey;
  std::shared_ptr<Plan> plan;  ///< Unchanged once made, and null if there will be no refresh.

  Scaling scaling = Scaling::both_sides;  ///< Of the finest level.
  Smoother smoother = Smoother::chebyshev;
  sparse::Precision precision = sparse::Precision::float64;
  std::vector<Level> levels;
  Array<double, 1> inverse_diagonal;  ///< The finest D⁻¹.
  std::vector<CycleLevel> cycle;
  /// A⁻¹ D on the coarsest level. It is absent if no nodes are coupled there, and so A is D.
  std::optional<Matrix> coarsest;
};

/// Builds the levels for `a`, `options` and `survey`, along `plan` if there is one.
void set_up(const Executor& exec, Multigrid& data, bool keeps_plan);

/// Checks the options and a matrix from in_nodes(), and sets up.
[[nodiscard]] Multigrid build(const Executor& exec, SharedMatrix a, const HierarchyOptions& options,
                              bool keeps_plan);

/// For new values, from in_nodes(), of a multigrid that kept its plan.
[[nodiscard]] Multigrid refreshed(const Executor& exec, const Multigrid& old, SharedMatrix a);

/// Lets a multigrid that kept its plan be used and destroyed on any stream.
void detach(const Executor& exec, Multigrid& data);

}  // namespace amorpha::amg
