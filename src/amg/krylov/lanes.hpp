#pragma once

// A pass over panels takes their numbers in order, in a multiple of 16 lanes. Each lane then stays
// in one column whatever the width, so one kernel serves all widths:
//
//   for_each_lane(backend, layout, rows, factors, body)
//   reduce_lanes<K, Combine>(backend, layout, scratch, rows, factors, body)
//
// `body(k, row_factor, lane)` gets a number's place, its row's factor and its column's factors. It
// may write only at k. In a reduction it returns K terms, which are combined by column in an order
// fixed by the layout. cpu_lanes.hpp and cuda_lanes.cuh define the two.

#include <bit>
#include <cstdint>

#include "amg/panel.hpp"
#include "core/algorithms.hpp"

namespace amorpha::amg::krylov {

using Numbers = PerColumn<double>;

template <std::size_t M>
using Factors = std::array<Numbers, M>;

template <std::size_t M>
using Lane = std::array<double, M>;

struct Layout {
  Index rows = 0;
  int bits = 0;  ///< The binary logarithm of the width.

  [[nodiscard]] static Layout of(Index rows, int width) {
    return {rows, std::countr_zero(static_cast<unsigned>(width))};
  }
  [[nodiscard]] AMORPHA_HD int width() const { return 1 << bits; }
  [[nodiscard]] AMORPHA_HD Index size() const { return rows << bits; }

  /// Number k of i·x, where two rows hold the parts of one complex number.
  [[nodiscard]] AMORPHA_HD double turned(const double* x, Index k) const {
    return (k & width()) == 0 ? -x[k + width()] : x[k - width()];
  }
};

/// A number that the pass does not write, which a GPU may then load ahead of earlier stores.
AMORPHA_HD inline double read_only(const double* number) {
#ifdef __CUDA_ARCH__
  return __ldg(number);
#else
  return *number;
#endif
}

/// A number for each row, or its reciprocal; by default 1.
struct RowFactor {
  const double* numbers = nullptr;
  bool is_inverted = false;

  AMORPHA_HD double operator()(Index row) const {
    if (numbers == nullptr) return 1.0;
    const double number = read_only(numbers + row);
    return is_inverted ? 1.0 / number : number;
  }
};

/// x, or 0 if `gate` is. It has no branch, so that loops with it are vectorized.
AMORPHA_HD inline double gated(double gate, double x) {
#ifdef __CUDA_ARCH__
  return gate != 0.0 ? x : 0.0;
#else
  return std::bit_cast<double>(std::bit_cast<std::int64_t>(x) & -std::int64_t{gate != 0.0});
#endif
}

/// a x, which is 0 for a = 0 even if x is NaN. A factor of 0 so leaves a column out of a pass.
AMORPHA_HD inline double times(double a, double x) { return a * gated(a, x); }

}  // namespace amorpha::amg::krylov
