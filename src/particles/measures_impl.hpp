#pragma once

#include <amorpha/particles/measures.hpp>

#include "core/backend.hpp"
#include "core/small_factorizations.hpp"
#include "particles/lattice.hpp"

namespace amorpha::particles {

/// Where the measures go; those whose view is empty are not computed.
struct MeasureOutputs {
  View<double, 3> green = {};
  View<double, 1> shear = {};
  View<double, 1> volumetric = {};
};

template <class Backend>
struct MeasureKernels {
  static void strain(Backend backend, View<const double, 3> gradient, MeasureOutputs outputs);
  static void polar(Backend backend, View<const double, 3> gradient, PolarDecomposition& result);
};

namespace measuring {

template <std::size_t D>
AMORPHA_HD Matrix<D> load(View<const double, 3> matrices, Index row) {
  Matrix<D> m{};
  for (std::size_t a = 0; a < D; ++a) {
    for (std::size_t b = 0; b < D; ++b) m[a][b] = matrices(row, a, b);
  }
  return m;
}

template <std::size_t D>
AMORPHA_HD void store(View<double, 3> matrices, Index row, const Matrix<D>& m) {
  for (std::size_t a = 0; a < D; ++a) {
    for (std::size_t b = 0; b < D; ++b) matrices(row, a, b) = m[a][b];
  }
}

template <std::size_t D, class Backend>
void strain(Backend backend, View<const double, 3> gradient, MeasureOutputs outputs) {
  for_each(backend, gradient.extent(0), [=] AMORPHA_HD(Index row) {
    const Matrix<D> f = load<D>(gradient, row);
    Matrix<D> e = times(transposed(f), f);
    for (std::size_t a = 0; a < D; ++a) {
      e[a][a] -= 1.0;
      e[a] = 0.5 * e[a];
    }
    if (outputs.green.data() != nullptr) store(outputs.green, row, e);
    const double mean = trace(e) / D;
    if (outputs.volumetric.data() != nullptr) outputs.volumetric(row) = mean;
    for (std::size_t a = 0; a < D; ++a) e[a][a] -= mean;
    if (outputs.shear.data() != nullptr) outputs.shear(row) = std::sqrt(0.5 * contract(e, e));
  });
}

/// Orthonormal images of the rows of `pairs.right` under F. A direction that F annihilates gets
/// whichever of those rows is furthest from the images so far, so that F = 0 gives R = I.
template <std::size_t D>
AMORPHA_HD Matrix<D> unit_images(const SingularPairs<D>& pairs) {
  const double noise = 1e-14 * std::sqrt(contract(pairs.left, pairs.left));
  Matrix<D> images{};
  const auto remainder = [&](Vector<D> v) {
    for (const Vector<D>& image : images) v = v - dot(v, image) * image;
    return v;
  };
  for (std::size_t k = 0; k < D; ++k) {
    if (!(norm(pairs.left[k]) > noise)) continue;
    const Vector<D> image = remainder(pairs.left[k]);
    images[k] = (1.0 / norm(image)) * image;
  }
  for (std::size_t k = 0; k < D; ++k) {
    if (norm(pairs.left[k]) > noise) continue;
    Vector<D> best = remainder(pairs.right[k]);
    for (const Vector<D>& candidate : pairs.right) {
      if (norm(remainder(candidate)) > 2.0 * norm(best)) best = remainder(candidate);
    }
    images[k] = (1.0 / norm(best)) * best;
  }
  return images;
}

/// With F = Σ σₖ lₖ rₖᵀ: R = Σ lₖ rₖᵀ and U = Σ σₖ rₖ rₖᵀ.
template <std::size_t D, class Backend>
void polar(Backend backend, View<const double, 3> gradient, View<double, 3> rotation,
           View<double, 3> stretch) {
  for_each(backend, gradient.extent(0), [=] AMORPHA_HD(Index row) {
    const SingularPairs<D> pairs = singular_pairs(load<D>(gradient, row));
    Matrix<D> images = unit_images(pairs);
    Vector<D> singular{};
    std::size_t weakest = 0;
    for (std::size_t k = 0; k < D; ++k) {
      singular[k] = norm(pairs.left[k]);
      if (singular[k] < singular[weakest]) weakest = k;
    }
    // The rₖ came from rotations, so this is det R. A reflection moves into the weakest stretch.
    if (invert(images).determinant < 0.0) {
      images[weakest] = -1.0 * images[weakest];
      singular[weakest] = -singular[weakest];
    }
    Matrix<D> u{};
    for (std::size_t k = 0; k < D; ++k) {
      const Vector<D>& r = pairs.right[k];
      for (std::size_t a = 0; a < D; ++a) u[a] = u[a] + singular[k] * (r[a] * r);
    }
    store(rotation, row, times(transposed(images), pairs.right));
    store(stretch, row, u);
  });
}

}  // namespace measuring

template <class Backend>
void MeasureKernels<Backend>::strain(Backend backend, View<const double, 3> gradient,
                                     MeasureOutputs outputs) {
  with_dimension(gradient.extent(1), [&](auto dimension) {
    measuring::strain<decltype(dimension)::value>(backend, gradient, outputs);
  });
}

template <class Backend>
void MeasureKernels<Backend>::polar(Backend backend, View<const double, 3> gradient,
                                    PolarDecomposition& result) {
  with_dimension(gradient.extent(1), [&](auto dimension) {
    measuring::polar<decltype(dimension)::value>(backend, gradient, result.rotation.view(),
                                                 result.stretch.view());
  });
}

}  // namespace amorpha::particles
