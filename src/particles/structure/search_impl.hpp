#pragma once

#include <bit>

#include "particles/cell_list_impl.hpp"
#include "particles/structure/search.hpp"

namespace amorpha::particles {

template <class Backend>
struct SearchKernels {
  static Search build(Backend backend, const Frame& frame, const SearchGoal& goal,
                      std::string_view name);
};

/// The radius that would hold `count` of `n` particles, were they spread evenly over their spans.
[[nodiscard]] double even_radius(const Cell& cell, const CellMatrix& vectors,
                                 const std::array<Range<double>, max_dimension>& spans, Index n,
                                 double count);

/// The least corner and the edge of a cube around the positions that a grid wraps.
[[nodiscard]] std::pair<CellVector, double> cube_around(const Grid& grid, int dimension);

[[nodiscard]] std::array<Period, max_dimension> periods_of(const CellList& list);

namespace surveying {

/// Wrapped positions, with their coordinates in a cube as binary fractions.
template <std::size_t D>
struct Cube {
  static constexpr int key_bits = D == 1 ? 31 : 62 / D;  ///< For each axis.
  static constexpr int all_bits = 2 * key_bits;
  Positions positions;
  Grid grid;
  Vector<D> corner;
  double per_length;

  [[nodiscard]] AMORPHA_HD Vector<D> wrapped(Index row) const {
    return grid.place(position_of<D>(positions, row)).position;
  }

  /// Interleaves `bits` digits of each coordinate, after the first `skipped`.
  [[nodiscard]] AMORPHA_HD std::uint64_t key(Index row, int skipped, int bits) const {
    constexpr auto scale = static_cast<double>(Index{1} << all_bits);
    const Vector<D> x = wrapped(row);
    std::uint64_t key = 0;
    for (std::size_t a = 0; a < D; ++a) {
      const double fraction = Least{}(Greatest{}((x[a] - corner[a]) * per_length, 0.0), 0.999999);
      const auto digits = static_cast<std::uint64_t>(static_cast<Index>(fraction * scale)) >>
                          (all_bits - skipped - bits);
      for (int bit = 0; bit < bits; ++bit) key |= (digits >> bit & 1U) << (D * bit + a);
    }
    return key;
  }
};

/// Sorts the rows by those digits, stably, and says whether they tell the particles apart.
template <std::size_t D, class Backend>
bool sort_by_digits(Backend backend, Cube<D> cube, int skipped, int bits,
                    Array<std::int32_t, 1>& order) {
  constexpr Index crowd = 16;
  const Index n = order.size();
  Array<std::uint64_t, 1> all_keys(backend.exec, {n});
  std::uint64_t* keys = all_keys.data();
  const std::int32_t* rows = order.data();
  for_each(backend, n, [=] AMORPHA_HD(Index k) { keys[k] = cube.key(rows[k], skipped, bits); });
  sort_pairs(backend, all_keys, order, static_cast<int>(D) * bits);
  const std::uint64_t* sorted = all_keys.data();
  const auto is_crowded = [=] AMORPHA_HD(Index k) -> Index {
    return sorted[crowd * k] == sorted[crowd * k + crowd] ? 1 : 0;
  };
  const Index crowds = reduce(backend, (n - 1) / crowd, Index{0}, is_crowded, Sum{});
  return crowds * crowds * crowd <= n;  // Even all of them in one place would cost O(n).
}

/// The rows along a Morton curve, as fine as the densest places need.
template <std::size_t D, class Backend>
Array<std::int32_t, 1> morton_order(Backend backend, const Cube<D>& cube) {
  constexpr int most = Cube<D>::key_bits;
  const Index n = cube.positions.size();
  Array<std::int32_t, 1> order(backend.exec, {n});
  std::int32_t* rows = order.data();
  for_each(backend, n, [=] AMORPHA_HD(Index k) { rows[k] = static_cast<std::int32_t>(k); });
  const auto usual = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n)) / D + 1);
  if (!sort_by_digits(backend, cube, 0, std::min(usual, most), order) &&
      !sort_by_digits(backend, cube, 0, most, order)) {
    sort_by_digits(backend, cube, most, most, order);
    sort_by_digits(backend, cube, 0, most, order);
  }
  return order;
}

/// The median distance to neighbour `rank` of a few particles, among those near in the order.
template <std::size_t D, class Backend>
double sample_distance(Backend backend, Cube<D> cube, const std::int32_t* rows, int rank) {
  const Index n = cube.positions.size();
  const Index samples = std::clamp<Index>(n / 128, 5, 63);
  const Index half = 64 + 4 * rank;
  Array<double, 2> least(backend.exec, {samples, rank});
  Array<double, 1> results(backend.exec, {samples});
  double* scratch = least.data();
  double* result = results.data();
  const auto measure = [=] AMORPHA_HD(Index sample) {
    const Index middle = (2 * sample + 1) * n / (2 * samples);
    const Vector<D> x = cube.wrapped(rows[middle]);
    double* squares = scratch + sample * rank;
    int count = 0;
    for (Index k = 1; k <= 2 * half; ++k) {  // Outwards, so that few are inserted.
      const Index place = middle + (k % 2 == 0 ? k / 2 : -(k + 1) / 2);
      if (place < 0 || place >= n) continue;
      const Vector<D> bond = cube.wrapped(rows[place]) - x;
      insert_least(squares, count, rank, dot(bond, bond), [](int, int) {});
    }
    result[sample] = count == rank ? squares[rank - 1] : 0.0;
  };
  for_each(backend, samples, measure, 16);
  std::vector<double> squares = downloaded(backend.exec, result, samples);
  std::ranges::sort(squares);
  return std::sqrt(squares[squares.size() / 2]);
}

template <class Backend>
Array<double, 1> weights_by_slot(Backend backend, View<const double, 1> diameters,
                                 const CellList& list, std::string_view name) {
  require(!diameters.empty(), name, " has no diameters, which radical cells need");
  const Index bad = find_first(backend, list.size, [=] AMORPHA_HD(Index row) -> bool {
    return !(diameters(row) >= 0.0 && diameters(row) < 1e60);
  });
  require(bad == list.size, name, ": the diameter in row ", bad, " is negative or not finite");
  Array<double, 1> by_slot(backend.exec, {list.size});
  double* weights = by_slot.data();
  const std::int32_t* rows = list.rows.data();
  for_each(backend, list.size, [=] AMORPHA_HD(Index slot) {
    weights[slot] = 0.25 * diameters(rows[slot]) * diameters(rows[slot]);
  });
  return by_slot;
}

template <class Backend>
bool is_crowded(Backend backend, const CellList& list) {
  constexpr Index crowd = 32;
  const std::uint64_t* keys = list.keys.data();
  const std::int32_t* starts = list.starts.data();
  const Index count =
      keys != nullptr ? std::max<Index>(list.size - crowd, 0) : list.starts.size() - 1;
  return count != find_first(backend, count, [=] AMORPHA_HD(Index k) -> bool {
           return keys != nullptr ? keys[k] == keys[k + crowd] : starts[k + 1] - starts[k] > crowd;
         });
}

/// Particles that cut from beyond the cell list's radius go last, in classes that double in size.
/// All others must search for them, and then need not descend through the rest.
template <class Backend>
void set_large_apart(Backend backend, View<const double, 1> diameters, double radius,
                     Array<std::int32_t, 1>& order) {
  constexpr int class_bits = 4;
  Array<std::uint64_t, 1> classes(backend.exec, {order.size()});
  std::uint64_t* keys = classes.data();
  const std::int32_t* rows = order.data();
  for_each(backend, order.size(), [=] AMORPHA_HD(Index k) {
    int size_class = 0;
    while (size_class + 1 < 1 << class_bits &&
           diameters(rows[k]) > 0.8 * radius * (1 << size_class))
      ++size_class;
    keys[k] = static_cast<std::uint64_t>(size_class);
  });
  sort_pairs(backend, classes, order, class_bits);
}

/// `order` holds rows.
template <std::size_t D, class Backend>
BoxTree grow_tree(Backend backend, const CellList& list, const double* weights,
                  Array<std::int32_t, 1> order) {
  constexpr Index most_in_leaf = 8;
  const Index n = list.size;
  Array<std::int32_t, 1> by_row(backend.exec, {n});
  std::int32_t* slot_of = by_row.data();
  std::int32_t* slots = order.data();
  const std::int32_t* rows = list.rows.data();
  for_each(backend, n,
           [=] AMORPHA_HD(Index slot) { slot_of[rows[slot]] = static_cast<std::int32_t>(slot); });
  for_each(backend, n, [=] AMORPHA_HD(Index k) { slots[k] = slot_of[slots[k]]; });

  const auto levels =
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>((n - 1) / most_in_leaf)));
  BoxTree tree{std::move(order), Array<double, 1>(backend.exec, {Index{2 * D + 1} * 2 << levels}),
               levels, periods_of(list)};
  const TreeSearcher<D> searcher(tree);
  const SlotVectors<Backend, D> positions{list.positions.data(), n};
  auto* boxes = reinterpret_cast<Box<D>*>(tree.boxes.data());
  for_each(backend, searcher.first_leaf(), [=] AMORPHA_HD(Index k) {
    const int leaf = searcher.first_leaf() + static_cast<int>(k);
    const auto box_of = [&](Index place) {
      const Vector<D> x = positions[slots[place]];
      return Box<D>{x, x, weights == nullptr ? 0.0 : weights[slots[place]]};
    };
    Box<D> box = box_of(searcher.begin_of(leaf));
    for (Index place = searcher.begin_of(leaf) + 1; place < searcher.begin_of(leaf + 1); ++place)
      box = box.merged(box_of(place));
    boxes[leaf] = box;
  });
  for (Index first = searcher.first_leaf() / 2; first > 0; first /= 2) {
    for_each(backend, first, [=] AMORPHA_HD(Index k) {
      boxes[first + k] = boxes[2 * (first + k)].merged(boxes[2 * (first + k) + 1]);
    });
  }
  return tree;
}

template <std::size_t D, class Backend>
Search build(Backend backend, const Frame& frame, const SearchGoal& goal, std::string_view name) {
  constexpr int dimension = static_cast<int>(D);
  const Index n = frame.positions.size();
  const Cell cell = completed(frame.cell);
  const CellMatrix vectors = binning_vectors(cell);
  Search search;
  search.spans = binning::measure<D>(backend, frame, vectors, name);
  if (std::ranges::count(cell.periodic, true) < dimension)
    search.cell_spans = binning::measure<D>(backend, frame, cell.vectors, name);
  const double even = even_radius(cell, vectors, search.spans, n, goal.rank);
  const Grid grid = plan_grid(cell, vectors, search.spans, n, even, even);
  const auto [corner, edge] = cube_around(grid, dimension);
  const Cube<D> cube{frame.positions, grid, head<D>(corner), 1.0 / edge};
  Array<std::int32_t, 1> order = morton_order(backend, cube);
  const double sampled = sample_distance(backend, cube, order.data(), goal.rank);
  search.scale = sampled > 1e-60 ? std::min(sampled, even) : even;
  search.rank = goal.rank;
  search.dimension = dimension;
  search.list = build_cell_list(backend.exec, frame, {.cutoff = search.radius_of(goal.count)}, name,
                                Binning::any_crowding);
  search.is_crowded = is_crowded(backend, search.list);
  if (goal.weighs) {
    search.weights = weights_by_slot(backend, frame.diameters, search.list, name);
    set_large_apart(backend, frame.diameters, search.list.reach.longest, order);
  }
  search.tree = grow_tree<D>(backend, search.list, search.weights.data(), std::move(order));
  return search;
}

}  // namespace surveying

template <class Backend>
Search SearchKernels<Backend>::build(Backend backend, const Frame& frame, const SearchGoal& goal,
                                     std::string_view name) {
  return with_dimension(frame.cell.dimension, [&](auto dimension) {
    return surveying::build<decltype(dimension)::value>(backend, frame, goal, name);
  });
}

}  // namespace amorpha::particles
