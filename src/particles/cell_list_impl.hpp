#pragma once

#include <algorithm>

#include "core/algorithms.hpp"
#include "particles/far_bonds_impl.hpp"

namespace amorpha::particles {

template <class Backend>
struct CellListKernels {
  static void check_positions(Backend backend, const Frame& frame, std::string_view name);
  static CellList build(Backend backend, const Frame& frame, const NeighborOptions& options,
                        std::string_view name, Binning kind);
};

namespace binning {

/// The range of each fractional coordinate.
template <std::size_t D>
struct Spans {
  std::array<Range<double>, D> axes;
  double poison = 0.0;  ///< NaN if a position is not finite.

  [[nodiscard]] AMORPHA_HD Spans merged(const Spans& other) const {
    Spans result;
    for (std::size_t a = 0; a < D; ++a) result.axes[a] = Merge{}(axes[a], other.axes[a]);
    result.poison = poison + other.poison;
    return result;
  }
};

template <std::size_t D, class Backend>
std::array<Range<double>, max_dimension> measure(Backend backend, const Frame& frame,
                                                 const CellMatrix& vectors, std::string_view name) {
  const Positions positions = frame.positions;
  const Matrix<D> normals = head<D>(reciprocal(vectors));
  const auto span_of = [=] AMORPHA_HD(Index row) -> Spans<D> {
    const Vector<D> x = position_of<D>(positions, row);
    Spans<D> one;
    for (std::size_t a = 0; a < D; ++a) {
      const double fraction = dot(x, normals[a]);
      one.axes[a] = {fraction, fraction};
    }
    one.poison = 0.0 * dot(x, x);
    return one;
  };
  const Spans<D> spans = reduce(backend, positions.size(), Spans<D>{}, span_of, Merge{});
  if (std::isnan(spans.poison)) CellListKernels<Backend>::check_positions(backend, frame, name);
  std::array<Range<double>, max_dimension> padded;
  std::ranges::copy(spans.axes, padded.begin());
  return padded;
}

/// The first position that is not finite or too far out. `normals` are zero for open axes.
template <std::size_t D, class Backend>
Index find_stray(Backend backend, Positions positions, Matrix<D> normals) {
  return find_first(backend, positions.size(), [=] AMORPHA_HD(Index row) -> bool {
    const Vector<D> x = position_of<D>(positions, row);
    bool fine = true;
    for (std::size_t a = 0; a < D; ++a) {
      fine &= std::abs(x[a]) < 1e150;
      fine &= std::abs(dot(x, normals[a])) < farthest_image;
    }
    return !fine;
  });
}

/// Checks the diameters, and gives the longest reach of any pair. That of the grid may be less.
template <class Backend>
double measure_diameters(Backend backend, View<const double, 1> diameters,
                         const NeighborOptions& options, std::string_view name, Binning kind,
                         CellList& list) {
  const Index n = list.size;
  require(!diameters.empty(), name, " has no diameters, which the diameter rule needs");
  const Index bad = find_first(backend, n, [=] AMORPHA_HD(Index row) -> bool {
    return !(diameters(row) > 0.0 && diameters(row) < 1e60);
  });
  require(bad == n, name, ": the diameter in row ", bad, " is not a positive finite number");
  const auto range_of = [=] AMORPHA_HD(Index row) -> Range<double> {
    return {diameters(row), diameters(row)};
  };
  const auto [smallest, largest] = reduce(backend, n, Range<double>{}, range_of, Merge{});
  list.reach.longest = 2.0 * radius_under(options.diameter_rule, options.cutoff, largest);
  require(list.reach.longest > 0.0, name, ": with diameters up to ", largest, " and a cutoff of ",
          options.cutoff,
          " nothing is within reach; the shift rule needs reduced units, else use the scale rule");
  const double longest = list.reach.longest;
  // No cap would halve the work if the sizes are alike.
  if (kind == Binning::usual &&
      3.0 * radius_under(options.diameter_rule, options.cutoff, smallest) < longest) {
    list.reach.longest =
        2.0 * choose_cap(backend, list, {diameters, options.diameter_rule, options.cutoff},
                         0.5 * longest);
  }
  return longest;
}

/// Which kinds occur, and one type that `pair_cutoffs` does not name.
struct Census {
  std::uint64_t present = 0;
  /// In 64 bits, as padding would be copied from the GPU unwritten.
  std::int64_t other_type = std::numeric_limits<std::int32_t>::max();

  [[nodiscard]] AMORPHA_HD Census merged(const Census& other) const {
    return {present | other.present, Least{}(other_type, other.other_type)};
  }
};

struct KindOfType {
  std::array<std::int32_t, max_cutoff_types> named{};
  int count = 0;

  explicit KindOfType(const NeighborOptions& options) {
    for (const std::int32_t type : named_types(options)) named[count++] = type;
  }

  AMORPHA_HD int operator()(std::int32_t type) const {
    const int place = lower_bound(named.data(), 0, count, type);
    return place < count && named[place] == type ? place : count;
  }
};

template <class Backend>
void measure_types(Backend backend, View<const std::int32_t, 1> types,
                   const NeighborOptions& options, std::string_view name, CellList& list) {
  require(!types.empty(), name, " has no types, which cutoffs by pair need");
  const KindOfType kind_of(options);
  const auto count_one = [=] AMORPHA_HD(Index row) -> Census {
    const int kind = kind_of(types(row));
    Census one;
    one.present = std::uint64_t{1} << kind;
    if (kind == kind_of.count) one.other_type = types(row);
    return one;
  };
  const Census census = reduce(backend, list.size, Census{}, count_one, Merge{});
  const PairTable table =
      tabulate_pairs(options, census.present, static_cast<std::int32_t>(census.other_type));
  list.pair_table = uploaded(backend.exec, table.squared);
  list.reach.longest = table.longest;
  list.reach.table = list.pair_table.data();
  list.reach.kind_count = kind_of.count + 1;
}

template <class Backend>
void gather_radii(Backend backend, RadiusOfRow radius_of, CellList& list) {
  list.radii = Array<double, 1>(backend.exec, {list.size});
  list.reach.radii = list.radii.data();
  double* radii = list.radii.data();
  const std::int32_t* rows = list.rows.data();
  const double cap = 0.5 * list.reach.longest;
  for_each(backend, list.size,
           [=] AMORPHA_HD(Index slot) { radii[slot] = Least{}(cap, radius_of(rows[slot])); });
}

template <class Backend>
void gather_kinds(Backend backend, View<const std::int32_t, 1> types, KindOfType kind_of,
                  CellList& list) {
  list.kinds = Array<std::uint8_t, 1>(backend.exec, {list.size});
  list.reach.kinds = list.kinds.data();
  std::uint8_t* kinds = list.kinds.data();
  const std::int32_t* rows = list.rows.data();
  for_each(backend, list.size, [=] AMORPHA_HD(Index slot) {
    kinds[slot] = static_cast<std::uint8_t>(kind_of(types(rows[slot])));
  });
}

template <std::size_t D, class Backend>
void sort_by_bin(Backend backend, Positions positions, CellList& list) {
  const Grid grid = list.grid;
  const auto bin_of = [=] AMORPHA_HD(Index row) -> std::uint64_t {
    return grid.place(position_of<D>(positions, row)).key;
  };
  SortedRows sorted = sort_rows(backend, list.size, grid.bins - 1, bin_of);
  list.keys = std::move(sorted.keys);
  list.rows = std::move(sorted.rows);
}

/// Finds each bucket's size from the two ends of its run of keys, then sums the sizes.
template <class Backend>
void index_buckets(Backend backend, CellList& list) {
  const Index n = list.size;
  const auto most_buckets = static_cast<std::uint64_t>(8 * n + 1024);
  while (list.grid.bins >> list.bucket_shift > most_buckets) ++list.bucket_shift;
  const int shift = list.bucket_shift;
  list.starts =
      Array<std::int32_t, 1>(backend.exec, {static_cast<Index>(list.grid.bins >> shift) + 2});
  fill(backend, list.starts, 0);
  std::int32_t* sizes = list.starts.data();
  const std::uint64_t* keys = list.keys.data();
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    const std::uint64_t bucket = keys[slot] >> shift;
    if (slot + 1 == n || keys[slot + 1] >> shift != bucket) {
      sizes[bucket] = static_cast<std::int32_t>(slot + 1);
    }
  });
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    const std::uint64_t bucket = keys[slot] >> shift;
    if (slot > 0 && keys[slot - 1] >> shift != bucket) {
      sizes[bucket] -= static_cast<std::int32_t>(slot);
    }
  });
  exclusive_scan(backend, list.starts.view());
  if (shift == 0) list.keys = {};
}

template <std::size_t D, class Backend>
void gather_positions(Backend backend, Positions positions, CellList& list) {
  const Index n = list.size;
  list.positions = make_padded<double>(backend, n * static_cast<Index>(D));
  list.coarse = make_padded<std::uint32_t>(backend, n);
  const SlotVectors<Backend, D, double> sorted{list.positions.data(), n};
  std::uint32_t* coarse = list.coarse.data();
  const std::int32_t* rows = list.rows.data();
  const Grid grid = list.grid;
  const double steps_per_length = list.steps_per_length;
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    if (slot + gather_lookahead < n) prefetch(positions.address(rows[slot + gather_lookahead]));
    const Vector<D> x = grid.place(position_of<D>(positions, rows[slot])).position;
    sorted.store(slot, x);
    coarse[slot] = coarse_position(x, steps_per_length);
  });
}

/// Estimates the neighbour count from a few slots, in bounded time, and refuses a huge one.
template <std::size_t D, class Backend>
void check_crowding(Backend backend, const CellList& list) {
  constexpr Index samples = 32;
  constexpr double too_many_to_count = 20.0 * max_neighbors;
  const Index n = list.size;
  const Searcher<Backend, D> searcher(list);
  const auto estimate = [=] AMORPHA_HD(Index sample) -> double {
    const auto slot = static_cast<int>((2 * sample + 1) * n / (2 * samples));
    double count = 0.0;
    searcher.for_each_run(
        searcher.windows_around(searcher.positions[slot], searcher.radius_of(slot)),
        [&](int begin, int end, const Image<D>&) { count += end - begin; });
    if (count <= max_neighbors || count > too_many_to_count) return count;
    count = 0.0;
    searcher.for_each_neighbor(slot, [&](int, const Vector<D>&) { count += 1.0; });
    return count;
  };
  const double mean = reduce(backend, samples, 0.0, estimate, Sum{}) / samples;
  if (mean > max_neighbors) refuse_crowding(list.reach.longest, std::round(mean));
}

}  // namespace binning

template <class Backend>
void CellListKernels<Backend>::check_positions(Backend backend, const Frame& frame,
                                               std::string_view name) {
  const Cell cell = completed(frame.cell);
  CellMatrix normals = reciprocal(cell.vectors);
  for (std::size_t a = 0; a < max_dimension; ++a) {
    if (!cell.periodic[a]) normals[a] = {};
  }
  const Index bad = with_dimension(cell.dimension, [&](auto dimension) {
    constexpr std::size_t D = decltype(dimension)::value;
    return binning::find_stray<D>(backend, frame.positions, head<D>(normals));
  });
  require(bad == frame.positions.size(), name, ": the position in row ", bad,
          " is not finite, or lies beyond 1e150 or over ", farthest_image, " cells away");
}

template <class Backend>
CellList CellListKernels<Backend>::build(Backend backend, const Frame& frame,
                                         const NeighborOptions& options, std::string_view name,
                                         Binning kind) {
  CellList list;
  list.size = frame.positions.size();
  list.cell = completed(frame.cell);
  list.reach.longest = options.cutoff;
  if (list.size == 0) return list;
  const bool by_diameter = options.diameter_rule != DiameterRule::none;
  const bool by_type = !options.pair_cutoffs.empty();
  if (by_type) binning::measure_types(backend, frame.types, options, name, list);
  const double longest =
      by_diameter ? binning::measure_diameters(backend, frame.diameters, options, name, kind, list)
                  : list.reach.longest;
  const binning::RadiusOfRow radius_of{frame.diameters, options.diameter_rule, options.cutoff};

  const bool is_whole = with_dimension(list.cell.dimension, [&](auto dimension) {
    constexpr std::size_t D = decltype(dimension)::value;
    const CellMatrix vectors = binning_vectors(list.cell);
    const auto spans = binning::measure<D>(backend, frame, vectors, name);
    list.grid = plan_grid(list.cell, vectors, spans, list.size, list.reach.longest, longest);
    list.steps_per_length = steps_per_reach / (list.reach.longest + list.grid.slack);
    binning::sort_by_bin<D>(backend, frame.positions, list);
    binning::index_buckets(backend, list);
    binning::gather_positions<D>(backend, frame.positions, list);
    if (by_diameter) binning::gather_radii(backend, radius_of, list);
    if (by_type) binning::gather_kinds(backend, frame.types, binning::KindOfType(options), list);
    if (kind != Binning::any_crowding) binning::check_crowding<D>(backend, list);
    return longest == list.reach.longest || binning::list_far_bonds<D>(backend, radius_of, list);
  });
  if (is_whole) return list;
  list = {};
  return build(backend, frame, options, name, Binning::no_far_bonds);
}

}  // namespace amorpha::particles
