#include "amg/stencil.hpp"

#include <numeric>
#include <random>

#include "amg/hierarchy_data.hpp"
#include "amg/problems.hpp"
#include "support.hpp"

namespace amorpha::testing {
namespace {

/// Small integers on these diagonals, so that every sum is exact. Each tenth entry is missing.
Problem banded(int rows, const std::vector<int>& offsets) {
  std::mt19937 random(1);
  Problem problem;
  for (int row = 0; row < rows; ++row) {
    for (const int offset : offsets) {
      if (row + offset < 0 || row + offset >= rows || random() % 10 == 0) continue;
      problem.columns.push_back(row + offset);
      problem.values.push_back(static_cast<double>(random() % 19) - 9.0);
    }
    problem.offsets.push_back(static_cast<std::int32_t>(problem.columns.size()));
  }
  return problem;
}

template <class T>
void expect_scaled_product(const Executor& exec, const Problem& a, sparse::Precision precision,
                           int width) {
  std::vector<double> factors(a.rows());
  for (Index row = 0; row < a.rows(); ++row) factors[row] = static_cast<double>(1 + row % 3);
  std::vector<T> x(a.rows() * width);
  for (Index k = 0; k < std::ssize(x); ++k) x[k] = static_cast<T>(k % 101);
  std::vector<T> expected(x.size());
  for (Index k = 0; k < std::ssize(x); ++k) {
    const Index row = k / width;
    double sum = 0.0;
    for (Index entry = a.offsets[row]; entry < a.offsets[row + 1]; ++entry) {
      sum += a.values[entry] * x[Index{a.columns[entry]} * width + k % width];
    }
    expected[k] = static_cast<T>(-2.0 * factors[row] * sum + 3.0 * x[k]);
  }
  const amg::Stencil stencil(exec, a.on(exec));
  ASSERT_FALSE(stencil.empty());
  std::vector<T> found(x.size());
  stencil.scaled(exec, factors.data(), precision)
      .combine(exec, x.data(), {-2.0, 3.0}, found.data(), width);
  EXPECT_EQ(found, expected);
}

TEST(Stencil, MultipliesAsTheMatrixDoes) {
  const Executor exec = Executor::cpu(3);
  Problem late = banded(70'001, {-1, 0, 1, 2, 3});  // Only its last row has a sixth diagonal.
  late.columns[late.offsets[late.rows() - 1]] = 0;
  for (const Problem& a :
       {banded(1, {0}), banded(128, {-1, 0, 1}), banded(5003, {-700, -129, -1, 0, 5, 300}), late}) {
    for (const int width : {1, 4, 8, 16}) {
      expect_scaled_product<float>(exec, a, sparse::Precision::float32, width);
      expect_scaled_product<double>(exec, a, sparse::Precision::float64, width);
    }
  }
}

TEST(Stencil, HoldsTheFinestLevelOfAGrid) {
  const Executor exec = Executor::cpu(1);
  const amg::Hierarchy hierarchy(exec, diffusion({20, 20, 20}).on(exec));
  EXPECT_TRUE(std::holds_alternative<amg::Stencil>(hierarchy.data().cycle.at(0).scaled));
}

TEST(Stencil, IsEmptyForManyOrThinDiagonals) {
  const Executor exec = Executor::cpu(1);
  const auto is_empty = [&](const Problem& a) { return amg::Stencil(exec, a.on(exec)).empty(); };
  std::vector<int> offsets(32);
  std::iota(offsets.begin(), offsets.end(), -16);
  EXPECT_FALSE(is_empty(banded(1000, offsets)));
  offsets.push_back(16);
  EXPECT_TRUE(is_empty(banded(1000, offsets)));
  EXPECT_TRUE(is_empty(banded(1000, {-990, 0, 990})));
  EXPECT_TRUE(is_empty(banded(1000, {})));
}

}  // namespace
}  // namespace amorpha::testing
