#pragma once

// Particles with few neighbours. A grid would have to cover all the space between them, but their
// pairs are few enough to list.

#include "glass/sample.hpp"
#include "particles/cell_list.hpp"

namespace amorpha::glass {

struct Phases {
  Array<bool, 1> is_condensed;  ///< By row. False for the vapour, and for rows not selected.
  Index vapour = 0;             ///< Its particles.
};

/// A selected particle is vapour if it has far fewer selected neighbours than it would in a liquid
/// of this spacing.
[[nodiscard]] Phases find_vapour(const Executor& exec, const particles::Frame& frame,
                                 View<const bool, 1> selected, double spacing);

/// Ordered pairs. One with a condensed particle is listed once, and stands for both orders.
struct PairList {
  Array<double, 2> separations;  ///< (pairs, dim)
  Array<double, 1> orders;       ///< 1 or 2.
  Array<double, 1> products;     ///< Of the two weights, times that.
  double total_orders = 0.0;
  double total_products = 0.0;
};

/// The pairs up to a distance that have a particle of the vapour, also with itself. It borrows the
/// flags.
struct VapourPairs {
  /// Counts them.
  VapourPairs(const Executor& exec, const particles::Frame& frame, View<const bool, 1> chosen,
              const Phases& phases, double distance);

  [[nodiscard]] PairList list(const Executor& exec, const Weights& weights) const;

  particles::CellList cells;
  View<const bool, 1> selected, is_condensed;
  Array<Index, 1> offsets;  ///< Of each particle's pairs, by its spatial index.
  Index count = 0;
};

}  // namespace amorpha::glass
