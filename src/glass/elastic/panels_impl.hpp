#pragma once

#include <algorithm>
#include <array>

#include "core/algorithms.hpp"
#include "glass/elastic/pack.hpp"
#include "glass/elastic/panels.hpp"

namespace amorpha::glass {

template <class Backend>
struct PanelKernels {
  /// aᵀ b for each stretch of `stretch` lines, as a row of `sums`.
  static void gram(Backend backend, Panels a, Panels b, Index stretch, double* sums);
  /// `c` has a row for each vector of `a` and a column for each of `out`.
  static void combine(Backend backend, const double* base, Panels a, const double* c, Panels out);
};

namespace panel {

/// Each item holds the sums of `Held` vectors of `a` with one pack of `b`.
template <int Held, class Backend>
void gram(Backend backend, Panels a, Panels b, Index stretch, double* sums) {
  using Lanes = Pack<Backend>;
  const Index packs = b.vectors() / Lanes::lanes;
  const Index groups = a.vectors() / Held;
  const auto sum_one = [=] AMORPHA_HD(Index item) {
    const Index right = item % packs * Lanes::lanes;
    const Index left = item / packs % groups * Held;
    const Index first = item / packs / groups * stretch;
    const double* x = a.at(left / a.width, first) + left % a.width;
    const double* y = b.at(right / b.width, first) + right % b.width;
    const Index lines = first + stretch < a.lines ? stretch : a.lines - first;
    std::array<Lanes, Held> totals{};
    for (Index line = 0; line < lines; ++line, x += a.width, y += b.width) {
      Lanes factor;
      factor.load(y);
      AMORPHA_UNROLL
      for (int k = 0; k < Held; ++k) totals[k].add_product(x[k], factor);
    }
    double* to = sums + item / packs * Held * packs * Lanes::lanes + right;
    AMORPHA_UNROLL
    for (int k = 0; k < Held; ++k) totals[k].store(to + k * packs * Lanes::lanes);
  };
  for_each(backend, (a.lines + stretch - 1) / stretch * groups * packs, sum_one,
           std::max<Index>(groups * packs, 2048 / stretch));
}

}  // namespace panel

template <class Backend>
void PanelKernels<Backend>::gram(Backend backend, Panels a, Panels b, Index stretch, double* sums) {
  if (a.width == wide_panel && Pack<Backend>::lanes > 1) {
    panel::gram<wide_panel>(backend, a, b, stretch, sums);
  } else {
    panel::gram<narrow_panel>(backend, a, b, stretch, sums);
  }
}

template <class Backend>
void PanelKernels<Backend>::combine(Backend backend, const double* base, Panels a, const double* c,
                                    Panels out) {
  using Lanes = Pack<Backend>;
  // A coefficient that is loaded once serves several lines.
  constexpr int tile = Lanes::lanes > 1 ? 8 : 2;
  constexpr Index stretch = Lanes::lanes > 1 ? 64 : tile;
  const Index columns = out.vectors();
  const Index packs = columns / Lanes::lanes;
  const auto combine_one = [=] AMORPHA_HD(Index item) {
    const Index column = item % packs * Lanes::lanes;
    const Index start = out.at(column / out.width, 0) + column % out.width - out.data;
    const Index begin = item / packs * stretch;
    for (Index first = begin; first < begin + stretch && first < out.lines; first += tile) {
      std::array<Index, tile> lines;  // Past the end, the last is done again.
      std::array<Lanes, tile> totals;
      AMORPHA_UNROLL
      for (int k = 0; k < tile; ++k) {
        lines[k] = first + k < out.lines ? first + k : out.lines - 1;
        totals[k] = Lanes{};
        if (base != nullptr) totals[k].load(base + start + lines[k] * out.width);
      }
      const double* factors = c + column;
      for (Index panel = 0; panel < a.count; ++panel) {
        const double* x = a.at(panel, 0);
        for (int lane = 0; lane < a.width; ++lane, factors += columns) {
          Lanes factor;
          factor.load(factors);
          AMORPHA_UNROLL
          for (int k = 0; k < tile; ++k)
            totals[k].add_product(x[lines[k] * a.width + lane], factor);
        }
      }
      AMORPHA_UNROLL
      for (int k = 0; k < tile; ++k) totals[k].store(out.data + start + lines[k] * out.width);
    }
  };
  for_each(backend, (out.lines + stretch - 1) / stretch * packs, combine_one,
           std::max<Index>(packs, 32));
}

template <class Backend>
struct SumKernels {
  static void clear(Backend backend, Array<double, 1>& numbers);
  /// Adds up each run of rows.
  static Array<double, 2> fold(Backend backend, const Array<double, 2>& terms, Index maxima);
};

template <class Backend>
void SumKernels<Backend>::clear(Backend backend, Array<double, 1>& numbers) {
  fill(backend, numbers, 0.0);
}

template <class Backend>
Array<double, 2> SumKernels<Backend>::fold(Backend backend, const Array<double, 2>& terms,
                                           Index maxima) {
  constexpr Index run = 64;
  const Index rows = terms.extent(0);
  const Index columns = terms.extent(1);
  Array<double, 2> folded(backend.exec, {(rows + run - 1) / run, columns});
  const double* from = terms.data();
  double* to = folded.data();
  for_each(backend, folded.size(), [=] AMORPHA_HD(Index item) {
    const Index first = item / columns * run;
    const Index count = first + run < rows ? run : rows - first;
    const double* term = from + first * columns + item % columns;
    double sum = 0.0;
    if (item % columns < columns - maxima) {
      for (Index k = 0; k < count; ++k) sum += term[k * columns];
    } else {
      for (Index k = 0; k < count; ++k) sum = Greatest{}(sum, term[k * columns]);
    }
    to[item] = sum;
  });
  return folded;
}

}  // namespace amorpha::glass
