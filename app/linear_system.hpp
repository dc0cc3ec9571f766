#pragma once

// The files of `amorpha solve`. Each may be in array or coordinate format, and errors name it.

#include <amorpha/sparse/matrix.hpp>
#include <complex>
#include <optional>
#include <string>

namespace amorpha::app {

/// A square matrix, on the executor's device.
[[nodiscard]] sparse::Matrix read_square_matrix(const Executor& exec, const std::string& path);

using ComplexColumns = Array<std::complex<double>, 2>;

/// Real or complex columns. One of the two is empty.
struct FileColumns {
  Array<double, 2> real;
  ComplexColumns complex;

  [[nodiscard]] bool is_complex() const { return complex.extent(1) > 0; }
  [[nodiscard]] Index count() const { return real.extent(1) + complex.extent(1); }
};

/// Finite vectors of this length as columns, on the executor's device. One may also be a row.
[[nodiscard]] FileColumns read_vectors(const Executor& exec, const std::string& path, Index rows);

/// Gives real columns a zero imaginary part.
void make_complex(const Executor& exec, FileColumns& columns);

/// HierarchyOptions::nodes, from a file in which nodes and components count from 1.
[[nodiscard]] Array<std::int32_t, 2> read_nodes(const Executor& exec, const std::string& path,
                                                Index rows);

/// A row of 1 to 3 finite numbers for each point, and `rows` numbers in all if that is given.
[[nodiscard]] Array<double, 2> read_coordinates(const Executor& exec, const std::string& path,
                                                std::optional<Index> rows);

}  // namespace amorpha::app
