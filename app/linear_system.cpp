#include "linear_system.hpp"

#include <amorpha/io/matrix_market.hpp>
#include <amorpha/sparse/algebra.hpp>
#include <amorpha/sparse/assembly.hpp>
#include <cmath>
#include <vector>

namespace amorpha::app {
namespace {

using Dense = Array<double, 2>;

sparse::Shape market_shape(const io::MarketMatrix& content) {
  if (const auto* dense = std::get_if<Dense>(&content)) return {dense->extent(0), dense->extent(1)};
  return std::get<sparse::Matrix>(content).shape();
}

/// The nonzeros of an array on the executor's device.
sparse::Matrix nonzeros_of(const Executor& exec, Dense on_device) {
  const Dense dense = to_host(exec, std::move(on_device));
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<double> values;
  for (Index row = 0; row < dense.extent(0); ++row) {
    for (Index column = 0; column < dense.extent(1); ++column) {
      if (dense(row, column) == 0.0) continue;
      rows.push_back(row);
      columns.push_back(column);
      values.push_back(dense(row, column));
    }
  }
  const auto view = []<class T>(const std::vector<T>& list) {
    return View<const T, 1>(list.data(), {std::ssize(list)});
  };
  const sparse::Triplets triplets{view(rows), view(columns), view(values)};
  const sparse::Shape shape{dense.extent(0), dense.extent(1)};
  return to_device(exec, from_triplets(exec.host(), triplets, shape).matrix);
}

/// Brings all numbers of a file that was read on the host to the device, row by row in `shape`.
Dense finite_numbers(const Executor& exec, const std::string& path, const io::MarketMatrix& content,
                     sparse::Shape shape) {
  Array<double, 1> expanded;
  if (const auto* matrix = std::get_if<sparse::Matrix>(&content)) {
    expanded = std::get<Array<double, 1>>(to_dense(exec.host(), *matrix));
  }
  const auto* dense = std::get_if<Dense>(&content);
  const double* numbers = dense != nullptr ? dense->data() : expanded.data();
  const Index width = market_shape(content).columns;
  for (Index k = 0; k < shape.rows * shape.columns; ++k) {
    if (std::isfinite(numbers[k])) continue;
    throw FormatError(concat(path, ": row ", k / width + 1, ", column ", k % width + 1, " holds ",
                             numbers[k], ", but must be finite (both count from 1)"));
  }
  return to_device(exec, View<const double, 2>(numbers, {shape.rows, shape.columns}));
}

}  // namespace

sparse::Matrix read_square_matrix(const Executor& exec, const std::string& path) {
  io::MarketMatrix content = io::read_matrix_market(exec, path);
  const sparse::Shape shape = market_shape(content);
  require(shape.rows == shape.columns, path, ": the matrix is ", shape.rows, " × ", shape.columns,
          ", but must be square");
  if (auto* dense = std::get_if<Dense>(&content)) return nonzeros_of(exec, std::move(*dense));
  return std::get<sparse::Matrix>(std::move(content));
}

Dense read_vectors(const Executor& exec, const std::string& path, Index rows) {
  const io::MarketMatrix content = io::read_matrix_market(exec.host(), path);
  sparse::Shape shape = market_shape(content);
  if (shape == sparse::Shape{1, rows}) shape = {rows, 1};
  require(shape.rows == rows && shape.columns > 0, path, ": it is ", shape.rows, " × ",
          shape.columns, ", but the matrix needs one or more columns of ", rows, " rows");
  return finite_numbers(exec, path, content, shape);
}

Dense read_coordinates(const Executor& exec, const std::string& path, Index rows) {
  const io::MarketMatrix content = io::read_matrix_market(exec.host(), path);
  const sparse::Shape shape = market_shape(content);
  require(shape.columns >= 1 && shape.columns <= 3 && shape.rows * shape.columns == rows, path,
          ": it is ", shape.rows, " × ", shape.columns, ", but needs 1 to 3 columns, and as many ",
          "numbers as the matrix has rows, which is ", rows);
  return finite_numbers(exec, path, content, shape);
}

}  // namespace amorpha::app
