#include <numbers>

#include "amg/systems/prepare.hpp"
#include "amg/systems/reports.hpp"

namespace amorpha::amg {
namespace {

Parts guess_of(const SolveOptions& options) {
  return either_of(options.guess, options.complex_guess, "solve", "guess");
}

void check_system(const Executor& exec, const Matrix& a, Parts b, const SolveOptions& options) {
  check_limits(options, "solve");
  const Parts guess = guess_of(options);
  require(b.extent(2) >= std::max<Index>(a.parts(), guess.extent(2)),
          "solve: the matrix or the guess is complex, and so the right-hand sides must be");
  check_parts(exec, a, b, "solve", "the right-hand sides");
  if (!is_given(guess)) return;
  check_parts(exec, a, guess, "solve", "the guesses");
  require(guess.extent(1) == b.extent(1),
          "solve: each right-hand side needs one guess, but their columns number ", b.extent(1),
          " and ", guess.extent(1));
}

void check_empty_rows(const Executor& exec, const PreparedSystem& system, Parts b) {
  if (system.kinds.empty()) return;
  const Index row = with_row_kernels(
      exec, [&](auto kernels, auto on) { return kernels.first_unmet(on, system.kinds.data(), b); });
  if (row == b.extent(0)) return;
  throw BadRow("solve", row,
               "is empty or all zero, but the right-hand side is not 0 there, so there is no "
               "solution");
}

/// For vectors in the solver's layout.
Solution solve_columns(const Executor& exec, const Hierarchy::Data& data, View<const double, 2> b,
                       const SolveOptions& options) {
  const PreparedSystem& system = *data.system;
  const bool asks_for_krylov = options.method && options.method != Method::direct;
  if (system.approach == Approach::direct && asks_for_krylov) {
    throw BadRow("solve", system.zero_diagonal,
                 "has a zero diagonal, by which multigrid would have to divide; leave the method "
                 "unset for a direct solve");
  }
  if (system.approach == Approach::direct || options.method == Method::direct) {
    return system.direct.solve(exec, krylov_system_of(data), b, options);
  }
  return system.direct.iterate_or_solve(exec, krylov_system_of(data), factory_of(data), b, options);
}

template <class T>
BasicSolution<T> solve_prepared(const Executor& exec, const Hierarchy::Data& data,
                                View<const T, 2> vectors, const SolveOptions& options) {
  const RowLayout& layout = data.system->layout;
  const Parts b = parts_of(vectors);
  check_empty_rows(exec, *data.system, b);
  if constexpr (std::is_same_v<T, double>) {
    if (layout.is_plain(b)) return solve_columns(exec, data, vectors, options);
  }
  Array<double, 2> working_b(exec, layout.working_shape(b));
  layout.carry_in(exec, b, working_b.view(), false);
  Array<double, 2> guess;
  if (is_given(guess_of(options))) {
    guess = Array<double, 2>(exec, working_b.shape());
    layout.carry_in(exec, guess_of(options), guess.view(), true);
  }
  SolveOptions inner = options;
  inner.guess = guess.view();
  inner.complex_guess = {};
  const bool is_split = b.extent(2) > layout.parts;  // Into a real and an imaginary column.
  if (is_split) inner.atol /= std::numbers::sqrt2;
  if (is_split && options.callback) {
    inner.callback = [&](const Iteration& now) {
      return options.callback({now.column / 2, now.number, now.residual});
    };
  }
  Solution working = solve_columns(exec, data, working_b.view(), inner);
  BasicSolution<T> solution{
      Array<T, 2>(exec, vectors.shape()),
      is_split ? joined_parts(exec, b, working.columns, options.rtol) : std::move(working.columns)};
  layout.carry_out(exec, working.x.view(), parts_of(solution.x.view()));
  return solution;
}

template <class T>
BasicSolution<T> solve_kept(const Executor& exec, const Hierarchy& hierarchy, View<const T, 2> b,
                            const SolveOptions& options) {
  check_system(exec, hierarchy.matrix(), parts_of(b), options);
  return solve_prepared(exec, hierarchy.data(), b, options);
}

template <class T>
BasicSolution<T> solve_once(const Executor& exec, const Matrix& a, View<const T, 2> b,
                            const HierarchyOptions& setup, const SolveOptions& options) {
  const Preparation how{"solve", false, options.method == Method::direct};
  std::shared_ptr<const SystemOptions> checked = checked_options(exec, a, setup, how);
  check_system(exec, a, parts_of(b), options);
  return solve_prepared(exec, *prepare(exec, borrowed(a), std::move(checked), how), b, options);
}

}  // namespace

double error_tolerance(double rtol) { return std::max(1000.0 * rtol, 1e-8); }

Solution solve(const Executor& exec, const Hierarchy& hierarchy, View<const double, 2> b,
               const SolveOptions& options) {
  return solve_kept(exec, hierarchy, b, options);
}

Solution solve(const Executor& exec, const Matrix& a, View<const double, 2> b,
               const HierarchyOptions& setup, const SolveOptions& options) {
  return solve_once(exec, a, b, setup, options);
}

ComplexSolution solve(const Executor& exec, const Hierarchy& hierarchy,
                      View<const std::complex<double>, 2> b, const SolveOptions& options) {
  return solve_kept(exec, hierarchy, b, options);
}

ComplexSolution solve(const Executor& exec, const Matrix& a, View<const std::complex<double>, 2> b,
                      const HierarchyOptions& setup, const SolveOptions& options) {
  return solve_once(exec, a, b, setup, options);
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
