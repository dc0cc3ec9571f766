#pragma once

#include <cstdint>
#include <limits>

#include "core/backend.hpp"

namespace amorpha::workflow {

template <class Backend>
struct StrainFieldKernels {
  static Array<double, 3> less_identity(Backend backend, View<const double, 3> gradient);
  static Array<double, 1> negated(Backend backend, View<const double, 1> values);
  /// NaN where the row is negative.
  static Array<double, 2> gather_positions(Backend backend, View<const double, 2> positions,
                                           View<const std::int32_t, 1> rows);
};

template <class Backend>
Array<double, 3> StrainFieldKernels<Backend>::less_identity(Backend backend,
                                                            View<const double, 3> gradient) {
  Array<double, 3> result = to_device(backend.exec, gradient);
  const View<double, 3> h = result.view();
  for_each(backend, h.extent(0), [=] AMORPHA_HD(Index row) {
    for (Index a = 0; a < h.extent(1); ++a) h(row, a, a) -= 1.0;
  });
  return result;
}

template <class Backend>
Array<double, 1> StrainFieldKernels<Backend>::negated(Backend backend,
                                                      View<const double, 1> values) {
  Array<double, 1> result(backend.exec, {values.size()});
  double* to = result.data();
  for_each(backend, values.size(), [=] AMORPHA_HD(Index row) { to[row] = -values(row); });
  return result;
}

template <class Backend>
Array<double, 2> StrainFieldKernels<Backend>::gather_positions(Backend backend,
                                                               View<const double, 2> positions,
                                                               View<const std::int32_t, 1> rows) {
  Array<double, 2> result(backend.exec, {rows.size(), positions.extent(1)});
  const View<double, 2> to = result.view();
  for_each(backend, rows.size(), [=] AMORPHA_HD(Index k) {
    for (Index a = 0; a < to.extent(1); ++a) {
      to(k, a) = rows(k) >= 0 ? positions(rows(k), a) : std::numeric_limits<double>::quiet_NaN();
    }
  });
  return result;
}

}  // namespace amorpha::workflow
