#pragma once

// Cell geometry on the host. Matrices are 4 × 4 in every dimension, padded with the identity.

#include <amorpha/particles/cell.hpp>
#include <amorpha/particles/frame.hpp>
#include <string_view>
#include <type_traits>

#include "core/small_matrix.hpp"

namespace amorpha::particles {

/// The cell, checked, with padding as open unit axes and zero open vectors made unit normals.
[[nodiscard]] Cell completed(const Cell& cell);

/// The completed cell, with unit normals for its open axes, whose box says nothing of the material.
[[nodiscard]] Cell material_cell(Cell cell);

/// The same lattice with periodic vectors subtracted from any vector that leans over one of them
/// by more than `lean` of its length. `cell` is completed.
[[nodiscard]] CellMatrix reduced_vectors(const Cell& cell, double lean);

/// Short periodic vectors, and unit normals for the open axes: the widest cell to bin in.
[[nodiscard]] CellMatrix binning_vectors(const Cell& cell);

/// Rows nₐ with nₐ · vectors[b] = δₐᵦ: x · nₐ is a fractional coordinate and 1/|nₐ| a width.
[[nodiscard]] CellMatrix reciprocal(const CellMatrix& vectors);

/// The matrix A that carries row vectors with the cell: from · A = to.
[[nodiscard]] CellMatrix cell_map(const CellMatrix& from, const CellMatrix& to);

/// Each entry to the nearest integer.
[[nodiscard]] CellMatrix rounded(CellMatrix matrix);

/// The cell with other edges, about the same centre if `centered` and else the same origin.
[[nodiscard]] Cell with_vectors(Cell cell, const CellMatrix& vectors, bool centered);

/// Moves a three-dimensional cell so that its centre is at (0, 0, 0).
void center_on_origin(Cell& cell);

/// Checks shapes, devices and the cell. `name` is the frame's name in messages.
void check_frame(const Executor& exec, const Frame& frame, std::string_view name);

template <std::size_t D>
AMORPHA_HD Vector<D> head(const CellVector& padded) {
  Vector<D> result{};
  for (std::size_t a = 0; a < D; ++a) result[a] = padded[a];
  return result;
}

template <std::size_t D>
Matrix<D> head(const CellMatrix& padded) {
  Matrix<D> result{};
  for (std::size_t a = 0; a < D; ++a) result[a] = head<D>(padded[a]);
  return result;
}

template <std::size_t D>
CellMatrix with_padding(const Matrix<D>& matrix) {
  CellMatrix result = identity<max_dimension>();
  for (std::size_t a = 0; a < D; ++a) {
    for (std::size_t b = 0; b < D; ++b) result[a][b] = matrix[a][b];
  }
  return result;
}

template <std::size_t D>
AMORPHA_HD Vector<D> position_of(const Positions& positions, Index row) {
  Vector<D> x{};
  for (std::size_t a = 0; a < D; ++a) x[a] = positions(row, a);
  return x;
}

/// Calls `run` with the dimension, 1 to 4, as a `std::integral_constant`.
template <class Run>
decltype(auto) with_dimension(Index dimension, Run run) {
  if (dimension == 1) return run(std::integral_constant<std::size_t, 1>{});
  if (dimension == 2) return run(std::integral_constant<std::size_t, 2>{});
  if (dimension == 3) return run(std::integral_constant<std::size_t, 3>{});
  return run(std::integral_constant<std::size_t, 4>{});
}

}  // namespace amorpha::particles
