#pragma once

#include <amorpha/particles/rdf.hpp>

#include "particles/neighborhood.hpp"
#include "particles/sample_extent.hpp"

namespace amorpha::particles {

/// Numbers the unordered pairs of types: (0, 0), (0, 1), (1, 1), (0, 2) and so on.
AMORPHA_HD inline int type_pair(int a, int b) {
  const int higher = a < b ? b : a;
  return higher * (higher + 1) / 2 + (a + b - higher);
}

/// Counts bonds by pair of types, then by shell.
struct CountBonds {
  View<const std::int32_t, 1> types;  ///< Empty if all count as one type.
  int shells;
  double rmax;
  bool from_both_ends;

  /// A bond just within reach may round to the outer edge of the last shell.
  [[nodiscard]] AMORPHA_HD int shell_of(double squared_length) const {
    const auto shell = static_cast<int>(std::sqrt(squared_length) / rmax * shells);
    return shell < shells ? shell : shells - 1;
  }

  template <class Backend, std::size_t D>
  AMORPHA_HD void operator()(const Neighborhood<Backend, D>& around,
                             const BinCounts& counts) const {
    const bool by_type = !types.empty();
    const int type = by_type ? types(around.row()) : 0;
    const auto count = [&](std::int32_t other, const Vector<D>& bond) {
      const int first = by_type ? type_pair(type, types(other)) * shells : 0;
      counts.add(first + shell_of(dot(bond, bond)));
    };
    if (from_both_ends) {
      around.for_each(count);
    } else {
      around.for_each_once(count);
    }
  }
};

template <class Backend>
std::vector<Index> count_bonds(Backend backend, const CellList& list, int bins,
                               const CountBonds& kernel, Index most_centers) {
  return count_over_neighborhoods(backend, list, bins, kernel, most_centers);
}

/// The same with SIMD, in rdf_simd.cpp.
std::vector<Index> count_bonds(Cpu backend, const CellList& list, int bins,
                               const CountBonds& kernel, Index most_centers);

/// The space where x · normal is within a range.
struct Slab {
  CellVector normal{};
  Range<double> range{-infinity, infinity};

  [[nodiscard]] AMORPHA_HD double height_of(const Positions& positions, Index row,
                                            Index dimension) const {
    double height = 0.0;
    for (Index a = 0; a < dimension; ++a) height += positions(row, a) * normal[a];
    return height;
  }
  [[nodiscard]] AMORPHA_HD bool holds(double height) const {
    return height >= range.low && height <= range.high;
  }

  static constexpr double infinity = std::numeric_limits<double>::infinity();
};

template <class Backend>
struct RdfKernels {
  /// Ordered pairs by type_pair(), then by shell, up to the list's cutoff. Of more particles than
  /// `most_centers`, only that many are the first of a pair.
  static std::vector<Index> count_pairs(Backend backend, const CellList& list, int shells,
                                        View<const std::int32_t, 1> types, int type_count,
                                        Index most_centers);
  /// Counts by type the particles that are in all of the slabs.
  /// @throws InvalidArgument for a type that is not below `type_count`.
  static std::vector<Index> count_types(Backend backend, Positions positions,
                                        View<const std::int32_t, 1> types, int type_count,
                                        std::array<Slab, max_dimension> slabs);
  /// The range of x · normal over the sample, without the particles that have left it.
  static Range<double> span_along(Backend backend, Positions positions, CellVector normal);
};

template <class Backend>
std::vector<Index> RdfKernels<Backend>::count_pairs(Backend backend, const CellList& list,
                                                    int shells, View<const std::int32_t, 1> types,
                                                    int type_count, Index most_centers) {
  const bool is_sampled = list.size > most_centers;
  const CountBonds kernel{types, shells, list.reach.longest, is_sampled};
  const int bins = type_pair(0, type_count) * shells;
  std::vector<Index> pairs = count_bonds(backend, list, bins, kernel, most_centers);
  for (Index& count : pairs) count *= is_sampled ? 1 : 2;
  return pairs;
}

template <class Backend>
std::vector<Index> RdfKernels<Backend>::count_types(Backend backend, Positions positions,
                                                    View<const std::int32_t, 1> types,
                                                    int type_count,
                                                    std::array<Slab, max_dimension> slabs) {
  const Index bad = find_first(backend, types.size(), [=] AMORPHA_HD(Index row) -> bool {
    return types(row) < 0 || types(row) >= type_count;
  });
  require(bad == types.size(), "rdf: the type in row ", bad, " is not one of 0 to ",
          type_count - 1);
  const Index dimension = positions.dimension();
  const auto count = [=] AMORPHA_HD(Index row, const BinCounts& counts) {
    for (const Slab& slab : slabs) {
      if (!slab.holds(slab.height_of(positions, row, dimension))) return;
    }
    counts.add(types.empty() ? 0 : types(row));
  };
  return count_by_bin(backend, positions.size(), type_count, count);
}

// Each round finds the outermost particles that remain, and cuts thin ends off their histogram.
template <class Backend>
Range<double> RdfKernels<Backend>::span_along(Backend backend, Positions positions,
                                              CellVector normal) {
  constexpr int bins = 1024;
  constexpr int most_rounds = 8;
  const Index dimension = positions.dimension();
  Slab slab{.normal = normal};
  for (int round = 1;; ++round) {
    const auto one = [=] AMORPHA_HD(Index row) -> Range<double> {
      const double height = slab.height_of(positions, row, dimension);
      return slab.holds(height) ? Range<double>{height, height} : Range<double>{};
    };
    slab.range = reduce(backend, positions.size(), Range<double>{}, one, Merge{});
    const double low = slab.range.low;
    const double width = (slab.range.high - low) / bins;
    if (round == most_rounds || !(width > 1e-12 * std::abs(low))) return slab.range;
    const auto count = [=] AMORPHA_HD(Index row, const BinCounts& counts) {
      const double height = slab.height_of(positions, row, dimension);
      if (slab.holds(height))
        counts.add(static_cast<int>(std::fmin((height - low) / width, bins - 1.0)));
    };
    const auto [first, last] = bins_of_sample(count_by_bin(backend, positions.size(), bins, count));
    if (first == 0 && last == bins - 1) return slab.range;
    // The margin keeps a particle that rounding has put on the other side of a bin's edge.
    slab.range = {low + (static_cast<double>(first) - 0.01) * width,
                  low + (static_cast<double>(last) + 1.01) * width};
  }
}

}  // namespace amorpha::particles
