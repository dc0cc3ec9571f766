#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include "core/algorithms.hpp"

namespace amorpha::particles {

template <class Backend, class T>
struct FieldCastKernels {
  static Array<double, 1> as_reals(Backend backend, View<const T, 1> values);
};

template <class Backend, class T>
struct FieldRowKernels {
  static void gather(Backend backend, View<const std::int32_t, 1> rows, View<const T, 2> values,
                     T missing, T* result);
};

template <class Backend>
struct FieldValueKernels {
  using Values = View<const double, 1>;

  static Array<double, 1> where_flagged(Backend backend, Values values, Values flags);
  static Array<double, 1> sines(Backend backend, Values angles, double shift);
  static Array<bool, 1> all_flags(Backend backend, Index rows);
};

template <class Backend>
Array<double, 1> FieldValueKernels<Backend>::where_flagged(Backend backend, Values values,
                                                           Values flags) {
  Array<double, 1> results(backend.exec, {values.size()});
  double* result = results.data();
  for_each(backend, values.size(), [=] AMORPHA_HD(Index row) {
    result[row] = flags(row) != 0.0 ? values(row) : std::numeric_limits<double>::quiet_NaN();
  });
  return results;
}

// Taylor's series, within half a turn of 0.
template <class Backend>
Array<double, 1> FieldValueKernels<Backend>::sines(Backend backend, Values angles, double shift) {
  Array<double, 1> results(backend.exec, {angles.size()});
  double* result = results.data();
  for_each(backend, angles.size(), [=] AMORPHA_HD(Index row) {
    constexpr double turn = 2 * std::numbers::pi;
    const double angle = angles(row) + shift;
    const double x = std::fma(-turn, std::floor(angle / turn + 0.5), angle);
    double series = 1.0;
    for (int k = 28; k > 0; k -= 2) series = std::fma(-x * x / (k * (k + 1)), series, 1.0);
    result[row] = x * series;
  });
  return results;
}

template <class Backend>
Array<bool, 1> FieldValueKernels<Backend>::all_flags(Backend backend, Index rows) {
  Array<bool, 1> flags(backend.exec, {rows});
  fill(backend, flags, true);
  return flags;
}

template <class Backend, class T>
Array<double, 1> FieldCastKernels<Backend, T>::as_reals(Backend backend, View<const T, 1> values) {
  Array<double, 1> reals(backend.exec, {values.size()});
  double* real = reals.data();
  for_each(backend, values.size(),
           [=] AMORPHA_HD(Index row) { real[row] = static_cast<double>(values(row)); });
  return reals;
}

template <class Backend, class T>
void FieldRowKernels<Backend, T>::gather(Backend backend, View<const std::int32_t, 1> rows,
                                         View<const T, 2> values, T missing, T* result) {
  const Index width = values.extent(1);
  for_each(backend, rows.size(), [=] AMORPHA_HD(Index row) {
    for (Index k = 0; k < width; ++k)
      result[row * width + k] = rows(row) < 0 ? missing : values(rows(row), k);
  });
}

}  // namespace amorpha::particles
