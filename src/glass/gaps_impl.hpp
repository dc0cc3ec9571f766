#pragma once

#include "core/algorithms.hpp"
#include "core/atomic.hpp"
#include "glass/mesh.hpp"

namespace amorpha::glass {

/// A cell cut into equal layers along each periodic axis. Those of all axes are numbered in a row.
struct Layers {
  int dimension;
  Matrix<3> vectors, normals;
  std::array<Index, 4> starts;  ///< Of each axis, and then the end. An open axis has no layers.

  [[nodiscard]] AMORPHA_HD Index count(int axis) const { return starts[axis + 1] - starts[axis]; }

  /// For a coordinate in units of the cell's vector.
  [[nodiscard]] AMORPHA_HD Index layer_at(double place, int axis) const {
    const auto layer =
        static_cast<Index>((place - std::floor(place)) * static_cast<double>(count(axis)));
    return starts[axis] + (layer < count(axis) ? layer : count(axis) - 1);
  }
};

template <class Backend>
struct GapKernels {
  /// 1 for each layer that holds a selected particle, else 0.
  static std::vector<std::int32_t> occupy(Backend backend, particles::Positions positions,
                                          View<const bool, 1> selected, Layers layers);
  /// Wraps the particles into the cell, and moves them back by their layers' `shifts`, which are in
  /// units of the cell's vectors.
  static Array<double, 2> move(Backend backend, particles::Positions positions, Layers layers,
                               const std::vector<double>& shifts);
};

template <class Backend>
std::vector<std::int32_t> GapKernels<Backend>::occupy(Backend backend,
                                                      particles::Positions positions,
                                                      View<const bool, 1> selected, Layers layers) {
  Array<std::int32_t, 1> flags(backend.exec, {layers.starts[3]});
  fill(backend, flags, 0);
  std::int32_t* flag = flags.data();
  for_each(backend, positions.size(), [=] AMORPHA_HD(Index row) {
    if (!selected.empty() && !selected(row)) return;
    const Vector<3> x = position_in_space(positions, row, layers.dimension);
    for (int a = 0; a < 3; ++a) {
      if (layers.count(a) == 0) continue;
      std::int32_t* own = flag + layers.layer_at(dot(x, layers.normals[a]), a);
      if (atomic_load(own) == 0) atomic_store(own, 1);
    }
  });
  return downloaded(backend.exec, flag, flags.size());
}

template <class Backend>
Array<double, 2> GapKernels<Backend>::move(Backend backend, particles::Positions positions,
                                           Layers layers, const std::vector<double>& shifts) {
  const Array<double, 1> placed = uploaded(backend.exec, shifts);
  const double* shift = placed.data();
  Array<double, 2> result(backend.exec, {positions.size(), layers.dimension});
  const View<double, 2> moved = result.view();
  for_each(backend, positions.size(), [=] AMORPHA_HD(Index row) {
    const Vector<3> x = position_in_space(positions, row, layers.dimension);
    Vector<3> y = x;
    for (int a = 0; a < 3; ++a) {
      if (layers.count(a) == 0) continue;
      const double place = dot(x, layers.normals[a]);
      y = y - (std::floor(place) + shift[layers.layer_at(place, a)]) * layers.vectors[a];
    }
    for (int a = 0; a < layers.dimension; ++a) moved(row, a) = y[a];
  });
  return result;
}

}  // namespace amorpha::glass
