#pragma once

// Brings a field into the type or the rows that another step needs, on the executor's device.

#include <amorpha/core/array.hpp>
#include <cstdint>

namespace amorpha::particles {

/// A packed copy. T is double, std::int64_t, std::int32_t or bool.
template <class T>
[[nodiscard]] Array<double, 1> as_reals(const Executor& exec, View<const T, 1> values);

/// Row i of the result is row `rows(i)` of `values`, or all `missing` if that is −1. T is double,
/// std::int32_t or bool.
template <class T>
void gather_or_fill(const Executor& exec, View<const std::int32_t, 1> rows, View<const T, 2> values,
                    T missing, T* result);

/// NaN where the flag is 0.
[[nodiscard]] Array<double, 1> where_flagged(const Executor& exec, View<const double, 1> values,
                                             View<const double, 1> flags);

/// sin(angle + shift), with the same bits on every device.
[[nodiscard]] Array<double, 1> sines(const Executor& exec, View<const double, 1> angles,
                                     double shift);

/// So many flags, all true.
[[nodiscard]] Array<bool, 1> all_flags(const Executor& exec, Index rows);

}  // namespace amorpha::particles
