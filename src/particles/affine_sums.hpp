#pragma once

#include "core/small_matrix.hpp"

namespace amorpha::particles {

/// Sums over particles for the least-squares fit u ≈ drift + h G, with h the position along the
/// open directions.
template <std::size_t D>
struct AffineSums {
  double count = 0.0;
  Vector<D> h{};
  Vector<D> u{};
  Matrix<D> hh{};
  Matrix<D> hu{};

  /// The sums of one particle.
  [[nodiscard]] AMORPHA_HD static AffineSums of(const Vector<D>& height, const Vector<D>& motion) {
    AffineSums one{1.0, height, motion};
    for (std::size_t a = 0; a < D; ++a) {
      one.hh[a] = height[a] * height;
      one.hu[a] = height[a] * motion;
    }
    return one;
  }

  AMORPHA_HD void merge(const AffineSums& other) {
    count += other.count;
    h = h + other.h;
    u = u + other.u;
    for (std::size_t a = 0; a < D; ++a) {
      hh[a] = hh[a] + other.hh[a];
      hu[a] = hu[a] + other.hu[a];
    }
  }

  [[nodiscard]] AMORPHA_HD AffineSums merged(AffineSums other) const {
    other.merge(*this);
    return other;
  }
};

}  // namespace amorpha::particles
