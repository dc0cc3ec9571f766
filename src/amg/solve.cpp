#include "amg/krylov.hpp"

namespace amorpha::amg {
namespace {

bool has_guess(const SolveOptions& options) {
  return options.guess.extent(0) > 0 || options.guess.extent(1) > 0;
}

void check_system(const Executor& exec, const Matrix& a, View<const double, 2> b,
                  const SolveOptions& options) {
  for (const auto& [name, tolerance] : {std::pair("rtol", options.rtol), {"atol", options.atol}}) {
    require(tolerance >= 0.0 && std::isfinite(tolerance), "solve: ", name, " is ", tolerance,
            ", but must be finite and 0 or more");
  }
  require(options.max_iterations >= 0, "solve: max_iterations is ", options.max_iterations,
          ", but must be 0 or more");
  require(options.restart >= 1 && options.restart <= max_restart, "solve: restart is ",
          options.restart, ", but must be 1 to ", max_restart);
  check_vectors(exec, a, b, "solve", "the right-hand sides");
  if (!has_guess(options)) return;
  check_vectors(exec, a, options.guess, "solve", "the guesses");
  require(options.guess.extent(1) == b.extent(1), "solve: there are ", b.extent(1),
          " right-hand sides, but ", options.guess.extent(1), " guesses");
}

Solution solve_columns(const Executor& exec, const Hierarchy::Data& data, View<const double, 2> b,
                       const SolveOptions& options) {
  const Index n = b.extent(0);
  Solution solution{Array<double, 2>(exec, b.shape()), {}};
  const bool is_in_place = b.extent(1) == 1 && b.is_packed();
  Array<double, 2> copies(exec, {is_in_place ? 0 : 2, n});
  const double* column_b = is_in_place ? b.data() : copies.data();
  double* column_x = is_in_place ? solution.x.data() : copies.data() + n;
  with_cycle(exec, data, [&]<class Backend, class T>(Backend backend, Cycler<Backend, T>& cycler) {
    using Vectors = VectorKernels<Backend>;
    bool was_stopped = false;
    for (Index column = 0; column < b.extent(1); ++column) {
      if (!is_in_place) Vectors::gather(backend, b, column, copies.data());
      if (has_guess(options)) {
        Vectors::gather(backend, options.guess, column, column_x);
      } else {
        Vectors::clear(backend, n, column_x);
      }
      Krylov<Backend, T> krylov(backend, data, cycler, options, column, column_b, column_x);
      solution.columns.push_back(krylov.run(was_stopped));
      was_stopped |= solution.columns.back().status == Status::stopped;
      if (!is_in_place) Vectors::scatter(backend, column_x, solution.x.view(), column);
    }
  });
  return solution;
}

}  // namespace

bool Solution::converged() const {
  return std::ranges::all_of(
      columns, [](const Convergence& column) { return column.status == Status::converged; });
}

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
  return solve_columns(exec, *build(exec, std::move(nodes), setup, false), b, options);
}

const char* name_of(Method method) { return method == Method::cg ? "cg" : "gmres"; }

const char* name_of(Status status) {
  constexpr std::array names{"converged", "max_iterations", "stagnated", "indefinite", "stopped"};
  return names.at(static_cast<std::size_t>(status));
}

}  // namespace amorpha::amg
