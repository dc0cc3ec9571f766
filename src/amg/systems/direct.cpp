#include "amg/systems/direct.hpp"

#include "amg/systems/layout.hpp"

namespace amorpha::amg {
namespace {

/// Good factors need one or two, and those of a singular matrix some more.
constexpr Index most_refinements = 60;

class FactorsOnHost : public PlainPreconditioner {
 public:
  FactorsOnHost(const Executor& exec, Index rows, const Factors& factors, bool transposes)
      : PlainPreconditioner(exec, rows),
        factors_(factors),
        transposes_(transposes),
        vector_(static_cast<std::size_t>(rows)) {}

 protected:
  void solve(const Executor& exec, const double* r, double* z) override {
    const std::size_t bytes = vector_.size() * sizeof(double);
    copy_bytes(exec, r, exec.device(), vector_.data(), Device{}, bytes);
    factors_.solve(vector_.data(), transposes_);
    copy_bytes(exec, vector_.data(), Device{}, z, exec.device(), bytes);
  }

 private:
  const Factors& factors_;
  bool transposes_;
  std::vector<double> vector_;
};

/// Follows each column's residual, to tell when the iterations will run out.
class Forecast {
 public:
  Forecast(const SolveOptions& options, Index columns)
      : options_(options), least_(static_cast<std::size_t>(columns)) {}

  /// Whether twice the pace of the later half of the iterations so far would not be enough.
  bool is_hopeless(const Iteration& now) {
    constexpr Index patience = 40;
    std::vector<double>& least = least_[static_cast<std::size_t>(now.column)];
    least.push_back(least.empty() ? now.residual : std::min(least.back(), now.residual));
    if (now.number < patience) return false;
    const std::size_t later = least.size() / 2;
    const double pace =
        std::log(least[least.size() - 1 - later] / least.back()) / static_cast<double>(later);
    // Below the tolerance, the balanced residual or the error is still some digits too large.
    const double rest = std::log(std::max(least.back() / std::max(options_.rtol, 1e-16), 1e4));
    return !(2.0 * pace * static_cast<double>(options_.max_iterations - now.number) >= rest);
  }

 private:
  const SolveOptions& options_;
  std::vector<std::vector<double>> least_;
};

template <class T>
View<T, 2> one_column(View<T, 2> vectors, Index column) {
  return {&vectors(0, column), {vectors.extent(0), 1}, vectors.strides(), vectors.device()};
}

/// For the direct solve of one column after its iteration, whose count the callback sees go on.
SolveOptions continued(const SolveOptions& options, Index column, Index done) {
  SolveOptions next = options;
  if (has_guess(options)) next.guess = one_column(options.guess, column);
  if (!options.callback) return next;
  next.callback = [&options, column, done](const Iteration& now) {
    return options.callback({column, done + now.number, now.residual});
  };
  return next;
}

}  // namespace

const Factors* KeptFactors::get(const Executor& exec, const Matrix& a, bool is_transposed,
                                double most_work) {
  if (a.stored() > max_direct_stored) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (factors_ == nullptr) {
    factors_ = exec.is_cuda() ? std::make_unique<Factors>(sparse::to_host(exec, a))
                              : std::make_unique<Factors>(a);
    are_transposed_ = is_transposed;
  }
  if (!are_made_) {
    if (!factors_->is_within_limits() || factors_->work() > most_work) return nullptr;
    factors_->factorize();
    are_made_ = true;
  }
  return factors_.get();
}

std::unique_ptr<Preconditioner> DirectSolver::preconditioner(const Executor& exec,
                                                             const Matrix& a) const {
  const Factors* made = factors->get(exec, a, is_transposed);
  require(made != nullptr,
          "solve: the matrix is too large for the direct solver, whose limits are ",
          max_direct_stored, " stored numbers, and for the factors ", max_direct_numbers,
          " numbers and ", max_direct_work, " operations; leave the method unset");
  return std::make_unique<FactorsOnHost>(exec, a.shape().rows, *made,
                                         is_transposed != factors->are_transposed());
}

Solution DirectSolver::solve(const Executor& exec, KrylovSystem system, View<const double, 2> b,
                             SolveOptions options) const {
  const Matrix& a = *system.matrix;
  system.row_power.reset();
  options.method = Method::direct;
  options.max_iterations = std::min(options.max_iterations, most_refinements);
  const auto make = [&](const Executor& on, int) { return preconditioner(on, a); };
  Solution solution = iterate(exec, system, make, b, options);
  const Factors* made = factors->get(exec, a, is_transposed);
  const bool is_singular = made != nullptr && made->is_singular();
  for (Convergence& column : solution.columns) {
    // A large null vector in x can raise the rounding of A x above any residual.
    if ((is_singular && column.status == Status::rounding_floor) ||
        (column.status == Status::max_iterations && column.iterations == most_refinements)) {
      column.status = Status::stagnated;
    }
  }
  return solution;
}

Solution DirectSolver::iterate_or_solve(const Executor& exec, const KrylovSystem& system,
                                        const PreconditionerFactory& make, View<const double, 2> b,
                                        const SolveOptions& options) const {
  const Matrix& a = *system.matrix;
  if (options.method || options.max_iterations < least_iterations_for_fallback ||
      (options.rtol == 0.0 && options.atol == 0.0) || a.stored() > max_direct_stored) {
    return iterate(exec, system, make, b, options);
  }
  if (factors->are_preferred) return solve(exec, system, b, options);

  // An iteration takes about as long as this many operations of a factorization. Factors that cost
  // more than the iterations so far wait, as a Krylov method can still speed up.
  const double iteration_work = 200.0 * static_cast<double>(a.stored());
  Forecast forecast(options, b.extent(1));
  bool was_stopped = false;
  SolveOptions watched = options;
  watched.callback = [&](const Iteration& now) {
    const bool stops = options.callback && options.callback(now);
    was_stopped |= stops;
    if (was_stopped || !forecast.is_hopeless(now)) return stops;
    const Factors* made =
        factors->get(exec, a, is_transposed, iteration_work * static_cast<double>(now.number));
    return made != nullptr && !made->is_singular();
  };
  Solution solution = iterate(exec, system, make, b, watched);
  if (was_stopped || solution.converged()) return solution;
  const Factors* made = factors->get(exec, a, is_transposed);
  if (made == nullptr) return solution;

  for (Index number = 0; number < b.extent(1) && !was_stopped; ++number) {
    Convergence& column = solution.columns[static_cast<std::size_t>(number)];
    // The regularization of a singular matrix would hide an error that rounding leaves.
    const bool fits =
        column.residual <= options.rtol && column.balanced_residual <= balance_slack * options.rtol;
    if (column.converged() || (made->is_singular() && fits)) continue;
    Solution direct =
        solve(exec, system, one_column(b, number), continued(options, number, column.iterations));
    Convergence& end = direct.columns.front();
    was_stopped = end.status == Status::stopped;
    if (!end.converged() &&
        (made->is_singular() || end.estimated_error >= column.estimated_error)) {
      if (was_stopped || column.status == Status::stopped) column.status = end.status;
      continue;
    }
    if (end.converged() && !made->is_singular()) factors->are_preferred = true;
    gather_rows(exec, parts_of(direct.x.view()), nullptr, {},
                parts_of(one_column(solution.x.view(), number)));
    end.iterations += column.iterations;
    end.history.erase(end.history.begin());
    end.history.insert(end.history.begin(), column.history.begin(), column.history.end());
    column = std::move(end);
  }
  return solution;
}

}  // namespace amorpha::amg
