// Presents a caller's functions to the methods, which take a complex number as two real ones.

#include <amorpha/amg/krylov.hpp>

#include "amg/input.hpp"
#include "amg/krylov/panels.hpp"

namespace amorpha::amg {
namespace {

template <class Scalar>
constexpr int parts_in_scalar = std::is_same_v<Scalar, double> ? 1 : 2;

template <class Scalar>
void apply_map(const LinearMap<Scalar>& map, const Executor& exec, Index rows, const double* x,
               double* y) {
  map({reinterpret_cast<const Scalar*>(x), {rows}, {sizeof(Scalar)}, exec.device()},
      {reinterpret_cast<Scalar*>(y), {rows}, {sizeof(Scalar)}, exec.device()});
}

template <class Scalar>
class MapPreconditioner final : public PlainPreconditioner {
 public:
  MapPreconditioner(const Executor& exec, const LinearMap<Scalar>& map, Index rows)
      : PlainPreconditioner(exec, rows * parts_in_scalar<Scalar>), map_(map), rows_(rows) {}

 private:
  void solve(const Executor& exec, const double* r, double* z) override {
    apply_map(map_, exec, rows_, r, z);
  }

  const LinearMap<Scalar>& map_;
  Index rows_;
};

class IdentityPreconditioner final : public Preconditioner {
 public:
  IdentityPreconditioner(const Executor& exec, Index rows) : scaled_(exec, {rows}) {}

  Correction apply(const Executor& exec, const double* r, const PerColumn<double>& sizes) override {
    krylov::blend(exec, {scaled_.size()}, {1.0 / sizes[0]}, r, {}, scaled_.data());
    return scaled_.data();
  }

 private:
  Array<double, 1> scaled_;
};

/// A checked copy, as one column of real numbers.
template <class Scalar>
Array<double, 2> real_column(const Executor& exec, View<const Scalar, 1> vector,
                             std::string_view operation, std::string_view name) {
  require_on_device(exec, vector, operation, name);
  constexpr int parts = parts_in_scalar<Scalar>;
  const View<const double, 2> numbers(reinterpret_cast<const double*>(vector.data()),
                                      {vector.size(), parts}, {vector.strides()[0], sizeof(double)},
                                      exec.device());
  const auto panels = krylov::Panels::make(exec, vector.size(), parts);
  check_finite(exec, numbers, operation, name);
  Array<double, 2> column(exec, {numbers.size(), 1});
  panels->load(numbers, krylov::consecutive(0, parts), column.data());
  return column;
}

template <class Scalar>
KrylovSolution<Scalar> solve_with_maps(const Executor& exec, Method method,
                                       const LinearMap<Scalar>& a, View<const Scalar, 1> b,
                                       const KrylovOptions<Scalar>& given) {
  const char* operation = method == Method::cg ? "conjugate_gradients" : "gmres";
  const Index rows = b.size();
  SolveOptions options{.rtol = given.rtol,
                       .atol = given.atol,
                       .max_iterations = given.max_iterations,
                       .method = method,
                       .restart = given.restart,
                       .callback = given.callback};
  check_limits(options, operation);
  require(a != nullptr, operation, ": the operator is an empty function");
  require(given.guess.empty() || given.guess.size() == rows, operation, ": b has ", rows,
          " rows, but the guess has ", given.guess.size());
  const Array<double, 2> column = real_column(exec, b, operation, "the numbers of b");
  const Array<double, 2> guess = real_column(exec, given.guess, operation, "the guess's numbers");
  if (!guess.empty()) options.guess = guess.view();

  const KrylovSystem system{
      .rows = column.size(),
      .multiply = [&](const double* x, double* y) { apply_map(a, exec, rows, x, y); },
      .is_complex = parts_in_scalar<Scalar> == 2};
  const auto make = [&](const Executor& on, int) -> std::unique_ptr<Preconditioner> {
    if (!given.preconditioner) return std::make_unique<IdentityPreconditioner>(on, system.rows);
    return std::make_unique<MapPreconditioner<Scalar>>(on, given.preconditioner, rows);
  };
  Solution found = iterate(exec, system, make, column.view(), options);
  Array<Scalar, 1> x(exec, {rows});
  copy_bytes(exec, found.x.data(), exec.device(), x.data(), exec.device(), rows * sizeof(Scalar));
  return {std::move(x), std::move(found.columns.front())};
}

}  // namespace

using krylov::Complex;

KrylovSolution<double> conjugate_gradients(const Executor& exec, const LinearMap<double>& a,
                                           View<const double, 1> b,
                                           const KrylovOptions<double>& options) {
  return solve_with_maps(exec, Method::cg, a, b, options);
}

KrylovSolution<Complex> conjugate_gradients(const Executor& exec, const LinearMap<Complex>& a,
                                            View<const Complex, 1> b,
                                            const KrylovOptions<Complex>& options) {
  return solve_with_maps(exec, Method::cg, a, b, options);
}

KrylovSolution<double> gmres(const Executor& exec, const LinearMap<double>& a,
                             View<const double, 1> b, const KrylovOptions<double>& options) {
  return solve_with_maps(exec, Method::gmres, a, b, options);
}

KrylovSolution<Complex> gmres(const Executor& exec, const LinearMap<Complex>& a,
                              View<const Complex, 1> b, const KrylovOptions<Complex>& options) {
  return solve_with_maps(exec, Method::gmres, a, b, options);
}

}  // namespace amorpha::amg
