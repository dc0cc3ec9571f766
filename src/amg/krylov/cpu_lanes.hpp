#pragma once

#include "amg/krylov/lanes.hpp"
#include "core/cpu_backend.hpp"
#include "core/unroll.hpp"

namespace amorpha::amg::krylov {

inline constexpr int cpu_lanes = 64;
inline constexpr Index cpu_lane_chunk = 8192;

using CpuLanes = std::array<double, cpu_lanes>;

/// Writes the factors of the rows of `count` numbers from `first`, which starts a row.
inline void spread_rows(RowFactor rows, Layout layout, Index first, int count, double* to) {
  const double* from = rows.numbers + (first >> layout.bits);
  if (layout.bits > 0) {
    for (int row = 0; row < count >> layout.bits; ++row) {
      std::fill_n(to + (row << layout.bits), layout.width(),
                  rows.is_inverted ? 1.0 / from[row] : from[row]);
    }
  } else if (rows.is_inverted) {
    for (int row = 0; row < count; ++row) to[row] = 1.0 / from[row];
  } else {
    for (int row = 0; row < count; ++row) to[row] = from[row];
  }
}

/// Calls `visit(l, k, row_factor, lane)` for the numbers k of one chunk, with l the lane's number.
template <std::size_t M, class Visit>
void walk_lanes(Layout layout, RowFactor rows, const Factors<M>& factors, Index begin, Index end,
                const Visit visit) {
  std::array<CpuLanes, M> spread;
  for (std::size_t m = 0; m < M; ++m) {
    for (int l = 0; l < cpu_lanes; ++l) spread[m][l] = factors[m][l & (layout.width() - 1)];
  }
  CpuLanes of_rows;
  of_rows.fill(1.0);
  for (Index first = begin; first < end; first += cpu_lanes) {
    const auto count = static_cast<int>(std::min<Index>(cpu_lanes, end - first));
    if (rows.numbers != nullptr) spread_rows(rows, layout, first, count, of_rows.data());
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (Index l = 0; l < count; ++l) {
      Lane<M> lane;
      AMORPHA_UNROLL
      for (std::size_t m = 0; m < M; ++m) lane[m] = spread[m][l];
      visit(l, first + l, of_rows[l], lane);
    }
  }
}

template <std::size_t M, class Body>
void for_each_lane(Cpu backend, Layout layout, RowFactor rows, const Factors<M>& factors,
                   const Body& body) {
  for_each_vector_chunk(backend, layout.size(), cpu_lane_chunk, [&](Index begin, Index end) {
    walk_lanes(layout, rows, factors, begin, end,
               [body](Index, Index k, double row, const Lane<M>& lane) { body(k, row, lane); });
  });
}

[[nodiscard]] inline Index scratch_size(Cpu /*backend*/, Layout layout, Index terms) {
  return (layout.size() + cpu_lane_chunk - 1) / cpu_lane_chunk * terms * layout.width();
}

template <std::size_t K, class Combine, std::size_t M, class Body>
Factors<K> reduce_lanes(Cpu backend, Layout layout, double* scratch, RowFactor rows,
                        const Factors<M>& factors, const Body& body) {
  const int width = layout.width();
  for_each_vector_chunk(backend, layout.size(), cpu_lane_chunk, [&](Index begin, Index end) {
    std::array<CpuLanes, K> totals{};
    walk_lanes(layout, rows, factors, begin, end,
               [body, &totals](Index l, Index k, double row, const Lane<M>& lane) {
                 const Lane<K> terms = body(k, row, lane);
                 AMORPHA_UNROLL
                 for (std::size_t t = 0; t < K; ++t) {
                   totals[t][l] = Combine{}(totals[t][l], terms[t]);
                 }
               });
    double* partial = scratch + scratch_size(backend, {begin >> layout.bits, layout.bits}, K);
    for (CpuLanes& total : totals) {
      for (int half = cpu_lanes / 2; half >= width; half /= 2) {
        for (int l = 0; l < half; ++l) total[l] = Combine{}(total[l], total[l + half]);
      }
      partial = std::copy_n(total.data(), width, partial);
    }
  });
  Factors<K> results{};
  for (const double* partial = scratch; partial < scratch + scratch_size(backend, layout, K);) {
    for (Numbers& result : results) {
      for (int c = 0; c < width; ++c) result[c] = Combine{}(result[c], *partial++);
    }
  }
  return results;
}

}  // namespace amorpha::amg::krylov
