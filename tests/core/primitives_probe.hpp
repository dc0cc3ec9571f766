#pragma once

// Uses of the primitives that take a lambda, which nvcc must compile for the GPU.

#include "core/algorithms.hpp"

namespace amorpha::testing {

template <class Backend>
struct Probe {
  /// Adds i + 1 to element i of zeros, so that a skipped or repeated item shows.
  static Array<Index, 1> count_up(Backend backend, Index n);
  static double sum(Backend backend, View<const double, 1> values, bool ordered);
  static Index first_negative(Backend backend, View<const double, 1> values);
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

}  // namespace amorpha::testing
