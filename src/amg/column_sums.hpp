#pragma once

// The CPU's sums for one line of a panel, in vector registers.

#include "amg/combine.hpp"
#include "core/unroll.hpp"

namespace amorpha::amg {

template <int Width, class T>
class ColumnSums {
 public:
  /// Adds `factor` times a line of a panel.
  void add(T factor, const T* line) {
    AMORPHA_UNROLL
    for (int v = 0; v < vectors; ++v) sums_[v] += factor * reinterpret_cast<const Lanes*>(line)[v];
  }

  /// Writes the combination of these products to `out`, from its number `first`.
  void finish(const Combination<T>& combination, const T* x, Index first, T* out) {
    AMORPHA_UNROLL
    for (int v = 0; v < vectors; ++v) sums_[v] *= static_cast<T>(combination.of_product);
    if (combination.of_x != 0.0) add(static_cast<T>(combination.of_x), x + first);
    if (combination.c != nullptr) add(static_cast<T>(combination.of_c), combination.c + first);
    AMORPHA_UNROLL
    for (int v = 0; v < vectors; ++v) reinterpret_cast<Lanes*>(out + first)[v] = sums_[v];
  }

 private:
  static constexpr int lanes = std::min<int>(Width, 32 / sizeof(T));
  static constexpr int vectors = Width / lanes;
  using Lanes [[gnu::vector_size(lanes * sizeof(T)), gnu::aligned(sizeof(T)), gnu::may_alias]] = T;

  Lanes sums_[vectors] = {};  // NOLINT(modernize-avoid-c-arrays): std::array drops the attributes.
};

/// Calls `run` with a wide panel's width as a constant.
template <class Run>
void with_width(int width, const Run& run) {
  if (width == 4) return run(std::integral_constant<int, 4>{});
  if (width == 8) return run(std::integral_constant<int, 8>{});
  run(std::integral_constant<int, 16>{});
}

}  // namespace amorpha::amg
