#include "sparse/dense.hpp"

namespace amorpha::testing {
namespace {

using namespace sparse;

class ComplexMatrix : public DenseTest {};
AMORPHA_ON_EACH_DEVICE(ComplexMatrix);

TEST_P(ComplexMatrix, OperationsAreThoseOfTheDenseMatrix) {
  for (const Shape block : {Shape{1, 1}, Shape{2, 3}}) {
    const Dense x = scattered({12, 18});
    const Dense y = scattered({12, 18});
    const Matrix a = with_blocks(exec, matrix_of(x), block);
    const Matrix b = with_blocks(exec, matrix_of(y), block);
    const auto expect = [&](const Matrix& result, const std::function<Z(Index, Index)>& number) {
      EXPECT_EQ(dense_of(result), Dense(result.shape(), number));
    };
    expect(without_blocks(exec, a), x);
    expect(transpose(exec, a), [&](Index i, Index j) { return x(j, i); });
    expect(conjugate(exec, a), [&](Index i, Index j) { return std::conj(x(i, j)); });
    expect(imaginary_part(exec, a), [&](Index i, Index j) { return x(i, j).imag(); });
    expect(scale(exec, a, Z(2, -1)), [&](Index i, Index j) { return Z(2, -1) * x(i, j); });
    expect(add(exec, a, real_part(exec, b)),
           [&](Index i, Index j) { return x(i, j) + y(i, j).real(); });
    expect(multiply_elementwise(exec, a, b), [&](Index i, Index j) { return x(i, j) * y(i, j); });
    expect(prune(exec, without_blocks(exec, a), 3.5),
           [&](Index i, Index j) { return std::abs(x(i, j)) > 3.5 ? x(i, j) : 0.0; });
    expect(multiply(exec, a, transpose(exec, b)), [&](Index i, Index j) {
      Z sum = 0;
      for (Index k = 0; k < 18; ++k) sum += x(i, k) * y(j, k);
      return sum;
    });
    EXPECT_EQ(numbers_of(diagonal(exec, a), true).at(7), x(7, 7));
    EXPECT_EQ(get_complex(exec, a, 5, 11), x(5, 11));
    EXPECT_THROW((void)get(exec, a, 0, 0), InvalidArgument);
  }
}

TEST_P(ComplexMatrix, ItsRealFormActsOnAlternatingParts) {
  const Dense v = scattered({6000, 1});
  const auto x = upload(exec, v.numbers);
  for (const Shape block : {Shape{1, 1}, Shape{2, 3}}) {
    Dense dense = scattered({6, 6000});
    std::fill_n(dense.numbers.begin(), 6000, Z(1, -2));  // A long row.
    std::vector<Z> expected(6);
    for (Index k = 0; k < 36000; ++k) expected[k / 6000] += dense.numbers[k] * v.numbers[k % 6000];
    const Matrix a = with_blocks(exec, matrix_of(dense), block);
    Array<Z, 1> y(exec, {6});
    multiply(exec, a, x.view(), y.view());
    EXPECT_EQ(download(exec, y), expected);

    const Matrix real = as_real(exec, a);
    EXPECT_EQ(real.pattern(), a.pattern());
    EXPECT_EQ(real.block(), (Shape{2 * block.rows, 2 * block.columns}));
    Array<double, 1> parts(exec, {12});
    const View<const double, 1> x_parts(reinterpret_cast<const double*>(x.data()), {12000}, {8},
                                        exec.device());
    multiply(exec, real, x_parts, parts.view());
    EXPECT_EQ(numbers_of(std::move(parts), true), expected);
    EXPECT_EQ(dense_of(as_complex(exec, real)), dense);
  }
}

TEST_P(ComplexMatrix, IndicesMayShareItsArrayOfValues) {
  const auto numbers = upload<Z>(exec, {1, 0, {2, 3}, 1, 0, {0, 1}});
  const Matrix a = from_triplets(exec, split_triplets(numbers.view()), {2, 1}).matrix;
  EXPECT_EQ(dense_of(a).numbers, (std::vector<Z>{0, {2, 4}}));
  const Triplets planar = split_triplets(numbers.view(), {.flat = FlatOrder::planar});
  EXPECT_THROW((void)from_triplets(exec, planar, {3, 3}), InvalidArgument);
}

}  // namespace
}  // namespace amorpha::testing
