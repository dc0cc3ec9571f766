#pragma once

#include <amorpha/glass/elasticity.hpp>

#include "glass/elastic/pair_model_impl.hpp"
#include "particles/neighborhood.hpp"

namespace amorpha::glass {

template <class Backend, std::size_t D>
struct LocalKernels {
  /// From EnergyModel::local_moduli. `density` is n/V.
  static LocalModuli by_row(Backend backend, const Bonds& bonds, const Array<double, 2>& parts,
                            double density);
  /// Replaces the three moduli by their weighted means within the radius, which is the list's.
  static void coarse_grain(Backend backend, const particles::CellList& list, LocalModuli& moduli);
};

template <class Backend, std::size_t D>
LocalModuli LocalKernels<Backend, D>::by_row(Backend backend, const Bonds& bonds,
                                             const Array<double, 2>& parts, double density) {
  LocalModuli result;
  const std::array arrays{&result.bulk_modulus, &result.shear_modulus, &result.shear_modulus_xy,
                          &result.nonaffine_shear_modulus, &result.nonaffine_shear_modulus_xy};
  std::array<double*, Local::count> columns{};
  for (std::size_t k = 0; k < columns.size(); ++k) {
    *arrays[k] = Array<double, 1>(backend.exec, {bonds.slots()});
    columns[k] = arrays[k]->data();
  }
  const auto* terms = reinterpret_cast<const LocalRow*>(parts.data());
  const std::int32_t* rows = bonds.rows.data();
  for_each(backend, bonds.slots(), [=] AMORPHA_HD(Index slot) {
    for (std::size_t k = 0; k < Local::count; ++k)
      columns[k][rows[slot]] = density * terms[slot][k] + 0.0;  // Never −0.
  });
  return result;
}

template <class Backend, std::size_t D>
void LocalKernels<Backend, D>::coarse_grain(Backend backend, const particles::CellList& list,
                                            LocalModuli& moduli) {
  const std::array arrays{&moduli.bulk_modulus, &moduli.shear_modulus, &moduli.shear_modulus_xy};
  std::array<Array<double, 1>, 3> raw;
  std::array<const double*, 3> from{};
  std::array<double*, 3> to{};
  for (std::size_t k = 0; k < raw.size(); ++k) {
    raw[k] = std::exchange(*arrays[k], Array<double, 1>(backend.exec, {list.size}));
    from[k] = raw[k].data();
    to[k] = arrays[k]->data();
  }
  const double per_square = 1.0 / (moduli.radius * moduli.radius);
  const auto average = [=] AMORPHA_HD(const particles::Neighborhood<Backend, D>& around) {
    Vector<3> sums{};
    double total = 0.0;
    const auto add = [&](std::int32_t row, const Vector<D>& bond) {
      const double root = 1.0 - dot(bond, bond) * per_square;
      total += root * root;
      for (std::size_t k = 0; k < 3; ++k) sums[k] += root * root * from[k][row];
    };
    add(around.row(), {});
    around.for_each(add);
    for (std::size_t k = 0; k < 3; ++k) to[k][around.row()] = sums[k] / total;
  };
  particles::for_each_neighborhood<D>(backend, list, average);
}

}  // namespace amorpha::glass
