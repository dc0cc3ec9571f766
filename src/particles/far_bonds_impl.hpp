#pragma once

// Under a diameter rule, a few large particles would widen everyone's search. So the grid is laid
// for radii up to a cap, and takes larger ones as that size. The bonds that this misses are "far":
// the large particles alone search for them, and they are listed at both ends.

#include <vector>

#include "core/algorithms.hpp"
#include "core/atomic.hpp"
#include "core/bin_counts.hpp"
#include "particles/cell_list.hpp"
#include "particles/sorted_rows.hpp"

namespace amorpha::particles {

/// Radii are counted in classes that fall from the largest by this ratio, 2^¼.
inline constexpr double size_class_ratio = 1.189207115002721;
inline constexpr int size_classes = 64;

/// The class whose largest radius makes the best cap, by the candidates that it leaves to test.
[[nodiscard]] int cheapest_size_class(const std::vector<Index>& counts, int dimension);

namespace binning {

/// The radius of a row under a diameter rule.
struct RadiusOfRow {
  View<const double, 1> diameters;
  DiameterRule rule;
  double cutoff;

  AMORPHA_HD double operator()(Index row) const {
    return radius_under(rule, cutoff, diameters(row));
  }
};

template <class Backend>
double choose_cap(Backend backend, const CellList& list, RadiusOfRow radius_of, double largest) {
  std::array<double, size_classes> tops{largest};
  for (int k = 1; k < size_classes; ++k) tops[k] = tops[k - 1] / size_class_ratio;
  const auto count_one = [=] AMORPHA_HD(Index row, const BinCounts& counts) {
    const double radius = radius_of(row);
    int size_class = 0;
    for (int step = size_classes / 2; step > 0; step /= 2) {
      size_class += radius <= tops[size_class + step] ? step : 0;
    }
    counts.add(size_class);
  };
  const int chosen = cheapest_size_class(count_by_bin(backend, list.size, size_classes, count_one),
                                         list.cell.dimension);
  if (chosen == 0) return largest;
  const double top = tops[chosen];
  const auto if_below = [=] AMORPHA_HD(Index row) -> double {
    return radius_of(row) <= top ? radius_of(row) : 0.0;
  };
  return reduce(backend, list.size, top / size_class_ratio, if_below, Greatest{});
}

/// Each large particle's search is cut into parts. Teams of up to a warp take its runs in turn, and
/// their members a run's slots.
template <class Backend, std::size_t D>
struct FarSearch {
  Searcher<Backend, D> searcher;
  RadiusOfRow radius_of;
  const std::int32_t* large;  ///< Their slots.
  int parts;                  ///< A power of two.

  [[nodiscard]] AMORPHA_HD int team_size() const { return parts < 32 ? parts : 32; }

  /// Calls `visit(slot, begin, end, image)` with this item's first slot in each of its team's runs.
  template <class Visit>
  AMORPHA_HD void for_each_run(Index item, Visit visit) const {
    const int slot = large[item / parts];
    const double reach = 2.0 * radius_of(searcher.rows[slot]) + searcher.grid.slack;
    const int last_team = parts / team_size() - 1;
    Index run = item / team_size();
    const auto member = static_cast<int>(item % team_size());
    searcher.for_each_run(searcher.windows_around(searcher.positions[slot], reach),
                          [&](int begin, int end, const Image<D>& image) {
                            if ((run++ & last_team) == 0) visit(slot, begin + member, end, image);
                          });
  }

  /// Calls `visit(slot, other, image)` for each far bond, from its larger end.
  template <class Visit>
  AMORPHA_HD void for_each_bond(Index item, Visit visit) const {
    for_each_run(item, [&](int slot, int begin, int end, const Image<D>& image) {
      const double own = radius_of(searcher.rows[slot]);
      const Vector<D> shift = searcher.shift_of(image);
      for (int j = begin; j < end; j += team_size()) {
        const Vector<D> bond = (searcher.positions[j] - searcher.positions[slot]) + shift;
        const double square = dot(bond, bond);
        if (!(square < 4.0 * own * own) || square < searcher.reach.squared(slot, j)) continue;
        const double other = radius_of(searcher.rows[j]);
        const bool leads = other != own ? other < own : (j != slot ? j > slot : image.is_forward());
        if (leads && own + other > 0.0 && square < (own + other) * (own + other))
          visit(slot, j, image);
      }
    });
  }
};

template <class Backend>
Array<std::int32_t, 1> large_slots(Backend backend, const CellList& list, RadiusOfRow radius_of) {
  const double cap = 0.5 * list.reach.longest;
  const std::int32_t* rows = list.rows.data();
  return find_all(backend, list.size,
                  [=] AMORPHA_HD(Index slot) -> bool { return radius_of(rows[slot]) > cap; });
}

/// Groups bonds by the slot that they start from, and keeps their order within it.
template <class Backend>
void index_far_bonds(Backend backend, const std::int32_t* owners, const FarBond* found, Index total,
                     CellList& list) {
  const SortedRows order =
      sort_rows(backend, total, list.size, [=] AMORPHA_HD(Index k) -> Index { return owners[k]; });
  list.far_bonds = Array<FarBond, 1>(backend.exec, {total});
  list.far_starts = Array<std::int32_t, 1>(backend.exec, {list.size + 1});
  fill(backend, list.far_starts, 0);
  FarBond* bonds = list.far_bonds.data();
  std::int32_t* counts = list.far_starts.data();
  const std::int32_t* places = order.rows.data();
  for_each(backend, total, [=] AMORPHA_HD(Index k) {
    bonds[k] = found[places[k]];
    atomic_add(counts + owners[k], 1);
  });
  exclusive_scan(backend, list.far_starts.view());
}

/// False if the large particles reach so many others that they are no exception.
template <std::size_t D, class Backend>
bool list_far_bonds(Backend backend, RadiusOfRow radius_of, CellList& list) {
  constexpr Index most_candidates_per_particle = 1000;
  constexpr Index most_parts = 512;
  const Array<std::int32_t, 1> large = large_slots(backend, list, radius_of);
  const Index share = std::clamp<Index>(most_parts * 16 / (large.size() + 1), 1, most_parts);
  const auto parts = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(share)));
  const Index items = large.size() * parts;
  const FarSearch<Backend, D> search{Searcher<Backend, D>(list), radius_of, large.data(),
                                     static_cast<int>(parts)};
  const auto candidates_of = [=] AMORPHA_HD(Index item) -> Index {
    Index count = 0;
    search.for_each_run(item,
                        [&](int, int begin, int end, const Image<D>&) { count += end - begin; });
    return item % search.team_size() == 0 ? count : 0;
  };
  if (reduce(backend, items, Index{0}, candidates_of, Sum{}) >
      most_candidates_per_particle * list.size) {
    return false;
  }

  Array<Index, 1> by_item(backend.exec, {items + 1});
  Index* starts = by_item.data();
  const auto count = [=] AMORPHA_HD(Index item) {
    Index ends = 0;
    if (item < items) search.for_each_bond(item, [&](int, int, const Image<D>&) { ends += 2; });
    starts[item] = ends;
  };
  for_each(backend, items + 1, count, 16);
  exclusive_scan(backend, by_item.view());
  const Index total = fetch(backend.exec, starts + items);
  if (total > max_particles) return false;

  Array<std::int32_t, 1> owner_of(backend.exec, {total});
  Array<FarBond, 1> unsorted(backend.exec, {total});
  std::int32_t* owners = owner_of.data();
  FarBond* found = unsorted.data();
  const auto record = [=] AMORPHA_HD(Index item) {
    Index k = starts[item];
    search.for_each_bond(item, [&](int slot, int other, const Image<D>& image) {
      FarBond there{other, {}};
      FarBond back{slot, {}};
      for (std::size_t a = 0; a < D; ++a) {
        there.image[a] = image.counts[a];
        back.image[a] = -image.counts[a];
      }
      owners[k] = slot;
      found[k++] = there;
      owners[k] = other;
      found[k++] = back;
    });
  };
  for_each(backend, items, record, 16);
  index_far_bonds(backend, owners, found, total, list);
  return true;
}

}  // namespace binning
}  // namespace amorpha::particles
