// Several right-hand sides at once, and the passes over a matrix that serve them.

#include "amg/columns.hpp"

#include <amorpha/amg/solve.hpp>
#include <random>

#include "amg/problems.hpp"
#include "support.hpp"

namespace amorpha::testing {
namespace {

/// Small integers, so that every sum is exact.
template <class T>
std::vector<T> small_integers(Index count, std::mt19937& random) {
  std::vector<T> numbers(count);
  for (T& number : numbers) number = static_cast<T>(random() % 9) - 4;
  return numbers;
}

class Panel : public OnEachDevice {
 protected:
  /// Rows of 0 to 12 entries, and one that is full.
  template <class T>
  void expect_combinations(sparse::Shape block, int nodes) {
    std::vector<std::int32_t> offsets{0};
    std::vector<std::int32_t> columns;
    for (int node = 0; node < nodes; ++node) {
      const int length = node == 5 ? nodes : static_cast<int>(random_() % 13);
      const int first = static_cast<int>(random_() % (nodes - length + 1));
      for (int k = 0; k < length; ++k) columns.push_back(first + k);
      offsets.push_back(static_cast<std::int32_t>(columns.size()));
    }
    const auto [height, breadth] = block;
    const auto values = small_integers<T>(std::ssize(columns) * height * breadth, random_);
    const sparse::Matrix a =
        sparse::from_csr(exec, upload(exec, offsets).view(), upload(exec, columns).view(),
                         upload(exec, values).view(), {nodes * height, nodes * breadth},
                         {.block = block})
            .matrix;
    for (const int width : {1, 4, 8, 16}) {
      const auto x = small_integers<T>(nodes * breadth * width, random_);
      const auto c = small_integers<T>(nodes * height * width, random_);
      const T of_x = height == breadth ? 5 : 0;
      std::vector<T> expected(c.size());
      for (Index k = 0; k < std::ssize(c); ++k) {
        const Index line = k / width;
        expected[k] = 3 * c[k] + (height == breadth ? of_x * x[k] : 0);
        for (Index entry = offsets[line / height]; entry < offsets[line / height + 1]; ++entry) {
          for (Index j = 0; j < breadth; ++j) {
            expected[k] -= 2 * values[(entry * height + line % height) * breadth + j] *
                           x[(columns[entry] * breadth + j) * width + k % width];
          }
        }
      }
      const Array<T, 1> from = upload(exec, x);
      const Array<T, 1> added = upload(exec, c);
      Array<T, 1> out(exec, {added.size()});
      const amg::Combination<T> combination{-2.0, of_x, 3.0, added.data()};
      dispatch(exec, [&](auto backend) {
        if (width == 1) return amg::combine(backend, a, from.data(), combination, out.data());
        amg::combine_columns(backend, a, width, from.data(), combination, out.data());
      });
      EXPECT_EQ(download(exec, out), expected) << height << " × " << breadth << ", width " << width;
    }
  }

  /// (rows, count), with a mean of 0 in each column.
  std::vector<double> noise(Index rows, Index count) {
    std::vector<double> b(rows * count);
    for (Index k = 0; k < rows / 2 * count; ++k) {
      b[k] = std::normal_distribution<>()(random_);
      b[k + rows / 2 * count] = -b[k];
    }
    return b;
  }

  [[nodiscard]] Array<double, 2> sent(const std::vector<double>& numbers, Index count) const {
    return to_device(exec,
                     View<const double, 2>(numbers.data(), {std::ssize(numbers) / count, count}));
  }

  /// Each column must end as it does alone.
  amg::Solution expect_as_alone(const Problem& a, const std::vector<double>& b,
                                const amg::SolveOptions& options = {}) {
    const amg::Hierarchy hierarchy(exec, a.on(exec), {.coarsest_rows = 30});
    const Index count = std::ssize(b) / a.rows();
    const Array<double, 2> all = sent(b, count);
    amg::Solution together = amg::solve(exec, hierarchy, all.view(), options);
    const std::vector<double> x = download(exec, together.x);
    for (Index c = 0; c < count; ++c) {
      const View<const double, 2> one(all.data() + c, {a.rows(), 1}, all.view().strides(),
                                      exec.device());
      const amg::Convergence alone = amg::solve(exec, hierarchy, one, options).columns[0];
      const amg::Convergence& found = together.columns[c];
      EXPECT_EQ(found.status, alone.status) << "column " << c;
      EXPECT_EQ(found.history.size(), found.iterations + 1);
      EXPECT_NEAR(found.residual, residual_of(a, b, x, c), 1e-13 + 1e-2 * found.residual);
      if (!alone.converged()) continue;
      EXPECT_EQ(found.method, alone.method);
      EXPECT_LE(std::abs(found.iterations - alone.iterations), 1 + alone.iterations / 10)
          << "column " << c;
    }
    return together;
  }

  static double residual_of(const Problem& a, const std::vector<double>& b,
                            const std::vector<double>& x, Index column) {
    const Index count = std::ssize(b) / a.rows();
    double rest = 0.0;
    double whole = 0.0;
    for (Index line = 0; line < a.rows(); ++line) {
      double sum = b[line * count + column];
      whole = std::hypot(whole, sum);
      for (Index entry = a.offsets[line / a.block]; entry < a.offsets[line / a.block + 1];
           ++entry) {
        for (Index j = 0; j < a.block; ++j) {
          sum -= a.values[(entry * a.block + line % a.block) * a.block + j] *
                 x[(a.columns[entry] * a.block + j) * count + column];
        }
      }
      rest = std::hypot(rest, sum);
    }
    return rest == 0.0 ? 0.0 : rest / whole;
  }

 private:
  std::mt19937 random_{1};
};

TEST_P(Panel, PassesEqualTheirDefinitionForAnyBlocksAndWidth) {
  for (const sparse::Shape block : {sparse::Shape{1, 1}, {2, 2}, {3, 3}, {2, 3}, {6, 1}, {1, 5}}) {
    const int nodes = block.rows * block.columns <= 4 ? 4500 : 150;  // Then a row is a long one.
    expect_combinations<float>(block, nodes);
    expect_combinations<double>(block, nodes);
  }
  expect_combinations<float>({1, 1}, 33'000);  // It fills a GPU.
}

TEST_P(Panel, ColumnsOfAnySizeEndAsAloneBesideOneWithoutASolution) {
  const Problem insulated = diffusion({1, 24, 24}, {true});
  constexpr Index count = 23;  // Panels of 16 and 8.
  std::vector<double> b = noise(insulated.rows(), count);
  for (Index row = 0; row < insulated.rows(); ++row) {
    b[row * count + 1] *= 1e200;
    b[row * count + 2] = 0.0;
    b[row * count + 3] += 0.1;
    b[row * count + 17] *= 1e-200;
  }
  for (const auto method : {amg::Method::cg, amg::Method::gmres}) {
    const amg::Solution solution = expect_as_alone(insulated, b, {.method = method});
    for (Index c = 0; c < count; ++c) EXPECT_EQ(solution.columns[c].converged(), c != 3);
  }
}

TEST_P(Panel, BlocksContrastsRestartsAndAChangeOfMethodKeepInStep) {
  const auto expect_solved = [&](const Problem& a, Index count, const amg::SolveOptions& options) {
    EXPECT_TRUE(expect_as_alone(a, noise(a.rows(), count), options).converged());
  };
  expect_solved(elasticity({6, 4, 4}), 4, {});
  const auto wind = [](Point a, Point b) { return b[2] < a[2] ? 9.0 : 1.0; };
  expect_solved(diffusion({1, 20, 20}, {.conductance = wind}), 16, {.restart = 8});
  const auto island = [](Point a, Point b) {
    return std::min({a[1], a[2], b[1], b[2]}) > 5 && std::max({a[1], a[2], b[1], b[2]}) < 12 ? 1e5
                                                                                             : 1.0;
  };
  expect_solved(diffusion({1, 20, 20}, {.conductance = island}), 7, {});
  Problem helmholtz = diffusion({1, 20, 20});
  for (double& value : helmholtz.values) value -= value > 0 ? 0.15 : 0.0;
  expect_solved(helmholtz, 3, {});
}

TEST_P(Panel, AStopLetsEarlierColumnsFinishAndLeavesLaterOnesAtTheirGuess) {
  const Problem a = diffusion({1, 20, 20});
  constexpr Index count = 20;
  const std::vector<double> guess = noise(a.rows(), count);
  const Array<double, 2> sent_guess = sent(guess, count);
  std::vector<Index> calls(count);
  const auto callback = [&](const amg::Iteration& step) {
    EXPECT_EQ(step.number, ++calls[step.column]);
    return step.column == 5 && step.number == 3;
  };
  const amg::Solution solution =
      amg::solve(exec, a.on(exec), sent(noise(a.rows(), count), count).view(), {},
                 {.guess = sent_guess.view(), .callback = callback});
  const std::vector<double> x = download(exec, solution.x);
  ASSERT_EQ(solution.columns.size(), count);
  for (Index c = 0; c < count; ++c) {
    EXPECT_EQ(solution.columns[c].status, c < 5 ? amg::Status::converged : amg::Status::stopped);
    EXPECT_EQ(solution.columns[c].iterations, c <= 5 ? calls[c] : 0);
    EXPECT_EQ(x[7 * count + c] == guess[7 * count + c], c > 5);
  }
  EXPECT_EQ(calls[5], 3);
}

TEST_P(Panel, HundredsOfColumnsNeedTheWorkVectorsOfSixteen) {
  const Problem a = diffusion({1, 24, 24});
  const amg::Hierarchy hierarchy(exec, a.on(exec));
  const Array<double, 2> b = sent(noise(a.rows(), 208), 208);
  const std::size_t before = take_memory_use().current;
  EXPECT_TRUE(amg::solve(exec, hierarchy, b.view()).converged());
  EXPECT_LT(take_memory_use().peak - before, (208 + 16 * 10) * a.rows() * sizeof(double));
}

TEST_P(Panel, ThreadsChangeNoBit) {
  const Problem a = diffusion({14, 14, 14});
  const amg::Hierarchy hierarchy(exec, a.on(exec));
  const Array<double, 2> b = sent(noise(a.rows(), 16), 16);
  for (const auto method : {amg::Method::cg, amg::Method::gmres}) {
    const auto x = [&](int threads) {
      return download(
          exec, amg::solve(exec.with_threads(threads), hierarchy, b.view(), {.method = method}).x);
    };
    EXPECT_EQ(x(1), x(3));
  }
}

AMORPHA_ON_EACH_DEVICE(Panel);

}  // namespace
}  // namespace amorpha::testing
