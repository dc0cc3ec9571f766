#pragma once

// The part of a pair's displacements that is linear in the origin's coordinates along open axes.

#include <algorithm>

#include "particles/affine_sums.hpp"
#include "particles/dynamics/traced_frame.hpp"

namespace amorpha::particles::summing {

/// The G that fits best. It has no part along an axis without extent.
template <std::size_t D>
[[nodiscard]] Matrix<D> flow_gradient(const AffineSums<D>& sums) {
  Matrix<D> left = sums.hh;
  Matrix<D> right = sums.hu;
  for (std::size_t a = 0; a < D; ++a) {
    left[a] = left[a] - (sums.h[a] / std::max(sums.count, 1.0)) * sums.h;
    right[a] = right[a] - (sums.h[a] / std::max(sums.count, 1.0)) * sums.u;
  }
  for (std::size_t a = 0; a < D; ++a) {
    const double scale = left[a][a] > 1e-12 * trace(sums.hh) ? 1.0 / left[a][a] : 0.0;
    left[a] = scale * left[a];
    right[a] = scale * right[a];
    for (std::size_t b = 0; b < D; ++b) {
      if (b == a) continue;
      right[b] = right[b] - left[b][a] * right[a];
      left[b] = left[b] - left[b][a] * left[a];
    }
  }
  return right;
}

/// One pair's fit.
template <std::size_t D>
struct OpenFlow {
  Index size;
  const double* from;  ///< Planes, like the next.
  double* changes;
  Vector<D> centroid;
  Matrix<D> normals;  ///< As columns.
  Matrix<D> gradient{};

  [[nodiscard]] AMORPHA_HD Vector<D> heights(Index place) const {
    return times(planar_at<D>(from, size, place) - centroid, normals);
  }

  [[nodiscard]] AMORPHA_HD AffineSums<D> moments(Index place) const {
    const Vector<D> c = planar_at<D>(changes, size, place);
    return std::isnan(c[0]) ? AffineSums<D>{} : AffineSums<D>::of(heights(place), c);
  }

  AMORPHA_HD void take_off(Index place) const {
    store_planar(changes, size, place,
                 planar_at<D>(changes, size, place) - times(heights(place), gradient));
  }
};

}  // namespace amorpha::particles::summing
