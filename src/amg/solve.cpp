#include "amg/hierarchy_data.hpp"
#include "amg/krylov_system.hpp"

namespace amorpha::amg {
namespace {

void check_system(const Executor& exec, const Matrix& a, View<const double, 2> b,
                  const SolveOptions& options) {
  check_limits(options, "solve");
  check_vectors(exec, a, b, "solve", "the right-hand sides");
  if (!has_guess(options)) return;
  check_vectors(exec, a, options.guess, "solve", "the guesses");
  require(options.guess.extent(1) == b.extent(1),
          "solve: each right-hand side needs one guess, but their columns number ", b.extent(1),
          " and ", options.guess.extent(1));
}

Solution solve_columns(const Executor& exec, const Multigrid& data, View<const double, 2> b,
                       const SolveOptions& options) {
  const auto cycle = [&](const Executor& on, int width) { return cycle_of(on, data, width); };
  return iterate(exec, system_of(data), cycle, b, options);
}

}  // namespace

double error_tolerance(double rtol) { return std::max(1000.0 * rtol, 1e-8); }

bool Solution::converged() const { return std::ranges::all_of(columns, &Convergence::converged); }

Index Solution::iterations() const {
  return columns.empty()
             ? 0
             : std::ranges::max_element(columns, {}, &Convergence::iterations)->iterations;
}

double Solution::residual() const {
  return columns.empty() ? 0.0
                         : std::ranges::max_element(columns, {}, &Convergence::residual)->residual;
}

Solution solve(const Executor& exec, const Hierarchy& hierarchy, View<const double, 2> b,
               const SolveOptions& options) {
  check_system(exec, hierarchy.matrix(), b, options);
  return solve_columns(exec, hierarchy.data(), b, options);
}

Solution solve(const Executor& exec, const Matrix& a, View<const double, 2> b,
               const HierarchyOptions& setup, const SolveOptions& options) {
  SharedMatrix nodes = in_nodes(exec, borrowed(a), setup.block_size, "solve");
  check_system(exec, a, b, options);
  return solve_columns(exec, build(exec, std::move(nodes), setup, false), b, options);
}

const char* name_of(Method method) {
  return std::array{"cg", "gmres", "direct"}.at(static_cast<std::size_t>(method));
}

const char* name_of(Status status) {
  constexpr std::array names{"converged",  "max_iterations", "stagnated",
                             "indefinite", "stopped",        "rounding_floor"};
  return names.at(static_cast<std::size_t>(status));
}

}  // namespace amorpha::amg
