#pragma once

// The passes over a frame that is a sheet; see sheet.hpp.

#include "particles/neighborhood.hpp"
#include "particles/sheet.hpp"
#include "particles/strain_problem.hpp"

namespace amorpha::particles::fitting {

/// See normal_if_flat.
template <class Backend>
Vector<3> normal_of_bonds(Backend backend, const CellList& list) {
  const Index n = list.size;
  Array<Matrix<3>, 1> each(backend.exec, {n});
  Matrix<3>* ys = each.data();
  const auto sum_bonds = [=] AMORPHA_HD(const Neighborhood<Backend, 3>& around) {
    Moments<3> moments;
    around.for_each([&](std::int32_t, const Vector<3>& bond) { moments.add(bond, {}); });
    ys[around.spatial_index()] = moments.full_y();
  };
  for_each_neighborhood<3>(backend, list, sum_bonds);
  const auto y_of = [=] AMORPHA_HD(Index k) -> Matrix<3> { return ys[k]; };
  const auto add = [] AMORPHA_HD(const Matrix<3>& a, const Matrix<3>& b) -> Matrix<3> {
    return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
  };
  return normal_if_flat(ordered_reduce(backend, n, Matrix<3>{}, y_of, add));
}

/// Goes by the reference's own neighbours: a large shear makes the current frame's look flat there.
template <class Backend>
Vector<3> reference_normal(Backend backend, const StrainProblem& problem) {
  const CellList& list = problem.frames.list;
  if (!problem.current_is_binned()) return normal_of_bonds(backend, list);
  const Frame reference{.positions = problem.frames.other_positions, .cell = problem.other_stored};
  return normal_of_bonds(backend,
                         build_cell_list(backend.exec, reference, {.cutoff = list.reach.longest},
                                         "local_strain: the reference frame"));
}

/// Completes the F of each particle that was fitted in the sheet's plane, which has F n = 0.
template <class Backend>
void add_thickness(Backend backend, Vector<3> normal, View<double, 3> gradient) {
  for_each(backend, gradient.extent(0), [=] AMORPHA_HD(Index row) {
    Matrix<3> f{};
    for (std::size_t k = 0; k < 9; ++k) f[k / 3][k % 3] = gradient(row, k / 3, k % 3);
    const Vector<3> across = times(normal, transposed(f));
    if (dot(across, across) > 1e-18 * contract(f, f)) return;
    f = with_thickness(f, normal);
    for (std::size_t k = 0; k < 9; ++k) gradient(row, k / 3, k % 3) = f[k / 3][k % 3];
  });
}

}  // namespace amorpha::particles::fitting
