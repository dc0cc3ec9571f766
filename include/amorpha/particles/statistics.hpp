#pragma once

// What a per-particle field says about a whole frame. `selected` picks the particles that
// count, such as LocalStrain::valid. Results have the same bits on every device.

#include <amorpha/core/array.hpp>
#include <amorpha/particles/frame.hpp>
#include <amorpha/particles/neighbors.hpp>
#include <cstdint>

namespace amorpha::particles {

/// A field's statistics over the selected particles; all zero if nothing is selected.
struct FieldSummary {
  Index count = 0;
  double mean = 0.0;
  double maximum = 0.0;
  /// (Σ v)² / (count Σ v²): 1 for an even field, 1/count if one particle holds it all.
  double participation_ratio = 0.0;
};

/// Reduces a field to its count, mean, maximum and participation ratio.
/// @throws InvalidArgument unless there is a flag for each value, and both are on the executor's
///   device.
[[nodiscard]] FieldSummary summarize(const Executor& exec, View<const double, 1> values,
                                     View<const bool, 1> selected);

inline constexpr int max_profile_bins = 10'000;

/// How a profile cuts the cell.
enum class Cut : std::uint8_t {
  axis,    ///< Into slabs stacked along a cell vector, parallel to the other ones.
  vector,  ///< Into slabs normal to a vector, from one corner of the cell to the opposite one.
  /// Into slabs between two lattice planes with these Miller indices, which go on across periodic
  /// faces. With an index along an open axis, it is as for the planes' normal vector.
  planes,
  /// Into shells about a point, by the nearest image, out to half the least periodic width or else
  /// to the farthest corner.
  shells,
};

/// The slabs or shells of a profile.
struct ProfileOptions {
  int axis = 1;   ///< For Cut::axis.
  int bins = 32;  ///< Slabs of equal thickness.
  Cut cut = Cut::axis;
  /// The vector, the indices, or the point; for shells the default is the cell's centre.
  std::optional<CellVector> vector = std::nullopt;
};

/// A field's mean in each slab or shell.
struct Profile {
  Array<double, 1> positions;  ///< (bins): each slab's middle, measured along its normal.
  Array<Index, 1> counts;      ///< (bins)
  Array<double, 1> means;      ///< (bins); NaN for an empty slab.
};

/// Averages a field in slabs across the cell. On an open axis, particles outside the cell count
/// in the end slabs.
///
/// @throws InvalidArgument if the cell has no length along the axis.
[[nodiscard]] Profile profile(const Executor& exec, const Frame& frame,
                              View<const double, 1> values, View<const bool, 1> selected,
                              const ProfileOptions& options);

/// Spearman's rank correlation over the selected particles at which neither field is NaN. Equal
/// values share the mean of their ranks. It is NaN if either field is constant there.
/// @throws InvalidArgument if the three arrays differ in length or device.
[[nodiscard]] double rank_correlation(const Executor& exec, View<const double, 1> first,
                                      View<const double, 1> second, View<const bool, 1> selected);

inline constexpr Index max_map_points = 4096 * 4096;

/// The smoothing and the grid of a map, in the frame's unit of length.
struct MapOptions {
  double length = 0.0;   ///< The Gaussian's standard deviation. Required.
  double spacing = 0.0;  ///< The most between grid points: length / 2 if 0, and ≥ length / 8.
  int axis = 2;          ///< A 3D frame is projected along this cell vector.
};

/// A smoothed field, on a grid that leans with the cell. All have the shape (points along the first
/// edge, along the second).
struct FieldMap {
  Array<double, 2> x;  ///< In 3D, these are the two coordinates other than MapOptions::axis.
  Array<double, 2> y;
  Array<double, 2> values;
};

/// The mean Σ w v / Σ w at each grid point, with w = exp(−r² / (2 length²)) out to 5 lengths, over
/// the selected particles whose value is not NaN and their periodic images. It is NaN where Σ w is
/// less than that of one particle 3 lengths away. The grid covers the cell or, along an open axis
/// without a length, the particles. Time and memory are linear in particles plus grid points.
///
/// @throws InvalidArgument unless the frame is 2D or 3D, has a value and a flag for each particle,
///   and the options are in range.
[[nodiscard]] FieldMap coarse_grain(const Executor& exec, const Frame& frame,
                                    View<const double, 1> values, View<const bool, 1> selected,
                                    const MapOptions& options);

/// The cluster of each particle, and the size of each cluster.
struct Clusters {
  Array<std::int32_t, 1> labels;  ///< (n): 1 for the largest cluster, 2 for the next; 0 for none.
  /// (clusters), falling. Ties go to the cluster with the first row.
  Array<std::int32_t, 1> sizes;
};

/// Labels the connected groups of selected particles whose value exceeds `threshold`. Neighbours
/// are connected, across periodic faces too.
///
/// @throws InvalidArgument as neighbor_list does; if the threshold is NaN; or unless there is a
///   value and a flag for each particle.
[[nodiscard]] Clusters find_clusters(const Executor& exec, const Frame& frame,
                                     View<const double, 1> values, View<const bool, 1> selected,
                                     double threshold, const NeighborOptions& options);

}  // namespace amorpha::particles
