#pragma once

#include <amorpha/particles/neighbors.hpp>

namespace amorpha::particles {

inline constexpr int max_order_degree = 24;

/// Which bonds count, and which invariants bond_order() computes.
struct OrderOptions {
  NeighborOptions neighbors;
  std::vector<int> degrees = {};  ///< By default 4 and 6, and in 2D just 6.
  bool weighted = false;          ///< Each bond counts by the area of its Voronoi face.
  bool third_order = true;        ///< Also gives w, or in 2D the angle.
  bool averages = true;           ///< Also gives both for the mean over a neighbourhood.
};

/// The invariants of one degree l. Each is (n), or empty if it is not asked for. A particle that is
/// not valid has zeros.
struct OrderOfDegree {
  int degree = 0;
  Array<double, 1> q;  ///< qₗ; in 2D |ψₗ|.
  Array<double, 1> w;  ///< wₗ over the cube of the harmonics' norm; in 2D arg ψₗ, from −π to π.
  Array<double, 1> q_average;
  Array<double, 1> w_average;
};

/// The orientational order of each particle, for each degree.
struct BondOrder {
  std::vector<OrderOfDegree> degrees;
  Array<std::int32_t, 1> neighbors;  ///< (n)
  /// (n): false without a neighbour, with one at the same position, or with Voronoi neighbours if
  /// the cell is not valid.
  Array<bool, 1> valid;
};

/// The orientational order of each particle's bonds, in two or three dimensions.
///
/// With qₗₘ the mean of the spherical harmonic Yₗₘ over the bonds, qₗ² = 4π/(2l + 1) Σₘ |qₗₘ|², and
/// wₗ is the invariant of third order (Steinhardt, Nelson and Ronchetti, Phys. Rev. B 28, 784,
/// 1983). In 2D, ψₗ is the mean of exp(i l θ). The averages take the mean of qₗₘ or ψₗ over the
/// particle and its valid neighbours (Lechner and Dellago, J. Chem. Phys. 129, 114707, 2008). Takes
/// O(n) time, and gives the same bits on every device.
///
/// @throws InvalidArgument as neighbor_list does, for a degree outside 1 to `max_order_degree`, or
///         for weights without Voronoi neighbours.
[[nodiscard]] BondOrder bond_order(const Executor& exec, const Frame& frame,
                                   const OrderOptions& options);

/// The degrees that these options give in this dimension, each once.
/// @throws InvalidArgument for a degree outside 1 to `max_order_degree`.
[[nodiscard]] std::vector<int> order_degrees(const OrderOptions& options, int dimension);

}  // namespace amorpha::particles
