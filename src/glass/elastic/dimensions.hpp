#pragma once

// What differs between two and three dimensions.

#include "core/backend.hpp"
#include "core/small_matrix.hpp"

namespace amorpha::glass {

/// The independent components of a strain.
AMORPHA_HD constexpr std::size_t strain_count(std::size_t dimension) {
  return dimension * (dimension + 1) / 2;
}

/// The two axes of a component in Voigt order.
AMORPHA_HD constexpr std::array<std::size_t, 2> voigt_axes(std::size_t dimension, std::size_t k) {
  if (k < dimension) return {k, k};
  if (k + 1 == strain_count(dimension)) return {0, 1};
  return {k == 3 ? 1U : 0U, 2};
}

/// R Rᵀ in Voigt order.
template <std::size_t D>
AMORPHA_HD Vector<strain_count(D)> voigt_square(const Vector<D>& r) {
  Vector<strain_count(D)> q{};
  for (std::size_t k = 0; k < q.size(); ++k) q[k] = r[voigt_axes(D, k)[0]] * r[voigt_axes(D, k)[1]];
  return q;
}

/// Three numbers that are linear in an elastic tensor.
struct MeanModuli {
  double bulk, shear, shear_xy;
};

/// From the tensor's `entry(row, column)` in Voigt order. An isotropic one has Cₐₐᵦᵦ = d² K and
/// Cₐᵦₐᵦ = d K + (d − 1)(d + 2) G, summed over a and b.
template <class Entry>
AMORPHA_HD MeanModuli average_orientations(std::size_t dimension, const Entry& entry) {
  const std::size_t strains = strain_count(dimension);
  double normal = 0.0;
  double diagonal = 0.0;
  for (std::size_t a = 0; a < strains; ++a) {
    diagonal += (a < dimension ? 1.0 : 2.0) * entry(a, a);
    for (std::size_t b = 0; a < dimension && b < dimension; ++b) normal += entry(a, b);
  }
  const auto d = static_cast<double>(dimension);
  return {normal / (d * d), (diagonal - normal / d) / ((d - 1.0) * (d + 2.0)),
          entry(strains - 1, strains - 1)};
}

/// Calls `run(Kernels<Backend, D>{}, backend)`.
template <template <class, std::size_t> class Kernels, class Backend, class Run>
decltype(auto) in_dimension(Backend backend, int dimension, Run run) {
  if (dimension == 2) return run(Kernels<Backend, 2>{}, backend);
  return run(Kernels<Backend, 3>{}, backend);
}

/// The same with the executor's backend.
template <template <class, std::size_t> class Kernels, class Run>
decltype(auto) with_kernels(const Executor& exec, int dimension, Run run) {
  return dispatch(exec, [&](auto backend) -> decltype(auto) {
    return in_dimension<Kernels>(backend, dimension, run);
  });
}

}  // namespace amorpha::glass
