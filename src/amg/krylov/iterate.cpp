#include "amg/krylov/conjugate_gradients.hpp"
#include "amg/krylov/error_estimate.hpp"
#include "amg/krylov/gmres.hpp"

namespace amorpha::amg {
namespace {

/// The methods are flexible, as a cycle in float32 is linear only to its rounding. Each runs until
/// its own estimate of the residual is small enough, and again from the true one if that is not.
/// A run can leave x worse, as estimates drift and GMRES has its own norm, so the best is kept.
template <class Backend>
Status reduce_residual(Iterate<Backend>& it, Preconditioner& cycler) {
  std::optional<Status> end = it.exhaustion();
  Array<double, 1> best_x = it.new_vector();
  Sizes best = it.sizes;
  while (!it.is_done(it.sizes) && !end) {
    if (!(it.error(it.sizes) > it.error(best))) {
      best = it.sizes;
      it.copy(it.x, best_x.data());
    }
    const bool is_cg = it.result.method == Method::cg;
    end = is_cg ? conjugate_gradients(it, cycler) : GmresRun(it, cycler).run();
    // GMRES also gets nearer than CG to the least residual of a system that is nearly consistent.
    constexpr double within_reach = 1e3;
    const bool is_near = !it.is_done(it.sizes) && it.is_done(it.sizes, within_reach);
    if (is_cg && !it.options.method &&
        (end == Status::indefinite || (end == Status::stagnated && is_near))) {
      it.result.method = Method::gmres;
      end = it.exhaustion();
    }
    if (!std::isfinite(it.sizes.plain)) end = end.value_or(Status::stagnated);
  }
  if (it.is_done(it.sizes)) return Status::converged;
  if (it.result.iterations > 0 && !(it.error(it.sizes) <= it.error(best))) {
    it.sizes = best;
    it.copy(best_x.data(), it.x);
  }
  return *end;
}

/// Reduces the residual further for as long as the error is too large, and falls with it.
template <class Backend>
Status reduce_error(Iterate<Backend>& it, Preconditioner& cycler) {
  const Status status = reduce_residual(it, cycler);
  ErrorEstimate error = estimate_error(it, cycler);
  it.result.estimated_error = error.relative;
  if (status != Status::converged) return status;
  for (bool progresses = true; error.excess > 1.0 && it.sizes.plain > it.options.atol;) {
    if (const std::optional<Status> end = it.exhaustion()) return *end;
    if (!progresses) return Status::stagnated;
    const Sizes kept = it.sizes;
    Array<double, 1> kept_x = it.new_vector();
    it.copy(it.x, kept_x.data());
    it.balanced_goal = 0.25 / error.excess * it.balanced(kept);
    reduce_residual(it, cycler);
    const ErrorEstimate next = estimate_error(it, cycler);
    // The estimate can grow as the iteration learns how slow it is.
    const bool creeps_on = next.is_slow && it.balanced(it.sizes) < 0.5 * it.balanced(kept);
    progresses = creeps_on || next.excess < 0.5 * error.excess;
    if ((creeps_on || next.excess < error.excess) && it.relative(it.sizes) <= it.options.rtol) {
      error = next;
      it.result.estimated_error = error.relative;
    } else {
      progresses = false;
      it.sizes = kept;
      it.copy(kept_x.data(), it.x);
    }
  }
  return Status::converged;
}

struct Column {
  Index number;
  const double* b;
  double* x;
  bool was_stopped;  ///< In an earlier column, so that x stays the guess.
};

template <class Backend>
Convergence solve_column(Backend backend, const KrylovSystem& data, Preconditioner& cycler,
                         const SolveOptions& options, const Column& column) {
  using Vectors = VectorKernels<Backend>;
  const Index n = data.rows;
  const Method method = options.method.value_or(data.sign != 0.0 ? Method::cg : Method::gmres);
  const double largest = Vectors::largest(backend, n, column.b);
  if (largest == 0.0) {
    Vectors::clear(backend, n, column.x);
    return {.method = method, .history = {0.0}};
  }
  // Then no residual has a part there, and CG sees only the symmetric rest of the matrix.
  if (data.dirichlet_rows > 0 && !column.was_stopped) {
    Vectors::satisfy_dirichlet(backend, n, data.scales, data.diagonal, column.b, column.x);
  }
  Iterate it(backend, data, options, column.number, column.b, largest, column.x);
  it.sizes = it.true_residual(column.x);
  it.result = {.method = method, .history = {it.relative(it.sizes)}};
  it.is_stopped = column.was_stopped;
  it.result.status = reduce_error(it, cycler);
  it.result.residual = it.relative(it.sizes);
  it.result.balanced_residual = it.balanced(it.sizes);
  return std::move(it.result);
}

}  // namespace

void check_limits(const SolveOptions& options, std::string_view operation) {
  for (const auto& [name, tolerance] : {std::pair("rtol", options.rtol), {"atol", options.atol}}) {
    require(tolerance >= 0.0 && std::isfinite(tolerance), operation, ": ", name, " is ", tolerance,
            ", but must be finite and 0 or more");
  }
  require(options.max_iterations >= 0, operation, ": max_iterations is ", options.max_iterations,
          ", but must be 0 or more");
  require(options.restart >= 1 && options.restart <= max_restart, operation, ": restart is ",
          options.restart, ", but must be 1 to ", max_restart);
}

Solution iterate(const Executor& exec, const KrylovSystem& data, const PreconditionerFactory& make,
                 View<const double, 2> b, const SolveOptions& options) {
  const Index n = b.extent(0);
  Solution solution{Array<double, 2>(exec, b.shape()), {}};
  const bool is_in_place = b.extent(1) == 1 && b.is_packed();
  Array<double, 2> copies(exec, {is_in_place ? 0 : 2, n});
  const double* column_b = is_in_place ? b.data() : copies.data();
  double* column_x = is_in_place ? solution.x.data() : copies.data() + n;
  const std::unique_ptr<Preconditioner> made = make(exec, 1);
  Preconditioner& cycler = *made;
  dispatch(exec, [&]<class Backend>(Backend backend) {
    using Vectors = VectorKernels<Backend>;
    bool was_stopped = false;
    for (Index column = 0; column < b.extent(1); ++column) {
      if (!is_in_place) Vectors::gather(backend, b, column, copies.data());
      if (has_guess(options)) {
        Vectors::gather(backend, options.guess, column, column_x);
      } else {
        Vectors::clear(backend, n, column_x);
      }
      solution.columns.push_back(
          solve_column(backend, data, cycler, options, {column, column_b, column_x, was_stopped}));
      was_stopped |= solution.columns.back().status == Status::stopped;
      if (!is_in_place) Vectors::scatter(backend, column_x, solution.x.view(), column);
    }
  });
  return solution;
}

}  // namespace amorpha::amg
