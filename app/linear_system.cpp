#include "linear_system.hpp"

#include <amorpha/io/matrix_market.hpp>
#include <amorpha/sparse/algebra.hpp>
#include <amorpha/sparse/assembly.hpp>
#include <cmath>
#include <vector>

namespace amorpha::app {
namespace {

using Dense = Array<double, 2>;
using ComplexNumber = std::complex<double>;

sparse::Shape market_shape(const io::MarketMatrix& content) {
  if (const auto* matrix = std::get_if<sparse::Matrix>(&content)) return matrix->shape();
  const auto* dense = std::get_if<Dense>(&content);
  const auto [rows, columns] =
      dense != nullptr ? dense->shape() : std::get<ComplexColumns>(content).shape();
  return {rows, columns};
}

bool holds_complex(const io::MarketMatrix& content) {
  const auto* matrix = std::get_if<sparse::Matrix>(&content);
  return matrix != nullptr ? matrix->is_complex() : std::holds_alternative<ComplexColumns>(content);
}

/// The nonzeros of an array on the executor's device.
template <class Number>
sparse::Matrix nonzeros_of(const Executor& exec, Array<Number, 2> on_device) {
  const Array<Number, 2> dense = to_host(exec, std::move(on_device));
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<Number> values;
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
template <class Number>
Array<Number, 2> finite_numbers(const Executor& exec, const std::string& path,
                                const io::MarketMatrix& content, sparse::Shape shape) {
  require(holds_complex(content) == std::is_same_v<Number, ComplexNumber>, path,
          ": it holds complex numbers, but must hold real ones");
  Array<double, 1> expanded;
  if (const auto* matrix = std::get_if<sparse::Matrix>(&content)) {
    expanded = std::get<Array<double, 1>>(to_dense(exec.host(), *matrix));
  }
  const auto* dense = std::get_if<Array<Number, 2>>(&content);
  const Number* numbers =
      dense != nullptr ? dense->data() : reinterpret_cast<const Number*>(expanded.data());
  const Index width = market_shape(content).columns;
  for (Index k = 0; k < shape.rows * shape.columns; ++k) {
    if (std::isfinite(std::real(numbers[k])) && std::isfinite(std::imag(numbers[k]))) continue;
    throw FormatError(concat(path, ": row ", k / width + 1, ", column ", k % width + 1, " holds ",
                             numbers[k], ", but must be finite (both count from 1)"));
  }
  return to_device(exec, View<const Number, 2>(numbers, {shape.rows, shape.columns}));
}

/// One vector may be a row.
sparse::Shape shape_of_columns(const std::string& path, const io::MarketMatrix& content,
                               Index rows) {
  sparse::Shape shape = market_shape(content);
  if (shape == sparse::Shape{1, rows}) shape = {rows, 1};
  require(shape.rows == rows && shape.columns > 0, path, ": it is ", shape.rows, " × ",
          shape.columns, ", but the matrix needs one or more columns of ", rows, " rows");
  return shape;
}

}  // namespace

sparse::Matrix read_square_matrix(const Executor& exec, const std::string& path) {
  io::MarketMatrix content = io::read_matrix_market(exec, path);
  const sparse::Shape shape = market_shape(content);
  require(shape.rows == shape.columns, path, ": the matrix is ", shape.rows, " × ", shape.columns,
          ", but must be square");
  if (auto* dense = std::get_if<Dense>(&content)) return nonzeros_of(exec, std::move(*dense));
  if (auto* dense = std::get_if<ComplexColumns>(&content)) {
    return nonzeros_of(exec, std::move(*dense));
  }
  return std::get<sparse::Matrix>(std::move(content));
}

FileColumns read_vectors(const Executor& exec, const std::string& path, Index rows) {
  const io::MarketMatrix content = io::read_matrix_market(exec.host(), path);
  const sparse::Shape shape = shape_of_columns(path, content, rows);
  if (holds_complex(content))
    return {{}, finite_numbers<ComplexNumber>(exec, path, content, shape)};
  return {finite_numbers<double>(exec, path, content, shape), {}};
}

void make_complex(const Executor& exec, FileColumns& columns) {
  if (columns.is_complex()) return;
  const Dense real = to_host(exec, std::exchange(columns.real, {}));
  const std::vector<ComplexNumber> numbers(real.data(), real.data() + real.size());
  columns.complex = to_device(exec, View<const ComplexNumber, 2>(numbers.data(), real.shape()));
}

Array<std::int32_t, 2> read_nodes(const Executor& exec, const std::string& path, Index rows) {
  const io::MarketMatrix content = io::read_matrix_market(exec.host(), path);
  const sparse::Shape shape = shape_of_columns(path, content, rows);
  require(shape.columns <= 2, path, ": it has ", shape.columns,
          " columns, but needs one with the node of each row, and perhaps one with its component");
  const Dense numbers = finite_numbers<double>(exec.host(), path, content, shape);
  std::vector<std::int32_t> nodes;
  for (Index k = 0; k < numbers.size(); ++k) {
    const double number = numbers.data()[k];
    require(number >= 1.0 && number < 0x1p31 && number == std::floor(number), path, ": row ",
            k / shape.columns + 1, " holds ", number,
            ", but must hold whole numbers (rows, nodes and components count from 1)");
    nodes.push_back(static_cast<std::int32_t>(number) - 1);
  }
  return to_device(exec, View<const std::int32_t, 2>(nodes.data(), numbers.shape()));
}

Dense read_coordinates(const Executor& exec, const std::string& path, std::optional<Index> rows) {
  const io::MarketMatrix content = io::read_matrix_market(exec.host(), path);
  const sparse::Shape shape = market_shape(content);
  const Index numbers = shape.rows * shape.columns;
  require(shape.columns >= 1 && shape.columns <= 3 && numbers == rows.value_or(numbers), path,
          ": it is ", shape.rows, " × ", shape.columns, ", but needs 1 to 3 columns",
          rows ? concat(", and as many numbers as the matrix has rows, which is ", *rows) : "");
  return finite_numbers<double>(exec, path, content, shape);
}

}  // namespace amorpha::app
