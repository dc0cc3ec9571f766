#pragma once

// A panel is 1, 4, 8 or 16 vectors whose entries lie side by side, as a packed (rows, width) array.
// One pass over a matrix then serves them all.

#include <amorpha/core/config.hpp>
#include <amorpha/core/executor.hpp>
#include <array>

namespace amorpha::amg {

inline constexpr int max_width = 16;

/// A value for each column of a panel.
template <class T>
using PerColumn = std::array<T, max_width>;

template <class T>
[[nodiscard]] PerColumn<T> for_all_columns(T value) {
  PerColumn<T> values;
  values.fill(value);
  return values;
}

/// D⁻¹ for a block diagonal D, times a factor that keeps its numbers near 1.
struct BlockInverses {
  const double* numbers;  ///< (rows / size, size, size)
  int size;
  double factor;
};

/// c = D⁻¹ r, with each column over its size. T is float or double.
template <class T>
void divide_panel(const Executor& exec, Index rows, int width, BlockInverses inverses,
                  const double* r, const PerColumn<double>& sizes, T* c);

}  // namespace amorpha::amg
