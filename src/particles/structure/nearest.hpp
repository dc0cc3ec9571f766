#pragma once

#include <cstring>

#include "particles/structure/search.hpp"

namespace amorpha::particles {

/// The cell list's radius holds enough neighbours for 99.8% of an ideal gas.
[[nodiscard]] inline SearchGoal goal_for_nearest(int count) {
  return {.rank = count, .count = count + 3.0 * std::sqrt(count) + 3.0};
}

/// The nearest periodic images to one particle, nearest first. Of those that are equally far, to
/// rounding, the first found are taken.
class Nearest {
 public:
  template <class Backend, std::size_t D>
  AMORPHA_HD Nearest(const WideSearcher<Backend, D>& searcher, int slot, const Candidates& listed,
                     int wanted) {
    if (!select_close(searcher, slot, listed, wanted)) search_tree(searcher, slot, wanted);
  }

  /// Fewer than were wanted only if there are no more.
  [[nodiscard]] AMORPHA_HD int size() const { return count_; }
  AMORPHA_HD Neighbor operator[](int rank) const { return found_[order_[rank]]; }

 private:
  static constexpr int capacity = 256;
  static constexpr int lanes = 4;
  static_assert(max_nearest < capacity);

  /// Each candidate's rank is the count of those before it, which takes no branch.
  template <class Backend, std::size_t D>
  AMORPHA_HD bool select_close(const WideSearcher<Backend, D>& searcher, int slot,
                               const Candidates& listed, int wanted) {
    const double covered = searcher.near.reach.longest * searcher.near.reach.longest;
    int count = 0;
    const bool is_whole =
        searcher.for_each_close(slot, listed, [&](Neighbor neighbor, double square) {
          std::uint64_t bits = 0;  // The last eight become the place, so that no two are equal.
          const double normal =
              square + 1e-300;  // A process may have set subnormals to count as 0.
          std::memcpy(&bits, &normal, sizeof bits);
          bits = (bits & ~std::uint64_t{capacity - 1}) | static_cast<std::uint64_t>(count);
          std::memcpy(&squares_[count], &bits, sizeof bits);
          found_[count] = neighbor;
          count += square < covered && count < capacity - lanes ? 1 : 0;
        });
    if (!is_whole || count < wanted || count == capacity - lanes) return false;
    for (int lane = 0; lane < lanes; ++lane) squares_[count + lane] = HUGE_VAL;
    for (int first = 0; first < count; first += lanes) {
      std::array<double, lanes> own{};
      std::array<std::int64_t, lanes> ranks{};
      for (int lane = 0; lane < lanes; ++lane) own[lane] = squares_[first + lane];
      for (int other = 0; other < count; ++other) {
        const double square = squares_[other];
        for (int lane = 0; lane < lanes; ++lane) ranks[lane] += square < own[lane] ? 1 : 0;
      }
      for (int lane = 0; lane < lanes; ++lane)
        order_[ranks[lane]] = static_cast<std::uint8_t>(first + lane);
    }
    count_ = wanted;
    return true;
  }

  template <class Backend, std::size_t D>
  AMORPHA_HD void search_tree(const WideSearcher<Backend, D>& searcher, int slot, int wanted) {
    double worst = std::numeric_limits<double>::max();
    searcher.for_each_in_tree(
        slot, [&] { return std::sqrt(worst); },
        [&](const Box<D>&, double gap, const Vector<D>&) { return gap < worst; },
        [&](Neighbor neighbor, const Vector<D>& bond) {
          const int place = insert_least(squares_.data(), count_, wanted, dot(bond, bond),
                                         [&](int to, int from) { found_[to] = found_[from]; });
          if (place < 0) return;
          found_[place] = neighbor;
          if (count_ == wanted) worst = squares_[wanted - 1];
        });
    for (int rank = 0; rank < count_; ++rank) order_[rank] = static_cast<std::uint8_t>(rank);
  }

  // Clearing these would take longer than the search.
  std::array<double, capacity> squares_;
  std::array<Neighbor, capacity> found_;
  std::array<std::uint8_t, capacity> order_;
  int count_ = 0;
};

}  // namespace amorpha::particles
