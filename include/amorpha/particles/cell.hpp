#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>

namespace amorpha::particles {

/// Frames have 1 to 4 dimensions.
inline constexpr std::size_t max_dimension = 4;

using CellVector = std::array<double, max_dimension>;
using CellMatrix = std::array<CellVector, max_dimension>;

/// A simulation cell: any parallelepiped, each axis periodic or open. Entries past `dimension`
/// are ignored. The vector of an open axis may be zero.
struct Cell {
  int dimension = 3;
  CellMatrix vectors{};  ///< Rows are the edges a, b, c.
  CellVector origin{};   ///< The corner that the edges start from.
  std::array<bool, max_dimension> periodic{true, true, true, true};

  /// A periodic rectangular box with one length for each dimension.
  /// @throws InvalidArgument for more than `max_dimension` lengths.
  [[nodiscard]] static Cell box(std::initializer_list<double> lengths);

  friend bool operator==(const Cell&, const Cell&) = default;
};

/// Checks a cell.
/// @throws InvalidArgument if the cell is not finite or its vectors do not span the space.
void validate(const Cell& cell);

/// The deformation gradient F that carries one cell into another: each edge a becomes F a.
/// @throws InvalidArgument if the cells differ in dimension, or one is not valid.
[[nodiscard]] CellMatrix cell_deformation(const Cell& reference, const Cell& current);

}  // namespace amorpha::particles
