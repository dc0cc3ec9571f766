#pragma once

#include "amg/levels.hpp"
#include "amg/preconditioner.hpp"

namespace amorpha::amg {

struct PreparedSystem;

/// The base is the multigrid of the solver's matrix. For a saddle point or the direct solver, it
/// has only that matrix and its survey.
struct Hierarchy::Data : Multigrid {
  std::shared_ptr<PreparedSystem> system;  ///< See systems/prepare.hpp.
  PreconditionerPool pool;
};

}  // namespace amorpha::amg
