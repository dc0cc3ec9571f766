#pragma once

// The files of `amorpha solve`. Each may be in array or coordinate format, and errors name it.

#include <amorpha/sparse/matrix.hpp>
#include <string>

namespace amorpha::app {

/// A square matrix, on the executor's device.
[[nodiscard]] sparse::Matrix read_square_matrix(const Executor& exec, const std::string& path);

/// Finite vectors of this length as columns, on the executor's device. One may also be a row.
[[nodiscard]] Array<double, 2> read_vectors(const Executor& exec, const std::string& path,
                                            Index rows);

/// A row of 1 to 3 finite numbers for each point, `rows` numbers in all.
[[nodiscard]] Array<double, 2> read_coordinates(const Executor& exec, const std::string& path,
                                                Index rows);

}  // namespace amorpha::app
