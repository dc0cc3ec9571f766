#pragma once

#include "core/histogram.hpp"
#include "glass/sample.hpp"

namespace amorpha::glass {

/// The least of some squared distances, rising. Zeros are left out.
struct NearestSquares {
  static constexpr std::size_t count = 4;
  static constexpr double none = std::numeric_limits<double>::infinity();

  std::array<double, count> squares{none, none, none, none};

  AMORPHA_HD void insert(double square) {
    if (square == 0.0 || square >= squares[count - 1]) return;
    for (double& kept : squares) {
      const double larger = square > kept ? square : kept;
      kept = square > kept ? kept : square;
      square = larger;
    }
  }
};

/// What one particle sees of the others.
struct Probe {
  Vector<3> place;  ///< In units of the cell's vectors.
  NearestSquares nearest;
};

struct SampleCell {
  int dimension;
  Matrix<3> vectors, normals;
  std::array<bool, 3> periodic;
};

template <class Backend>
struct SampleKernels {
  static SampleTotals total(Backend backend, particles::Positions positions, Weights weights,
                            SampleCell cell);
  /// (probes, parts): selected particles that are evenly spread over the rows, each against a part
  /// of all `count` selected ones.
  static Array<Probe, 2> probe(Backend backend, particles::Positions positions,
                               View<const bool, 1> selected, Index count, SampleCell cell);
};

template <class Backend>
SampleTotals SampleKernels<Backend>::total(Backend backend, particles::Positions positions,
                                           Weights weights, SampleCell cell) {
  const auto term = [=] AMORPHA_HD(Index row) -> SampleTotals {
    if (!weights.selected.empty() && !weights.selected(row)) return {};
    const double value = weights(row);
    SampleTotals one{1, value, {value, value}};
    for (int a = 0; a < 3; ++a) {
      const double along = dot(position_in_space(positions, row, cell.dimension), cell.normals[a]);
      one.extents[a] = {along, along};
    }
    return one;
  };
  return ordered_reduce(backend, positions.size(), SampleTotals{}, term, Merge{});
}

template <class Backend>
Array<Probe, 2> SampleKernels<Backend>::probe(Backend backend, particles::Positions positions,
                                              View<const bool, 1> selected, Index count,
                                              SampleCell cell) {
  const Bins chosen = sort_into_bins(
      backend, positions.size(), 1,
      [=] AMORPHA_HD(Index row) -> Index { return selected.empty() || selected(row) ? 0 : 1; });
  const std::int32_t* rows = chosen.items.data();
  const Index probes = std::min<Index>(count, 31);
  const Index parts = std::min<Index>(count / 1024 + 1, 1024);
  Array<Probe, 2> found(backend.exec, {probes, parts});
  Probe* result = found.data();
  const auto search_part = [=] AMORPHA_HD(Index k) {
    const Vector<3> x =
        position_in_space(positions, rows[k % probes * count / probes], cell.dimension);
    Probe seen{};
    for (int a = 0; a < 3; ++a) seen.place[a] = dot(x, cell.normals[a]);
    const Index part = k / probes;
    for (Index i = part * count / parts; i < (part + 1) * count / parts; ++i) {
      Vector<3> bond = position_in_space(positions, rows[i], cell.dimension) - x;
      for (int a = 0; a < 3; ++a) {
        if (cell.periodic[a]) bond = bond - std::rint(dot(bond, cell.normals[a])) * cell.vectors[a];
      }
      seen.nearest.insert(dot(bond, bond));
    }
    result[k % probes * parts + part] = seen;
  };
  for_each(backend, found.size(), search_part, probes);
  return to_host(backend.exec, std::move(found));
}

}  // namespace amorpha::glass
