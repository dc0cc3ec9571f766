#include <amorpha/sparse/boundary.hpp>
#include <amorpha/sparse/selection.hpp>

#include "sparse/dense.hpp"

namespace amorpha::testing {
namespace {

using namespace sparse;

class PartsOfAMatrix : public DenseTest {};
AMORPHA_ON_EACH_DEVICE(PartsOfAMatrix);

TEST_P(PartsOfAMatrix, RowsAndColumnsComeInAnyOrder) {
  const Dense dense = scattered({12, 18});
  const std::vector<Index> rows{7, 0, 7, 11};
  const std::vector<Index> columns{17, 3, 3, 0};
  const auto i = upload(exec, rows);
  const auto j = upload(exec, columns);
  const auto even = mask_of(18, [](Index k) { return k % 2 == 0; });
  for (const Shape block : {Shape{1, 1}, Shape{2, 3}}) {
    const Matrix a = with_blocks(exec, matrix_of(dense), block);
    EXPECT_EQ(dense_of(submatrix(exec, a, i.view(), j.view())),
              Dense({4, 4}, [&](Index r, Index c) { return dense(rows[r], columns[c]); }));
    EXPECT_EQ(dense_of(submatrix(exec, a, std::nullopt, even.view())),
              Dense({12, 9}, [&](Index r, Index c) { return dense(r, 2 * c); }));
    EXPECT_EQ(numbers_of(values_at(exec, a, i.view(), j.view()), true),
              Dense({4, 1}, [&](Index k, Index) { return dense(rows[k], columns[k]); }).numbers);
    EXPECT_THROW((void)submatrix(exec, a, j.view(), i.view()), InvalidArgument);
    EXPECT_THROW((void)submatrix(exec, a, even.view(), i.view()), InvalidArgument);
  }
}

TEST_P(PartsOfAMatrix, RepeatedRowsWidenTheIndices) {
  const Matrix a = matrix_of(Dense({1, 4}, [](Index, Index) { return 1.0; }));
  set_narrow_limit(10);
  const Matrix part = submatrix(exec, a, upload<Index>(exec, {0, 0, 0}).view(), std::nullopt);
  EXPECT_TRUE(part.has_wide_indices());
  EXPECT_EQ(dense_of(part).numbers, std::vector<Z>(12, 1.0));
}

TEST_P(PartsOfAMatrix, FixingUnknownsKeepsASolutionThatHasTheirValues) {
  Dense dense = scattered({12, 12});
  dense.numbers[4 * 12 + 4] = 0;
  const Dense x = scattered({12, 1});
  const auto solution = upload(exec, x.numbers);
  const auto unknowns = upload<std::int32_t>(exec, {9, 4, 9, 0});
  const auto values = upload<Z>(exec, {77.0, x(4, 0), x(9, 0), x(0, 0)});
  const auto is_fixed = [](Index k) { return k == 0 || k == 4 || k == 9; };
  for (const Shape block : {Shape{1, 1}, Shape{3, 3}}) {
    const Matrix a = with_blocks(exec, matrix_of(dense), block);
    Array<Z, 1> b(exec, {12});
    multiply(exec, a, solution.view(), b.view());
    fixed_right_side(exec, a, b.view(), unknowns.view(), values.view(), b.view());
    const Matrix fixed = fixed_matrix(exec, a, unknowns.view());
    Array<Z, 1> product(exec, {12});
    multiply(exec, fixed, solution.view(), product.view());
    EXPECT_EQ(download(exec, product), download(exec, b));

    const Dense found = dense_of(fixed);
    EXPECT_NE(found(4, 4), 0.0);
    EXPECT_EQ(found, Dense({12, 12}, [&](Index i, Index j) {
                if (i == j) return dense(i, i) == 0.0 && is_fixed(i) ? found(i, i) : dense(i, i);
                return is_fixed(i) || is_fixed(j) ? Z{} : dense(i, j);
              }));
    EXPECT_EQ(fixed_matrix(exec, fixed, unknowns.view()).pattern(), fixed.pattern());
  }
}

TEST_P(PartsOfAMatrix, ItsArraysMayBeBorrowed) {
  const auto offsets = upload<std::int32_t>(exec, {0, 2, 3});
  const auto columns = upload<std::int32_t>(exec, {0, 1, 1});
  const auto values = upload<double>(exec, {1, 2, 3});
  Matrix a = borrow_csr(exec, offsets.view(), columns.view(), values.view(), {2, 2});
  EXPECT_EQ(a.values().data(), values.data());
  EXPECT_EQ(a.columns().data(), columns.data());
  const Matrix other = with_values(exec, a, offsets.view());
  EXPECT_EQ(other.pattern(), a.pattern());
  EXPECT_EQ(dense_of(other).numbers, (std::vector<Z>{0, 2, 0, 3}));
  set(exec, a, 0, 0, 5.0);
  EXPECT_EQ(dense_of(a).numbers, (std::vector<Z>{5, 2, 0, 3}));
  EXPECT_EQ(download(exec, values), (std::vector<double>{1, 2, 3}));
  EXPECT_THROW((void)borrow_csr(exec, offsets.view(), offsets.view(), values.view(), {2, 3}),
               InvalidArgument);
}

}  // namespace
}  // namespace amorpha::testing
