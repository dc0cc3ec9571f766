#pragma once

// Where a sample ends along an open axis, although some particles have evaporated from it.

#include <algorithm>
#include <amorpha/core/config.hpp>
#include <numeric>
#include <span>
#include <utility>

namespace amorpha::particles {

/// The first and last of a histogram's bins that belong to the sample. An end is cut off if it has
/// under a quarter of the middle half's density, and lacks more particles than chance explains.
[[nodiscard]] inline std::pair<Index, Index> bins_of_sample(std::span<const Index> counts) {
  constexpr double least_lack = 16.0;
  const Index total = std::accumulate(counts.begin(), counts.end(), Index{0});
  const auto quartile = [&](Index k) {
    Index bin = 0;
    for (Index below = counts[0]; 4 * below < k * total;) below += counts[++bin];
    return bin;
  };
  const Index low = quartile(1);
  const Index high = quartile(3);
  const double least_count =
      0.125 * static_cast<double>(total) / static_cast<double>(high - low + 1);
  const auto last_bin = [&](Index from, Index end, Index step) {
    Index best = from;
    double excess = 0.0;  // Over the least density, from the best end so far.
    for (Index bin = from + step; bin != end + step; bin += step) {
      excess += static_cast<double>(counts[bin]) - least_count;
      if (excess < 0.0) continue;
      best = bin;
      excess = 0.0;
    }
    return excess < -least_lack ? best : end;
  };
  return {last_bin(low, 0, -1), last_bin(high, std::ssize(counts) - 1, 1)};
}

}  // namespace amorpha::particles
