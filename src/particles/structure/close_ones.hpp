#pragma once

#include "particles/structure/search.hpp"

namespace amorpha::particles {

/// The cell list's candidates around one particle, linked into buckets by their squared distance.
/// They are taken by rising bucket, and in a bucket the last first, by a team of any size.
class CloseOnes {
 public:
  static constexpr int buckets = 32;

  /// False if they are too many.
  template <class Team, class Backend, std::size_t D>
  AMORPHA_HD bool list(const WideSearcher<Backend, D>& searcher, int slot,
                       const Candidates& listed) {
    constexpr int last = capacity - 1;
    for (int k = Team::rank(); k <= buckets; k += Team::size) firsts_[k] = none;
    Team::sync();
    const double per_square = buckets / (searcher.near.reach.longest * searcher.near.reach.longest);
    int count = 0;
    const auto add = [&](Neighbor neighbor, double square) {
      const auto bucket = static_cast<int>(Least{}(square * per_square, double{buckets}));
      const std::uint32_t votes = Team::vote(bucket < buckets);
      if (Team::size > 1 && votes == 0) return;
      const std::uint32_t peers = Team::alike(bucket);
      const std::uint32_t earlier = peers & ((1U << Team::rank()) - 1U);
      const int place = count + Team::count_before(votes);
      // One thread saves a branch by writing the others to a spare bucket.
      const bool writes = Team::size == 1 || (bucket < buckets && place < last);
      if (writes) {
        found_[place] = neighbor;
        following_[place] = static_cast<std::uint8_t>(
            earlier == 0 ? firsts_[bucket]
                         : count + count_bits(votes & ((1U << highest_bit(earlier)) - 1U)));
      }
      Team::sync();
      if (writes && peers >> Team::rank() == 1) firsts_[bucket] = static_cast<std::uint8_t>(place);
      Team::sync();
      count = Least{}(count + count_bits(votes), last);
    };
    return searcher.template for_each_close<Team>(slot, listed, add) && count < last;
  }

  /// Gives each thread the next candidate, and calls `visit(neighbor, exists)`, for as long as
  /// `goes_on(bucket)` holds of the first thread's.
  template <class Team, class GoesOn, class Visit>
  AMORPHA_HD void take(GoesOn&& goes_on, Visit&& visit) {
    if constexpr (Team::size == 1) {
      for (int bucket = 0; bucket < buckets; ++bucket) {
        if (firsts_[bucket] != none && !goes_on(bucket)) return;
        for (int k = firsts_[bucket]; k != none; k = following_[k]) visit(found_[k], true);
      }
    } else {
      static_assert(Team::size == buckets, "each thread lines up one bucket");
      int size = 0;
      for (int k = firsts_[Team::rank()]; k != none; k = following_[k]) ++size;
      int end = size;
      for (int step = 1; step < Team::size; step *= 2) {
        const int before = Team::value_in(Greatest{}(Team::rank() - step, 0), end);
        end += Team::rank() >= step ? before : 0;
      }
      for (int k = firsts_[Team::rank()], place = end - size; k != none; k = following_[k])
        line_[place++] = static_cast<std::uint8_t>(k);
      Team::sync();
      const int count = Team::value_in(buckets - 1, end);
      for (int first = 0; first < count && goes_on(count_bits(Team::vote(end <= first)));
           first += Team::size)
        visit(found_[line_[Least{}(first + Team::rank(), count - 1)]],
              first + Team::rank() < count);
    }
  }

 private:
  static constexpr int capacity = 254;
  static constexpr std::uint8_t none = 255;
  std::array<Neighbor, capacity> found_;
  std::array<std::uint8_t, capacity> following_;
  std::array<std::uint8_t, capacity> line_;
  std::array<std::uint8_t, buckets + 1> firsts_;
};

}  // namespace amorpha::particles
