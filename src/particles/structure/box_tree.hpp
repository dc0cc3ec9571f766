#pragma once

// A binary tree of bounding boxes over the slots of a cell list, for searches whose reach differs
// widely between particles. The slots are in Morton order and are halved at each level, so the tree
// needs no links: node k has the children 2k and 2k + 1, and the root is 1.

#include "particles/cell_list.hpp"

namespace amorpha::particles {

template <std::size_t D>
struct Box {
  Vector<D> low;
  Vector<D> high;
  double weight;  ///< The largest of its particles'.

  [[nodiscard]] AMORPHA_HD Box merged(Box other) const {
    for (std::size_t a = 0; a < D; ++a) {
      other.low[a] = Least{}(low[a], other.low[a]);
      other.high[a] = Greatest{}(high[a], other.high[a]);
    }
    other.weight = Greatest{}(weight, other.weight);
    return other;
  }

  [[nodiscard]] AMORPHA_HD double squared_gap(const Vector<D>& x) const {
    Vector<D> gap{};
    for (std::size_t a = 0; a < D; ++a) gap[a] = Least{}(Greatest{}(x[a], low[a]), high[a]) - x[a];
    return dot(gap, gap);
  }
};

/// Where the binned particles lie along one lattice vector: x · normal − start is from 0 to 1.
struct Period {
  CellVector normal{};
  double start = 0.0;
  double per_length = 0.0;  ///< |normal|
  int most_images = 0;      ///< To either side; 0 for an open axis.
};

struct BoxTree {
  Array<std::int32_t, 1> slots;  ///< In Morton order.
  Array<double, 1> boxes;        ///< A Box for each node.
  int levels = 0;                ///< Below the root.
  std::array<Period, max_dimension> periods;
};

/// Searches a tree from inside a kernel.
template <std::size_t D>
struct TreeSearcher {
  const std::int32_t* slots;
  const Box<D>* boxes;
  Index size;
  int levels;
  std::array<Period, max_dimension> periods;

  explicit TreeSearcher(const BoxTree& tree)
      : slots(tree.slots.data()),
        boxes(reinterpret_cast<const Box<D>*>(tree.boxes.data())),
        size(tree.slots.size()),
        levels(tree.levels),
        periods(tree.periods) {}

  [[nodiscard]] AMORPHA_HD int first_leaf() const { return 1 << levels; }

  /// The place in `slots` where a leaf begins.
  [[nodiscard]] AMORPHA_HD Index begin_of(int leaf) const {
    return (leaf - first_leaf()) * size >> levels;
  }

  /// Calls `visit(slot)` for the particles of each leaf, the nearer to x first, for which
  /// `matters(box, squared_gap)` holds of it and of all boxes above it.
  template <class Matters, class Visit>
  AMORPHA_HD void descend(const Vector<D>& x, Matters&& matters, Visit&& visit) const {
    std::uint32_t waiting = 0;  // A bit for each level at which the sibling is still to come.
    double gap = boxes[1].squared_gap(x);
    for (int node = 1;;) {
      const bool is_entered = matters(boxes[node], gap);
      if (is_entered && node < first_leaf()) {
        const double first = boxes[2 * node].squared_gap(x);
        const double second = boxes[2 * node + 1].squared_gap(x);
        node = 2 * node + (second < first ? 1 : 0);
        gap = Least{}(first, second);
        waiting = waiting << 1U | 1U;
        continue;
      }
      if (is_entered) {
        for (Index place = begin_of(node); place < begin_of(node + 1); ++place) visit(slots[place]);
      }
      if (waiting == 0) return;
      for (; (waiting & 1U) == 0; waiting >>= 1U) node /= 2;
      waiting ^= 1U;
      node ^= 1;
      gap = boxes[node].squared_gap(x);
    }
  }

  /// Calls `visit(image)` for the images of the tree that may come within `reach()` of x, from home
  /// outwards. The reach may shrink meanwhile.
  template <class Reach, class Visit>
  AMORPHA_HD void for_each_image(const Vector<D>& x, Reach&& reach, Visit&& visit) const {
    for (int shell = 0;; ++shell) {
      const double radius = reach();
      Image<D> first;
      Image<D> last;
      bool has_shell = false;
      for (std::size_t a = 0; a < D; ++a) {
        const Period& period = periods[a];
        const double most = Least{}(shell, period.most_images);
        const double middle = dot(x, head<D>(period.normal)) - period.start;
        const double span = radius * period.per_length;
        first.counts[a] = -static_cast<int>(Least{}(most, Greatest{}(0.0, span + 1.0 - middle)));
        last.counts[a] = static_cast<int>(Least{}(most, Greatest{}(0.0, span + middle)));
        has_shell |= first.counts[a] == -shell || last.counts[a] == shell;
      }
      if (!has_shell) return;
      for (Image<D> image = first;;) {
        bool is_on_shell = false;
        for (const int count : image.counts) is_on_shell |= count == shell || count == -shell;
        if (is_on_shell) visit(image);
        bool carries = true;
        for (std::size_t a = 0; a < D; ++a) {
          if (!carries) continue;
          carries = image.counts[a] == last.counts[a];
          image.counts[a] = carries ? first.counts[a] : image.counts[a] + 1;
        }
        if (carries) break;
      }
    }
  }
};

}  // namespace amorpha::particles
