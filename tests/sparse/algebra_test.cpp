#include "sparse/reference.hpp"

namespace amorpha::testing {
namespace {

using namespace sparse;

Entries product_of(const Entries& a, const Entries& b) {
  Entries c;
  for (const auto& [left, x] : a) {
    for (auto right = b.lower_bound({left.second, 0});
         right != b.end() && right->first.first == left.second; ++right) {
      c[{left.first, right->first.second}] += x * right->second;
    }
  }
  return c;
}

class Algebra : public SparseTest {
 protected:
  Matrix scattered(Shape shape, Index count, Shape block = {1, 1}, bool wide = false) {
    return Sample{shape, block}
        .scatter(count, random)
        .assemble(exec, {.wide_indices = wide})
        .matrix;
  }

  Entries entries(const Matrix& a) { return entries_of(exec, a); }

  std::vector<double> numbers(const Values& values) {
    return download(exec, std::get<Array<double, 1>>(values));
  }

  /// A x for `count` vectors, stored by column.
  static std::vector<double> apply(const Executor& on, const Matrix& a,
                                   const std::vector<double>& x, Index count) {
    const auto [rows, columns] = a.shape();
    const auto vectors = upload(on, x);
    Array<double, 2> y(on, {rows, count});
    multiply(on, a,
             View<const double, 2>(vectors.data(), {columns, count}, {8, 8 * columns}, on.device()),
             y.view());
    return download(on, y);
  }
};
AMORPHA_ON_EACH_DEVICE(Algebra);

TEST_P(Algebra, VectorProductsAreRightAndHaveTheSameBitsEverywhere) {
  Sample uneven{{700, 50'000}};
  Sample uneven_blocks{{9, 9000}, {2, 3}};
  for (int k = 0; k < 30'000; ++k) {
    uneven.add(std::array{5, 300, 699, k % 700}[k % 4], Index(random() % 50'000), random);
    uneven_blocks.add(k % 3 == 0 ? k % 7 : 8, Index(random() % 9000), random);
  }
  const std::array matrices{
      scattered({3000, 2000}, 20'000),  scattered({40, 4000}, 100'000, {1, 1}, true),
      scattered({50, 60}, 900, {3, 2}), scattered({1000, 5}, 0),
      uneven.assemble(exec).matrix,     uneven_blocks.assemble(exec).matrix};
  ASSERT_GT(matrices[4].pattern()->segments, 0);
  ASSERT_GT(matrices[5].pattern()->segments, 0);
  for (const Matrix& a : matrices) {
    for (const Index count : {1, 3}) {
      const auto [rows, columns] = a.shape();
      std::vector<double> x(columns * count);
      for (double& number : x) number = std::normal_distribution<>()(random);
      std::vector<long double> sums(rows * count);
      std::vector<long double> sizes(rows * count);
      for (const auto& [place, value] : entries(a)) {
        for (Index k = 0; k < count; ++k) {
          const long double term = static_cast<long double>(value) * x[k * columns + place.second];
          sums[place.first * count + k] += term;
          sizes[place.first * count + k] += std::abs(term);
        }
      }
      const std::vector<double> y = apply(exec, a, x, count);
      for (std::size_t k = 0; k < y.size(); ++k) {
        ASSERT_NEAR(y[k], double(sums[k]), 1e-14 * double(sizes[k])) << k;
      }
      ASSERT_TRUE(y == apply(Executor::cpu(1), to_host(exec, a), x, count));
    }
  }
}

TEST_P(Algebra, MatrixProductsMatchAMapBitForBit) {
  // On a GPU, the three densities reach both hash tables and the bitmap.
  for (const Index each : {0, 3, 7, 20, 45}) {
    for (const bool wide : {false, true}) {
      const Matrix a = scattered({30, 400}, 30 * each, {1, 1}, wide);
      const Matrix b = scattered({400, 20'000}, 400 * each);
      const Matrix c = multiply(exec, a, b);
      ASSERT_TRUE(entries(c) == product_of(entries(a), entries(b))) << each;
      ASSERT_EQ(c.has_wide_indices(), wide);
    }
  }
  for (const Index side : {47, 48, 49, 768, 769}) {  // Full rows at the tables' limits.
    const Matrix a = scattered({3, 20}, 200);
    const Matrix b = scattered({20, side}, 40 * side);
    ASSERT_TRUE(entries(multiply(exec, a, b)) == product_of(entries(a), entries(b))) << side;
  }
}

TEST_P(Algebra, RowsThatRepeatTheOneBeforeGiveTheSameProducts) {
  for (const bool wide : {false, true}) {
    for (const Index diagonals : {1, 3, 9}) {
      // Bands, in which a few entries are out of line or missing.
      Sample band{{600, 600}};
      for (Index row = 0; row < 600; ++row) {
        for (Index k = 0; k < diagonals && row + k * k < 599; ++k) {
          const std::uint64_t fate = random() % 300;
          if (fate > 0) band.add(row, row + k * k + (fate == 1 ? 1 : 0), random);
        }
      }
      const Matrix a = band.assemble(exec, {.wide_indices = wide}).matrix;
      const Matrix b = transpose(exec, a);
      const Matrix irregular = scattered({600, 9}, 1200);
      for (const Matrix* right : {&a, &b, &irregular}) {
        ASSERT_TRUE(entries(multiply(exec, a, *right)) == product_of(entries(a), entries(*right)));
      }
    }
  }
}

TEST_P(Algebra, MatrixProductsKeepBlocksThatFit) {
  const Matrix a = scattered({12, 30}, 150, {2, 3});
  const Matrix fitting = scattered({30, 200}, 500, {3, 4});
  const Matrix other = scattered({45, 20}, 200, {2, 2});
  for (const Matrix* b : {&fitting, &other}) {
    const Matrix c = multiply(exec, a, *b);
    EXPECT_EQ(c.block(), b == &fitting ? Shape(2, 4) : Shape(1, 1));
    EXPECT_TRUE(entries(c) == product_of(entries(a), entries(*b)));
  }
  EXPECT_REFUSED(multiply(exec, a, a), InvalidArgument, "24 × 90 and 24 × 90 do not fit");
}

TEST_P(Algebra, ElementwiseOperationsMatchAMap) {
  const Matrix a = scattered({20, 15}, 120, {2, 2});
  const std::array others{scattered({20, 15}, 120, {2, 2}), scale(exec, a, 0.3),
                          scattered({40, 30}, 300, {1, 1}, true),
                          with_precision(exec, scattered({40, 30}, 300), Precision::float32)};
  for (const Matrix& b : others) {
    Entries sum = entries(a);
    Entries difference = sum;
    Entries product;
    for (const auto& [place, value] : entries(b)) {
      if (sum.contains(place)) product[place] = sum[place] * value;
      sum[place] += value;
      difference[place] -= value;
    }
    EXPECT_TRUE(entries(add(exec, a, b)) == sum);
    EXPECT_TRUE(entries(subtract(exec, a, b)) == difference);
    EXPECT_TRUE(entries(multiply_elementwise(exec, a, b)) == product);
  }
}

TEST_P(Algebra, ResultsWidenWhenTheyOutgrow32Bits) {
  set_narrow_limit(200);
  const Matrix a = scattered({40, 40}, 190);
  const Matrix b = scattered({40, 40}, 190);
  const Matrix blocks = scattered({10, 10}, 60, {3, 3});
  ASSERT_FALSE(a.has_wide_indices() || blocks.has_wide_indices());
  EXPECT_TRUE(add(exec, a, b).has_wide_indices());
  EXPECT_TRUE(multiply(exec, a, b).has_wide_indices());
  EXPECT_TRUE(entries(multiply(exec, a, b)) == product_of(entries(a), entries(b)));
  EXPECT_TRUE(without_blocks(exec, blocks).has_wide_indices());
  EXPECT_TRUE(entries(without_blocks(exec, blocks)) == entries(blocks));
}

TEST_P(Algebra, TransposeDiagonalAndDenseFormMatchAMap) {
  for (const Shape block : {Shape{1, 1}, Shape{2, 3}}) {
    const Matrix a = scattered({23, 17}, 150, block);
    const auto [rows, columns] = a.shape();
    Entries transposed;
    std::vector<double> dense(rows * columns);
    std::vector<double> main_diagonal(std::min(rows, columns));
    for (const auto& [place, value] : entries(a)) {
      transposed[{place.second, place.first}] = dense[place.first * columns + place.second] = value;
      if (place.first == place.second) main_diagonal[place.first] = value;
    }
    EXPECT_TRUE(entries(transpose(exec, a)) == transposed);
    EXPECT_EQ(numbers(to_dense(exec, a)), dense);
    EXPECT_EQ(numbers(diagonal(exec, a)), main_diagonal);
  }
}

TEST_P(Algebra, SetGetPruneAndPrint) {
  Matrix a = scattered({2, 3}, 0);
  set(exec, a, 1, 2, 4.5);
  set(exec, a, 0, 0, 0.0);
  set(exec, a, 1, 0, std::nan(""));
  set(exec, a, 1, 2, -0.25);
  EXPECT_EQ(get(exec, a, 1, 2), -0.25);
  EXPECT_EQ(get(exec, a, 0, 1), 0.0);
  EXPECT_REFUSED(get(exec, a, 2, 0), InvalidArgument, "(2, 0) lies outside the 2 × 3 matrix");
  EXPECT_EQ(to_string(exec, a), "2 × 3 sparse matrix of float64, 3 stored, on " +
                                    exec.device().name() +
                                    "\n      0      .      .\n    nan      .  -0.25");
  EXPECT_EQ(prune(exec, a).stored(), 2);
  EXPECT_EQ(prune(exec, a, 0.25).stored(), 1);

  Matrix blocks = scattered({50, 50}, 0, {2, 2});
  set(exec, blocks, 41, 6, 7.0);
  EXPECT_EQ(entries(prune(exec, blocks)),
            (Entries{{{40, 6}, 0.0}, {{40, 7}, 0.0}, {{41, 6}, 7.0}, {{41, 7}, 0.0}}));
  EXPECT_THAT(to_string(exec, blocks), ::testing::EndsWith("(41, 6)  7\n  (41, 7)  0"));
}

}  // namespace
}  // namespace amorpha::testing
