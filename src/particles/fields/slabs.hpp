#pragma once

#include <amorpha/particles/statistics.hpp>

#include "particles/lattice.hpp"

namespace amorpha::particles {

/// Equal slabs across a cell, in which x · normal − start runs from 0 to 1, or equal shells.
struct Slabs {
  CellVector normal = {};
  double start = 0.0;
  int dimension = 0;
  int count = 0;
  bool periodic = false;
  double radius = 0.0;  ///< Of the outermost shell; 0 for slabs.
  /// If it wraps, x stands for its image in the cell about `center`. Open axes have rows of 0.
  bool wraps = false;
  CellVector center = {};
  CellMatrix periods = {};
  CellMatrix duals = {};

  /// It is `count` for a particle beyond the shells.
  [[nodiscard]] AMORPHA_HD int of(const Positions& positions, Index row) const {
    double fraction = -start;
    if (wraps) {
      const CellVector offset = from_center(positions, row);
      fraction = radius > 0.0 ? norm(offset) / radius : dot(offset, normal) + 0.5;
      if (radius > 0.0 && fraction >= 1.0) return count;
    } else {
      for (int a = 0; a < dimension; ++a) fraction += positions(row, a) * normal[a];
    }
    const double slab = (periodic ? fraction - std::floor(fraction) : fraction) * count;
    return slab > 0.0 ? (slab < count ? static_cast<int>(slab) : count - 1) : 0;
  }

  [[nodiscard]] AMORPHA_HD CellVector from_center(const Positions& positions, Index row) const {
    CellVector offset{};
    for (int a = 0; a < dimension; ++a) offset[a] = positions(row, a) - center[a];
    for (int a = 0; a < dimension; ++a) {
      const double turns = std::floor(dot(offset, duals[a]) + 0.5);
      for (int b = 0; b < dimension; ++b) offset[b] -= turns * periods[a][b];
    }
    return offset;
  }

  /// Measured along the normal, or from the centre.
  [[nodiscard]] AMORPHA_HD double middle(Index slab) const {
    const double fraction = (static_cast<double>(slab) + 0.5) / count;
    return radius > 0.0 ? fraction * radius : (start + fraction) / norm(normal);
  }
};

/// @throws InvalidArgument if the options do not suit the cell.
[[nodiscard]] Slabs slabs_of(const Cell& cell, const ProfileOptions& options);

}  // namespace amorpha::particles
