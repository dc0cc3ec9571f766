#pragma once

// Sorting one row on the CPU. Comparing every pair of a short row's columns with SIMD has no
// branch to mispredict, and beats a comparison sort.

#include <algorithm>
#include <amorpha/core/config.hpp>
#include <cstring>
#include <utility>
#include <vector>

namespace amorpha::sparse {

/// Beyond this length, a row is sorted by comparison.
inline constexpr Index longest_counted_row = 256;
inline constexpr Index vector_bytes = 32;

/// Both arrays of find_ranks need this many spare elements.
inline constexpr Index rank_padding = 16;

template <class I>
void rank_by_counting(const I* columns, Index length, I* ranks) {
  using Lanes [[gnu::vector_size(vector_bytes)]] = I;
  constexpr Index lanes = vector_bytes / sizeof(I);
  for (Index first = 0; first < length; first += 2 * lanes) {
    Lanes low;
    Lanes high;
    std::memcpy(&low, columns + first, sizeof low);
    std::memcpy(&high, columns + first + lanes, sizeof high);
    // An equal column counts while it comes earlier, so the bounds drop by 1 as their lanes are
    // passed. A true comparison is −1.
    Lanes low_rank{};
    Lanes high_rank{};
    Lanes places;
    for (Index lane = 0; lane < lanes; ++lane) places[lane] = static_cast<I>(lane);
    const auto count = [&](Index other, const Lanes& low_bound, const Lanes& high_bound) {
      low_rank -= columns[other] < low_bound;
      high_rank -= columns[other] < high_bound;
    };
    for (Index other = 0; other < first; ++other) count(other, low + 1, high + 1);
    const Index past = std::min(length, first + 2 * lanes);
    for (Index other = first; other < past; ++other, places -= 1) {
      count(other, low - (places > 0), high - (places > static_cast<I>(-lanes)));
    }
    for (Index other = past; other < length; ++other) count(other, low, high);
    std::memcpy(ranks + first, &low_rank, sizeof low_rank);
    std::memcpy(ranks + first + lanes, &high_rank, sizeof high_rank);
  }
}

/// The place of each column after a stable sort. None may be the largest `I`.
template <class I>
void find_ranks(const I* columns, Index length, I* ranks) {
  if (length <= longest_counted_row) {
    rank_by_counting(columns, length, ranks);
    return;
  }
  std::vector<std::pair<I, I>> pairs(length);
  for (I k = 0; k < length; ++k) pairs[k] = {columns[k], k};
  std::ranges::sort(pairs);
  for (I k = 0; k < length; ++k) ranks[pairs[k].second] = k;
}

}  // namespace amorpha::sparse
