#pragma once

// Finds what kind of system a matrix is, and sets up for it.

#include "amg/hierarchy_data.hpp"
#include "amg/systems/direct.hpp"
#include "amg/systems/saddle_point.hpp"

namespace amorpha::amg {

/// Checked HierarchyOptions, with their arrays apart.
struct SystemOptions {
  HierarchyOptions plain;
  Parts near_null;
  Array<double, 3> own_near_null;  ///< What `near_null` sees, if it is kept.
  Array<Node, 2> nodes;
};

/// Vectors in the solver's layout, which calls take turns to use.
struct SpareVectors {
  std::mutex mutex;
  std::vector<Array<double, 1>> idle;
};

struct PreparedSystem {
  Approach approach = Approach::multigrid;
  SharedMatrix given;  ///< See Hierarchy::matrix().
  std::shared_ptr<const SystemOptions> options;
  RowLayout layout;
  Array<RowKind, 1> kinds;   ///< Of the caller's rows, if some are empty.
  Index zero_diagonal = -1;  ///< The first such row.
  std::shared_ptr<SaddlePoint> saddle;
  DirectSolver direct;
  std::vector<Level> levels;  ///< In the caller's numbers.
  SpareVectors spare;
};

struct Preparation {
  std::string_view operation = "multigrid";
  bool is_kept = true;                   ///< For later calls, on any stream.
  bool is_direct = false;                ///< Only the direct solver will be asked for.
  const Hierarchy::Data* old = nullptr;  ///< Whose aggregates are kept, if it has some.
  const DirectSolver* direct = nullptr;  ///< Factors that are known to serve.
};

using SharedData = std::shared_ptr<const Hierarchy::Data>;

[[nodiscard]] std::shared_ptr<const SystemOptions> checked_options(const Executor& exec,
                                                                   const Matrix& a,
                                                                   const HierarchyOptions& options,
                                                                   const Preparation& how);

[[nodiscard]] SharedData prepare(const Executor& exec, SharedMatrix a,
                                 std::shared_ptr<const SystemOptions> options,
                                 const Preparation& how);

/// For Aᴴ.
[[nodiscard]] SharedData adjoint_of(const Executor& exec, const SharedData& data);

/// The multigrid that a hierarchy's levels and settings describe.
[[nodiscard]] const Multigrid& main_multigrid(const Hierarchy::Data& data);

/// What the Krylov methods need. Both borrow the data.
[[nodiscard]] KrylovSystem krylov_system_of(const Hierarchy::Data& data);
[[nodiscard]] PreconditionerFactory factory_of(const Hierarchy::Data& data);

}  // namespace amorpha::amg
