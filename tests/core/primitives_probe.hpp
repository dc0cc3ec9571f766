#pragma once

// Uses of the primitives that take a lambda, which nvcc must compile for the GPU.

#include "core/bin_counts.hpp"
#include "core/histogram.hpp"

namespace amorpha::testing {

template <class Backend>
struct Probe {
  /// Adds i + 1 to element i of zeros, so that a skipped or repeated item shows.
  static Array<Index, 1> count_up(Backend backend, Index n);
  static double sum(Backend backend, View<const double, 1> values, bool ordered);
  static Index first_negative(Backend backend, View<const double, 1> values);
  /// Item i counts in bins i and 2i, modulo `bins`.
  static std::vector<Index> count_twice(Backend backend, Index n, int bins);
  /// Value i goes to bin i modulo 4, of which the last is left out.
  static std::vector<double> sum_in_three_bins(Backend backend, View<const double, 1> values);
};

template <class Backend>
Array<Index, 1> Probe<Backend>::count_up(Backend backend, Index n) {
  Array<Index, 1> result(backend.exec, {n});
  fill(backend, result, Index{0});
  const View<Index, 1> out = result.view();
  for_each(backend, n, [=] AMORPHA_HD(Index i) { out(i) += i + 1; });
  return result;
}

template <class Backend>
double Probe<Backend>::sum(Backend backend, View<const double, 1> values, bool ordered) {
  const auto term = [=] AMORPHA_HD(Index i) -> double { return values(i); };
  return ordered ? ordered_reduce(backend, values.size(), 0.0, term, Sum{})
                 : reduce(backend, values.size(), 0.0, term, Sum{});
}

template <class Backend>
Index Probe<Backend>::first_negative(Backend backend, View<const double, 1> values) {
  return find_first(backend, values.size(),
                    [=] AMORPHA_HD(Index i) -> bool { return values(i) < 0.0; });
}

template <class Backend>
std::vector<Index> Probe<Backend>::count_twice(Backend backend, Index n, int bins) {
  return count_by_bin(backend, n, bins, [=] AMORPHA_HD(Index i, const BinCounts& counts) {
    counts.add(static_cast<int>(i % bins));
    counts.add(static_cast<int>(2 * i % bins));
  });
}

template <class Backend>
std::vector<double> Probe<Backend>::sum_in_three_bins(Backend backend,
                                                      View<const double, 1> values) {
  const Bins bins =
      sort_into_bins(backend, values.size(), 3, [] AMORPHA_HD(Index i) -> Index { return i % 4; });
  return sum_by_bin_to_host<1>(
      backend, bins,
      [=] AMORPHA_HD(Index i, Index, std::array<double, 1> & sum) { sum[0] += values(i); });
}

}  // namespace amorpha::testing
