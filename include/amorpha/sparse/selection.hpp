#pragma once

// Parts of a matrix. Indices count numbers, also in a block matrix.

#include <amorpha/sparse/matrix.hpp>
#include <amorpha/sparse/triplets.hpp>
#include <optional>

namespace amorpha::sparse {

/// Indices in any order and with any repeats, or a boolean for each row or column. None takes all.
using Selection = std::optional<AnyView>;

/// The matrix of these rows and columns, without blocks. Explicit zeros stay.
///
/// @throws InvalidArgument for an index that is out of range, or a mask of another length.
[[nodiscard]] Matrix submatrix(const Executor& exec, const Matrix& a, const Selection& rows,
                               const Selection& columns);

/// The number at each pair of a row and a column; 0 where none is stored.
/// @throws InvalidArgument if the numbers of rows and columns differ.
[[nodiscard]] Values values_at(const Executor& exec, const Matrix& a, const AnyView& rows,
                               const AnyView& columns);

}  // namespace amorpha::sparse
