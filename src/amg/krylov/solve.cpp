// Takes the right-hand sides a panel at a time, and runs the methods until each has its status.

#include "amg/krylov/iterate.hpp"

namespace amorpha::amg {
namespace krylov {
namespace {

/// Runs the method once. Columns that leave most of their panel idle, or whose GMRES would not fit
/// its width, move to narrower panels for the run.
void run_method(Iterate& it, Method method, const Columns& columns) {
  const auto run = method == Method::cg ? run_conjugate_gradients : run_gmres;
  for (Index done = 0; done < std::ssize(columns);) {
    const Index left = std::ssize(columns) - done;
    const Index wanted = left < 3 ? left : static_cast<Index>(std::bit_ceil(std::size_t(left)));
    Preconditioner& preconditioner =
        it.task.preconditioner_for(std::min<Index>(wanted, it.width()), method);
    if (preconditioner.width() == it.width()) return run(it, columns);
    Sources sources = for_all_columns(Index{-1});
    std::vector<Progress*> moved;
    for (int c = 0; c < std::min<Index>(left, preconditioner.width()); ++c) {
      sources[c] = columns[done];
      moved.push_back(&it[columns[done++]]);
    }
    Iterate part(it.task, preconditioner, std::move(moved));
    Array<double, 2> b = part.new_panel();
    Array<double, 2> x = part.new_panel();
    part.panels->load(it.view_of(it.b), sources, b.data());
    part.panels->load(it.view_of(it.x), sources, x.data());
    part.b = b.data();
    part.x = x.data();
    run(part, part.all());
    part.panels->store(part.x, it.view_of(it.x), sources);
    it.r_is_true = false;
  }
}

/// GMRES takes over an indefinite matrix. It also gets nearer than CG to the least residual of a
/// system that is nearly consistent, but no further below the rounding floor.
void hand_over_to_gmres(Iterate& it, const Columns& columns) {
  constexpr double within_reach = 1e3;
  const Columns near = where(columns, [&](int c) {
    return it[c].end == Status::stagnated && !it[c].is_done(it[c].sizes) &&
           it[c].is_done(it[c].sizes, within_reach);
  });
  const Columns floored =
      at_rounding_floor(it, where(near, [&](int c) { return !it[c].balanced_goal; }));
  const Columns indefinite = where(columns, [&](int c) { return it[c].end == Status::indefinite; });
  for (const Columns& handed : {indefinite, without(near, floored)}) {
    for (const int c : handed) {
      it[c].result.method = Method::gmres;
      it[c].end = it[c].exhaustion();
    }
  }
}

/// The methods are flexible, as a cycle in float32 is linear only to its rounding. Each runs until
/// its own estimate of the residual is small enough, and again from the true one if that is not.
/// A run can leave x worse, as estimates drift and GMRES has its own norm, so the best is kept.
void reduce_residual(Iterate& it, const Columns& columns) {
  Array<double, 2> best_x;
  PerColumn<Sizes> best{};
  for (const int c : columns) {
    it[c].end = it[c].exhaustion();
    best[c] = it[c].sizes;
  }
  const auto goes_on = [&](int c) { return !it[c].is_done(it[c].sizes) && !it[c].end; };
  const Columns started = where(columns, goes_on);
  for (Columns active = started; !active.empty(); active = where(active, goes_on)) {
    const Columns improved =
        where(active, [&](int c) { return !(it[c].error(it[c].sizes) > it[c].error(best[c])); });
    for (const int c : improved) best[c] = it[c].sizes;
    it.keep_x(improved, best_x);
    const Columns with_cg = where(active, [&](int c) { return it[c].result.method == Method::cg; });
    run_method(it, Method::cg, with_cg);
    run_method(it, Method::gmres, without(active, with_cg));
    if (!it.task.options.method) hand_over_to_gmres(it, with_cg);
    for (const int c : active) {
      if (!it[c].end && !std::isfinite(it[c].sizes.plain)) it[c].end = Status::stagnated;
    }
  }
  const Columns worse = where(started, [&](int c) {
    return !it[c].is_done(it[c].sizes) && !(it[c].error(it[c].sizes) <= it[c].error(best[c]));
  });
  for (const int c : worse) it[c].sizes = best[c];
  it.set_x(worse, best_x.data());
}

/// Reduces the residual further for as long as the error is too large, and falls with it.
void reduce_error(Iterate& it, Columns active, PerColumn<ErrorEstimate>& errors) {
  const SolveOptions& options = it.task.options;
  PerColumn<bool> progresses = for_all_columns(true);
  while (true) {
    active = where(
        active, [&](int c) { return errors[c].excess > 1.0 && it[c].sizes.plain > options.atol; });
    for (const int c : active) {
      it[c].result.status =
          it[c].exhaustion().value_or(progresses[c] ? Status::converged : Status::stagnated);
    }
    active = where(active, [&](int c) { return it[c].result.status == Status::converged; });
    if (active.empty()) return;

    PerColumn<Sizes> kept{};
    Array<double, 2> kept_x;
    it.keep_x(it.all(), kept_x);
    for (const int c : active) {
      kept[c] = it[c].sizes;
      it[c].balanced_goal = 0.25 / errors[c].excess * it[c].balanced(kept[c]);
    }
    reduce_residual(it, active);
    const PerColumn<ErrorEstimate> next = estimate_errors(it, active);
    Columns undone;
    for (const int c : active) {
      Progress& column = it[c];
      // The estimate can grow as the iteration learns how slow it is.
      const bool creeps_on =
          next[c].is_slow && column.balanced(column.sizes) < 0.5 * column.balanced(kept[c]);
      progresses[c] = creeps_on || next[c].excess < 0.5 * errors[c].excess;
      if ((creeps_on || next[c].excess < errors[c].excess) &&
          column.relative(column.sizes) <= options.rtol) {
        errors[c] = next[c];
      } else {
        progresses[c] = false;
        column.sizes = kept[c];
        undone.push_back(c);
      }
    }
    it.set_x(undone, kept_x.data());
  }
}

void solve_columns(Iterate& it, const Columns& columns) {
  reduce_residual(it, columns);
  it.basis.clear();
  it.directions.clear();
  PerColumn<ErrorEstimate> errors = estimate_errors(it, columns);
  for (const int c : columns) {
    const bool is_done = it[c].is_done(it[c].sizes);
    it[c].result.status = is_done ? Status::converged : it[c].end.value_or(Status::stagnated);
  }
  const Columns stuck = where(columns, [&](int c) {
    const Status status = it[c].result.status;
    return status != Status::converged && status != Status::stopped && errors[c].excess <= 1.0;
  });
  reduce_error(it, where(columns, [&](int c) { return it[c].result.converged(); }), errors);
  for (const int c : at_rounding_floor(it, stuck)) it[c].result.status = Status::rounding_floor;
  for (const int c : columns) {
    it[c].result.residual = it[c].relative(it[c].sizes);
    it[c].result.balanced_residual = it[c].balanced(it[c].sizes);
    it[c].result.estimated_error = errors[c].relative;
  }
}

/// Measures b and sets x to the guess, and gives the columns whose b is not 0. The others are
/// solved by 0. `first` is the first one's number.
Columns start_columns(Iterate& it, Index first) {
  const KrylovSystem& system = it.task.system;
  const SolveOptions& options = it.task.options;
  const Factors<2> largest = it.panels->largest(it.b, {system.row_sizes, true});
  Columns columns = where(it.all(), [&](int c) { return largest[0][c] > 0.0; });
  Sources guesses = for_all_columns(Index{-1});
  for (const int c : columns) {
    it[c].units = {unit_for(largest[0][c]), unit_for(largest[1][c])};
    if (has_guess(options)) guesses[c] = first + c;
  }
  const PerColumn<Sizes> sizes = it.sizes_of(it.b);
  for (const int c : columns) {
    require(sizes[c].plain < 1e290, "solve: right-hand side ", first + c, " (from 0) has the norm ",
            sizes[c].plain, ", but it must be below 1e290");
    it[c].sizes = it[c].b_sizes = sizes[c];
  }
  it.panels->load(options.guess, guesses, it.x);
  // Then no residual has a part there, and CG sees only the symmetric rest of the matrix.
  const bool fixes_rows = system.dirichlet_rows > 0 && first < it.task.first_stopped;
  if (fixes_rows) it.panels->satisfy_dirichlet(system, it.b, it.x);
  if (fixes_rows || has_guess(options)) {
    it.measure(columns);
  } else {
    it.copy(it.all(), it.b, it.r.data());
    it.r_is_true = true;
  }
  for (const int c : columns) it[c].result.history.front() = it[c].relative(it[c].sizes);
  return columns;
}

/// Solves for the next columns of b, and adds them to the solution.
void solve_panel(Task& task, Preconditioner& preconditioner, Method method, View<const double, 2> b,
                 Solution& solution) {
  const Index first = std::ssize(solution.columns);
  const Index count = std::min<Index>(preconditioner.width(), b.extent(1) - first);
  std::vector<Progress> columns;
  columns.reserve(count);
  std::vector<Progress*> pointers;
  for (Index c = 0; c < count; ++c) {
    pointers.push_back(&columns.emplace_back(task.options, first + c, task.first_stopped));
    columns.back().result = {.method = method, .history = {0.0}};
  }
  Iterate it(task, preconditioner, std::move(pointers));
  const Sources sources = consecutive(first, count);
  const bool is_whole = count == it.width() && count == b.extent(1);
  Array<double, 2> own_b = is_whole && is_panel(b) ? Array<double, 2>() : it.new_panel();
  Array<double, 2> own_x = is_whole ? Array<double, 2>() : it.new_panel();
  if (!own_b.empty()) it.panels->load(b, sources, own_b.data());
  it.b = own_b.empty() ? b.data() : own_b.data();
  it.x = own_x.empty() ? solution.x.data() : own_x.data();

  const bool was_stopped = task.first_stopped < first;
  solve_columns(it, start_columns(it, first));
  if (!own_x.empty()) it.panels->store(it.x, solution.x.view(), sources);
  // The columns after one that was stopped are left to later panels, which keep their guesses.
  for (Index c = 0; c < count && (was_stopped || first + c <= task.first_stopped); ++c) {
    solution.columns.push_back(std::move(columns[c].result));
  }
}

}  // namespace
}  // namespace krylov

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

Solution iterate(const Executor& exec, const KrylovSystem& system,
                 const PreconditionerFactory& make, View<const double, 2> b,
                 const SolveOptions& options) {
  const Method method = options.method.value_or(system.sign != 0.0 ? Method::cg : Method::gmres);
  krylov::Task task(exec, system, make, options);
  Solution solution{Array<double, 2>(exec, b.shape()), {}};
  while (std::ssize(solution.columns) < b.extent(1)) {
    const Index left = b.extent(1) - std::ssize(solution.columns);
    const int width = task.width_for(left, method);
    try {
      krylov::solve_panel(task, task.preconditioner_for(left, method), method, b, solution);
    } catch (const OutOfMemory&) {
      if (width == 1) throw;
      task.narrow_below(width);
    }
  }
  return solution;
}

}  // namespace amorpha::amg
