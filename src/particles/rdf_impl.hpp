#pragma once

#include <amorpha/particles/rdf.hpp>

#include "particles/neighborhood.hpp"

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

template <class Backend>
struct RdfKernels {
  /// Ordered pairs by type_pair(), then by shell, up to the list's cutoff. Of more particles than
  /// `most_centers`, only that many are the first of a pair.
  static std::vector<Index> count_pairs(Backend backend, const CellList& list, int shells,
                                        View<const std::int32_t, 1> types, int type_count,
                                        Index most_centers);
  /// @throws InvalidArgument for a type that is not below `type_count`.
  static std::vector<Index> count_types(Backend backend, View<const std::int32_t, 1> types,
                                        int type_count);
  /// The range of x · normal.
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
std::vector<Index> RdfKernels<Backend>::count_types(Backend backend,
                                                    View<const std::int32_t, 1> types,
                                                    int type_count) {
  const Index bad = find_first(backend, types.size(), [=] AMORPHA_HD(Index row) -> bool {
    return types(row) < 0 || types(row) >= type_count;
  });
  require(bad == types.size(), "rdf: the type in row ", bad, " is not one of 0 to ",
          type_count - 1);
  return count_by_bin(
      backend, types.size(), type_count,
      [=] AMORPHA_HD(Index row, const BinCounts& counts) { counts.add(types(row)); });
}

template <class Backend>
Range<double> RdfKernels<Backend>::span_along(Backend backend, Positions positions,
                                              CellVector normal) {
  const Index dimension = positions.dimension();
  const auto one = [=] AMORPHA_HD(Index row) -> Range<double> {
    double along = 0.0;
    for (Index a = 0; a < dimension; ++a) along += positions(row, a) * normal[a];
    return {along, along};
  };
  return reduce(backend, positions.size(), Range<double>{}, one, Merge{});
}

}  // namespace amorpha::particles
