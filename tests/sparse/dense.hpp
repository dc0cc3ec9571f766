#pragma once

// Dense complex matrices, to compare with. Their parts are small whole numbers, so sums are exact.

#include <functional>

#include "sparse/reference.hpp"

namespace amorpha::testing {

using Z = std::complex<double>;

struct Dense {
  sparse::Shape shape;
  std::vector<Z> numbers;

  Dense(sparse::Shape size, const std::function<Z(Index, Index)>& number) : shape(size) {
    for (Index k = 0; k < shape.rows * shape.columns; ++k) {
      numbers.push_back(number(k / shape.columns, k % shape.columns));
    }
  }

  Z operator()(Index row, Index column) const { return numbers.at(row * shape.columns + column); }
  friend bool operator==(const Dense&, const Dense&) = default;
};

class DenseTest : public SparseTest {
 protected:
  Dense scattered(sparse::Shape shape) {
    const auto part = [&] { return double(random() % 9) - 4; };
    return {shape, [&](Index, Index) { return random() % 3 == 0 ? Z{part(), part()} : Z{}; }};
  }

  Array<bool, 1> mask_of(Index size, const std::function<bool(Index)>& holds) {
    Array<bool, 1> mask(exec.host(), {size});
    for (Index k = 0; k < size; ++k) mask(k) = holds(k);
    return to_device(exec, mask.view());
  }

  /// A mask skips the zeros, whose rows are out of range.
  sparse::Matrix matrix_of(const Dense& dense) {
    std::vector<Index> rows;
    std::vector<Index> columns;
    for (Index k = 0; k < std::ssize(dense.numbers); ++k) {
      rows.push_back(dense.numbers[k] == 0.0 ? -1 : k / dense.shape.columns);
      columns.push_back(k % dense.shape.columns);
    }
    const auto i = upload(exec, rows);
    const auto j = upload(exec, columns);
    const auto values = upload(exec, dense.numbers);
    const auto mask = mask_of(i.size(), [&](Index k) { return rows[k] >= 0; });
    return sparse::from_triplets(exec, {i.view(), j.view(), values.view()}, dense.shape,
                                 {.mask = mask.view()})
        .matrix;
  }

  std::vector<Z> numbers_of(const sparse::Values& values, bool is_complex) {
    const std::vector<double> parts = download(exec, std::get<Array<double, 1>>(values));
    std::vector<Z> numbers;
    for (std::size_t k = 0; k < parts.size(); k += is_complex ? 2 : 1) {
      numbers.emplace_back(parts[k], is_complex ? parts[k + 1] : 0.0);
    }
    return numbers;
  }

  Dense dense_of(const sparse::Matrix& a) {
    const std::vector<Z> numbers = numbers_of(to_dense(exec, a), a.is_complex());
    return {a.shape(), [&](Index i, Index j) { return numbers[i * a.shape().columns + j]; }};
  }
};

}  // namespace amorpha::testing
