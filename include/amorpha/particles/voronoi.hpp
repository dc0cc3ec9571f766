#pragma once

#include <amorpha/particles/neighbors.hpp>
#include <string>

namespace amorpha::particles {

/// The Voronoi index counts the faces with 3 to 7 edges.
inline constexpr int voronoi_orders = 5;

/// The size and the faces of each particle's cell, in the frame's unit of length.
struct VoronoiCells {
  Array<double, 1> volume;       ///< (n); in 2D the area. It is 0 for a hidden radical cell.
  Array<std::int32_t, 1> faces;  ///< (n): those with a particle beyond them.
  /// (voronoi_orders, n): row k counts the faces with k + 3 edges. It has no rows in 2D.
  Array<std::int32_t, 2> index;
  /// (n): false where the cell reaches an open face or, if any axis is open, far into empty space;
  /// and where two particles coincide.
  Array<bool, 1> valid;
  Index hidden = 0;   ///< Radical cells without a volume.
  Index exposed = 0;  ///< Valid cells that reach far into empty space.
};

/// Measures each particle's Voronoi cell, or its radical (Laguerre) cell, in two or three
/// dimensions.
///
/// The volumes sum to that of the simulation cell. Its open faces bound the cells, and are moved
/// out to any particle beyond them. The contacts at a point or along a line that a perfect lattice
/// has are no faces, also if its positions were rounded. Takes O(n) time and memory, and gives the
/// same bits on every device.
///
/// @throws InvalidArgument for a position that is not finite, a singular cell, another dimension,
///         or radical cells without diameters.
[[nodiscard]] VoronoiCells voronoi_cells(const Executor& exec, const Frame& frame,
                                         const VoronoiOptions& options = {});

/// What a user should be told of a result, each as a clause. Empty if all is well.
[[nodiscard]] std::vector<std::string> describe_doubts(const VoronoiCells& cells);

}  // namespace amorpha::particles
