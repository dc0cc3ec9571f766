#pragma once

// Sorts particles into groups, and reduces a field over each. Results have the same bits on every
// device.

#include <span>
#include <vector>

#include "core/histogram.hpp"
#include "particles/fields/slabs.hpp"

namespace amorpha::particles {

enum class Statistic : std::uint8_t {
  mean,
  sum,
  median,
  min,
  max,
  deviation,
  share_above,
  share_below
};

struct Reduction {
  Statistic statistic = Statistic::mean;
  double threshold = 0.0;  ///< For the shares.
};

/// On the executor's device.
struct Groups {
  Index count = 0;
  Array<std::int32_t, 1> labels;  ///< (n): each particle's group, or `count` for none.
  Bins bins;
};

struct Classes {
  Groups groups;             ///< In the rising order of their keys.
  std::vector<double> keys;  ///< (classes, columns)
};

/// All selected particles, as one group.
[[nodiscard]] Groups one_group(const Executor& exec, View<const bool, 1> selected);

[[nodiscard]] Groups group_by_slab(const Executor& exec, const Positions& positions,
                                   View<const bool, 1> selected, const Slabs& slabs);

/// A group for each tuple of values that the selected particles have; NaN belongs to none.
/// @throws InvalidArgument if a value is not an integer.
[[nodiscard]] Classes classify(const Executor& exec, std::span<const View<const double, 1>> columns,
                               View<const bool, 1> selected);

/// Puts the particles of each group k into `targets[k]`, which is below `count`.
[[nodiscard]] Groups regroup(const Executor& exec, const Groups& groups,
                             const std::vector<std::int32_t>& targets, Index count);

/// A group for each pair, in which `inner` runs fastest.
[[nodiscard]] Groups intersect(const Executor& exec, const Groups& outer, const Groups& inner);

[[nodiscard]] std::vector<Index> sizes_of(const Executor& exec, const Groups& groups);

/// For each group, over its selected particles whose value is not NaN. Without any, the sum is 0
/// and all else is NaN. An even number of values has the mean of the middle two as its median.
/// The deviation is the root of the mean square about the mean.
[[nodiscard]] std::vector<double> reduce_groups(const Executor& exec, const Groups& groups,
                                                View<const double, 1> values,
                                                View<const bool, 1> selected, Reduction reduction);

}  // namespace amorpha::particles
