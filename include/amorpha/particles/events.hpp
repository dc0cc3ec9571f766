#pragma once

#include <amorpha/particles/statistics.hpp>

namespace amorpha::particles {

/// The size, place and strain of rearrangements, with a row for each of the m clusters: row k is
/// that with the label k + 1.
struct Events {
  Clusters clusters;
  Array<double, 2> centers;         ///< (m, dim): the mean position, wrapped into the cell.
  Array<double, 1> gyration_radii;  ///< (m): the root mean square distance from the centre.
  Array<double, 1> sum_d2min;       ///< (m)
  Array<double, 1> max_d2min;       ///< (m)
  /// (m): √(½ e : e), with e the deviator of the particles' mean Green–Lagrange strain.
  Array<double, 1> deviatoric_strain;
  /// (m, dim): the unit vector along which e stretches most, in the reference frame. Its first
  /// component that exceeds 10⁻⁹ in size is positive. Zero if e is.
  Array<double, 2> axes;
  /// (m, dim): the cluster meets its own image across this cell vector.
  Array<bool, 2> percolates;
};

/// Finds the clusters that find_clusters does, and measures each. `d2min` and `gradient` are those
/// of a LocalStrain in the frame's rows.
///
/// A cluster is unwrapped along its bonds, so it may be of any length. Along a cell vector across
/// which it percolates it has no ends; there each particle is taken in the image nearest to the
/// circular mean of their fractional coordinates. Gives the same bits on every device.
///
/// @throws InvalidArgument as find_clusters does.
[[nodiscard]] Events find_events(const Executor& exec, const Frame& frame,
                                 View<const double, 1> d2min, View<const double, 3> gradient,
                                 View<const double, 1> values, View<const bool, 1> selected,
                                 double threshold, const NeighborOptions& options);

}  // namespace amorpha::particles
