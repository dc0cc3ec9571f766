#pragma once

// What `amorpha solve` says about a solution.

#include <amorpha/amg/solve.hpp>
#include <string>

namespace amorpha::app {

struct SolveTimes {
  double read = 0.0;
  double setup = 0.0;
  double solve = 0.0;
  double write = 0.0;
};

/// The JSON of docs/multigrid.md.
[[nodiscard]] std::string solve_report(const amg::Hierarchy& hierarchy,
                                       const amg::Solution& solution,
                                       const amg::SolveOptions& options, const SolveTimes& seconds);

[[nodiscard]] std::string how_converged(const amg::Solution& solution);

/// With what to try.
[[nodiscard]] std::string why_unconverged(const amg::Solution& solution);

}  // namespace amorpha::app
