#pragma once

// What a per-particle field says about a whole frame. `selected` picks the particles that
// count, such as LocalStrain::valid. Results have the same bits on every device.

#include <amorpha/core/array.hpp>
#include <amorpha/particles/frame.hpp>
#include <amorpha/particles/neighbors.hpp>
#include <cstdint>

namespace amorpha::particles {

/// All zero if nothing is selected.
struct FieldSummary {
  Index count = 0;
  double mean = 0.0;
  double maximum = 0.0;
  /// (Σ v)² / (count Σ v²): 1 for an even field, 1/count if one particle holds it all.
  double participation_ratio = 0.0;
};

[[nodiscard]] FieldSummary summarize(const Executor& exec, View<const double, 1> values,
                                     View<const bool, 1> selected);

inline constexpr int max_profile_bins = 10'000;

struct ProfileOptions {
  int axis = 1;   ///< Slabs are stacked along this cell vector, parallel to the other ones.
  int bins = 32;  ///< Slabs of equal thickness.
};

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

struct Clusters {
  Array<std::int32_t, 1> labels;  ///< (n): 1 for the largest cluster, 2 for the next; 0 for none.
  Array<std::int32_t, 1>
      sizes;  ///< (clusters), falling. Ties go to the cluster with the first row.
};

/// Labels the connected groups of selected particles whose value exceeds `threshold`. Neighbours
/// are connected, across periodic faces too.
[[nodiscard]] Clusters find_clusters(const Executor& exec, const Frame& frame,
                                     View<const double, 1> values, View<const bool, 1> selected,
                                     double threshold, const NeighborOptions& options);

}  // namespace amorpha::particles
