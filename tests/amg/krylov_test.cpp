#include <amorpha/amg/krylov.hpp>
#include <random>

#include "amg/krylov_system.hpp"
#include "amg/problems.hpp"
#include "amg/survey_impl.hpp"
#include "support.hpp"

namespace amorpha::testing {
namespace {

using Complex = std::complex<double>;

/// y = A x, where A has these numbers on the diagonal, and one each below and above it.
template <class Scalar>
struct Band {
  std::vector<Scalar> diagonal = {};
  Scalar below = 0.0;
  Scalar above = 0.0;

  std::vector<Scalar> operator()(const std::vector<Scalar>& x) const {
    std::vector<Scalar> y(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      y[i] = diagonal[i] * x[i] + (i > 0 ? below * x[i - 1] : 0.0) +
             (i + 1 < x.size() ? above * x[i + 1] : 0.0);
    }
    return y;
  }
};

/// The identity, for panels of any width.
class Unchanged final : public amg::Preconditioner {
 public:
  Unchanged(const Executor& exec, Index rows, int width)
      : ones_(upload(exec, std::vector(rows, 1.0))), z_(exec, {rows, width}) {}

  [[nodiscard]] int width() const override { return static_cast<int>(z_.extent(1)); }
  amg::Correction apply(const Executor& exec, const double* r,
                        const amg::PerColumn<double>& sizes) override {
    amg::divide_panel(exec, ones_.size(), width(), {ones_.data(), 1, 1.0}, r, sizes, z_.data());
    return z_.data();
  }

 private:
  Array<double, 1> ones_;
  Array<double, 2> z_;
};

class Krylov : public OnEachDevice {
 protected:
  template <class Scalar>
  [[nodiscard]] amg::LinearMap<Scalar> map_of(const Band<Scalar>& band) const {
    return [this, band](View<const Scalar, 1> x, View<Scalar, 1> y) {
      const std::vector<Scalar> product = band(download(exec, to_device(exec, x)));
      copy_bytes(exec, product.data(), {}, y.data(), y.device(), y.size() * sizeof(Scalar));
    };
  }

  template <class Scalar>
  std::vector<Scalar> noise(Index count) {
    std::vector<Scalar> numbers(count);
    std::normal_distribution<> normal;
    for (Scalar& number : numbers) {
      number = normal(random_);
      if constexpr (std::is_same_v<Scalar, Complex>) number.imag(normal(random_));
    }
    return numbers;
  }

  template <class Scalar>
  void expect_near(const Array<Scalar, 1>& found, const std::vector<Scalar>& x, double tolerance) {
    double largest = 0.0;
    const std::vector<Scalar> numbers = download(exec, found);
    for (std::size_t i = 0; i < x.size(); ++i) {
      largest = std::max(largest, std::abs(numbers[i] - x[i]));
    }
    EXPECT_LT(largest, tolerance);
  }

  /// Without a preconditioner.
  amg::Solution iterate(const Problem& problem, const std::vector<double>& b, bool is_complex,
                        const amg::SolveOptions& options = {}) {
    const sparse::Matrix a = problem.on(exec);
    const amg::Survey survey = amg::survey_of(exec, a, "solve", amg::ZeroDiagonal::allowed);
    amg::KrylovSystem system = amg::system_of(a, survey);
    system.is_complex = is_complex;
    const auto make = [&](const Executor& on, int width) {
      return std::make_unique<Unchanged>(on, system.rows, width);
    };
    const View<const double, 2> columns(b.data(), {system.rows, std::ssize(b) / system.rows});
    return amg::iterate(exec, system, make, to_device(exec, columns).view(), options);
  }

  amg::Convergence multigrid(const Problem& a, const std::vector<double>& b, double guess = 0.0) {
    const std::vector<double> guesses(b.size(), guess);
    const auto column = [&](const std::vector<double>& numbers) {
      return to_device(exec, View<const double, 2>(numbers.data(), {a.rows(), 1}));
    };
    return amg::solve(exec, amg::Hierarchy(exec, a.on(exec)), column(b).view(),
                      {.guess = column(guesses).view()})
        .columns[0];
  }

 private:
  std::mt19937 random_{1};
};

TEST_P(Krylov, ConjugateGradientsSolveSymmetricAndHermitianSystemsOfAnyScale) {
  for (const double scale : {1.0, 1e30, 1e-30}) {
    const Band<double> a{std::vector(300, 2.5 * scale), -scale, -scale};
    const auto x = noise<double>(300);
    const auto found = amg::conjugate_gradients(exec, map_of(a), upload(exec, a(x)).view());
    EXPECT_EQ(found.convergence.status, amg::Status::converged);
    EXPECT_LE(found.convergence.iterations, 29);  // κ = 9, so each halves the error.
    expect_near(found.x, x, 1e-6);
  }
  const Band<Complex> a{std::vector<Complex>(300, 2.5), {0.6, 0.8}, {0.6, -0.8}};
  const auto x = noise<Complex>(300);
  const auto found = amg::conjugate_gradients(exec, map_of(a), upload(exec, a(x)).view());
  EXPECT_LE(found.convergence.iterations, 29);
  expect_near(found.x, x, 1e-6);
}

TEST_P(Krylov, GmresTakesOneIterationForEachComplexEigenvalue) {
  Band<Complex> a;
  for (int i = 0; i < 20'001; ++i) a.diagonal.push_back(std::polar(1.0 + i % 5, 0.6 * (i % 5 + 1)));
  const auto x = noise<Complex>(20'001);
  const auto b = upload(exec, a(x));
  const auto found = amg::gmres(exec, map_of(a), b.view());
  EXPECT_EQ(found.convergence.iterations, 5);  // In real arithmetic their conjugates count too.
  expect_near(found.x, x, 1e-11);
  for (Index steps = 1; steps < 5; ++steps) {
    const auto cut = amg::gmres(exec, map_of(a), b.view(), {.max_iterations = steps}).convergence;
    EXPECT_NEAR(cut.residual, found.convergence.history[steps], 1e-12);
  }
}

TEST_P(Krylov, GmresKeepsALongBasisOrthogonal) {
  // Classical Gram–Schmidt without a second pass stalls on this spectrum.
  Band<double> a{.above = 1e-7};
  for (int i = 0; i < 70; ++i) a.diagonal.push_back(std::pow(10.0, -i / 10.0));
  const auto x = noise<double>(70);
  const auto found = amg::gmres(exec, map_of(a), upload(exec, a(x)).view(),
                                {.rtol = 1e-14, .max_iterations = 70, .restart = 70});
  EXPECT_LE(found.convergence.residual, 1e-14);
}

TEST_P(Krylov, TakesAPreconditionerAGuessAndACallback) {
  Band<double> a{.below = -1.0, .above = 0.5};
  Band<double> jacobi;
  for (int i = 0; i < 200; ++i) {
    a.diagonal.push_back(4.0 + i * i);
    jacobi.diagonal.push_back(1e6 / a.diagonal.back());
  }
  const auto x = noise<double>(200);
  const auto b = upload(exec, a(x));
  const auto found = amg::gmres(exec, map_of(a), b.view(), {.preconditioner = map_of(jacobi)});
  EXPECT_TRUE(found.convergence.converged());
  EXPECT_LE(found.convergence.iterations, 8);
  expect_near(found.x, x, 1e-4);
  const auto guess = upload(exec, x);
  EXPECT_EQ(amg::gmres(exec, map_of(a), b.view(), {.guess = guess.view()}).convergence.iterations,
            0);
  const auto stops = [](const amg::Iteration& step) { return step.number == 2; };
  const auto stopped = amg::gmres(exec, map_of(a), b.view(), {.callback = stops}).convergence;
  EXPECT_EQ(stopped.status, amg::Status::stopped);
  EXPECT_EQ(stopped.iterations, 2);
}

TEST_P(Krylov, SaysWhatIsWrong) {
  const auto a = map_of(Band<double>{{1.0, -3.0, 1.0}});
  const auto b = upload<double>(exec, {1.0, 1.0, 1.0});
  EXPECT_EQ(amg::conjugate_gradients(exec, a, b.view()).convergence.status,
            amg::Status::indefinite);
  const auto broken = map_of(Band<double>{{1.0, std::nan(""), 1.0}});
  EXPECT_EQ(amg::gmres(exec, broken, b.view()).convergence.status, amg::Status::stagnated);
  EXPECT_TRUE(amg::gmres(exec, a, View<const double, 1>()).convergence.converged());
  EXPECT_REFUSED(amg::gmres(exec, a, upload<double>(exec, {1.0, std::nan(""), 1.0}).view()),
                 InvalidArgument, "gmres: row 1 of the numbers of b holds NaN");
  EXPECT_REFUSED(amg::gmres(exec, a, b.view(), {.guess = upload<double>(exec, {1.0}).view()}),
                 InvalidArgument, "b has 3 rows, but the guess has 1");
  EXPECT_REFUSED(amg::gmres(exec, a, b.view(), {.restart = 0}), InvalidArgument, "restart is 0");
  EXPECT_REFUSED(amg::gmres(exec, {}, b.view()), InvalidArgument, "an empty function");
}

TEST_P(Krylov, PanelsOfComplexColumnsTakeOneIterationForEachEigenvalue) {
  constexpr int eigenvalues = 14;
  Problem a{.block = 2};
  for (int i = 0; i < 301; ++i) {
    const Complex number = std::polar(1.0, 0.44 * (i % eigenvalues) + 0.1);
    a.columns.push_back(i);
    a.offsets.push_back(i + 1);
    a.values.insert(a.values.end(), {number.real(), -number.imag(), number.imag(), number.real()});
  }
  const amg::Solution solution = iterate(a, noise<double>(a.rows() * 20), true);
  EXPECT_TRUE(solution.converged());
  for (const amg::Convergence& column : solution.columns) EXPECT_EQ(column.iterations, eigenvalues);
}

TEST_P(Krylov, AMatrixMayHaveAZeroDiagonalAndEmptyRows) {
  const Problem a{.offsets = {0, 1, 2, 2}, .columns = {1, 0}, .values = {2.0, 400.0}};
  const amg::Solution solution = iterate(a, {6.0, 400.0, 0.0}, false);
  EXPECT_TRUE(solution.converged());
  EXPECT_THAT(download(exec, solution.x),
              ::testing::Pointwise(::testing::DoubleNear(1e-12), {1.0, 3.0, 0.0}));
  EXPECT_EQ(iterate(a, {6.0, 400.0, 1.0}, false).columns[0].status, amg::Status::stagnated);
}

TEST_P(Krylov, OnlyATrustworthySolutionIsAtTheRoundingFloor) {
  // With A = L + δ I and b = 1 + noise, x is about 1 / δ, and its rounding is 10⁻¹⁶ / δ of b.
  const Problem insulated = diffusion({1, 30, 30}, {true});
  Problem shifted = insulated;
  for (double& value : shifted.values) value += value > 0 ? 1e-9 : 0.0;
  std::vector<double> b = noise<double>(insulated.rows());
  for (double& number : b) number += 1.0;
  const amg::Convergence floored = multigrid(shifted, b);
  EXPECT_EQ(floored.status, amg::Status::rounding_floor);
  EXPECT_TRUE(floored.converged());
  EXPECT_GT(floored.residual, 1e-8);
  EXPECT_LT(floored.residual, 1e-5);

  for (const double inconsistency : {1e-1, 1e-3, 1e-5}) {
    std::ranges::fill(b, inconsistency / 30);
    ++b.front(), --b.back();
    for (const double guess : {0.0, 1e9, 1e13}) {
      EXPECT_EQ(multigrid(insulated, b, guess).status, amg::Status::stagnated)
          << inconsistency << " from " << guess;
    }
  }
}

TEST_P(Krylov, AKeptPreconditionerAllocatesNothing) {
  constexpr Index rows = 5000;
  const amg::PreconditionerPool pool;
  const amg::PreconditionerFactory make = [&](const Executor& on, int width) {
    return std::make_unique<Unchanged>(on, rows, width);
  };
  for (const Index count : {1, 4, 21}) {
    const std::vector<double> numbers = noise<double>(rows * count);
    const auto r = to_device(exec, View<const double, 2>(numbers.data(), {rows, count}));
    Array<double, 2> z(exec, r.shape());
    pool.apply(exec, make, r.view(), z.view());
    const std::size_t before = take_memory_use().current;
    pool.apply(exec, make, r.view(), z.view());
    EXPECT_EQ(take_memory_use().peak, before);
    EXPECT_THAT(download(exec, z), ::testing::Pointwise(::testing::DoubleNear(1e-14), numbers));
  }
}

AMORPHA_ON_EACH_DEVICE(Krylov);

}  // namespace
}  // namespace amorpha::testing
