#pragma once

// Whether the particles follow a cell that did not come with them.
//
// If the true box deforms and the assumed one does not, the bulk has a strain that the cell lacks,
// and the bonds across the cell's faces are torn by the difference.

#include "core/small_factorizations.hpp"
#include "particles/pair_sample.hpp"
#include "particles/rounding.hpp"
#include "particles/strain_problem.hpp"

namespace amorpha::particles::fitting {

/// The map Fᵀ of the typical valid particle, which torn bonds do not move. Nothing if it
/// carries the periodic vectors as `cell_map` does, within its noise.
template <std::size_t D, class Backend>
std::optional<Matrix<D>> bulk_map_unless(Backend backend, const LocalStrain& strain,
                                         const Cell& reference, const Matrix<D>& cell_map) {
  const View<const double, 3> gradient = strain.gradient.view();
  const bool* valid = strain.valid.data();
  const auto map_of = [=] AMORPHA_HD(Index row) -> Matrix<D> {
    Matrix<D> map{};
    for (std::size_t a = 0; a < D && valid[row]; ++a) {
      for (std::size_t b = 0; b < D; ++b) map[a][b] = gradient(row, b, a);
    }
    return map;
  };
  const Index n = strain.valid.size();
  std::vector<Matrix<D>> maps = sampled<Matrix<D>>(backend, n, sample_size(n, 2048), map_of);
  std::erase(maps, Matrix<D>{});
  if (maps.size() < 8) return std::nullopt;

  Matrix<D> bulk = cell_map;
  bool differs = false;
  std::vector<double> values(maps.size());
  for (std::size_t a = 0; a < D; ++a) {
    for (std::size_t b = 0; b < D; ++b) {
      for (std::size_t k = 0; k < maps.size(); ++k) values[k] = maps[k][a][b];
      const Typical typical = typical_of(values);
      bulk[a][b] = typical.value;
      differs |= reference.periodic[a] &&
                 std::abs(typical.value - cell_map[a][b]) > 1e-6 + 3.0 * typical.error;
    }
  }
  return differs ? std::optional(bulk) : std::nullopt;
}

/// Over the bonds that cross a face: Σ |d − d₀ Fᵀ|² in each of the two cells.
struct FaceMisfit {
  double bonds = 0.0;
  double assumed = 0.0;
  double following = 0.0;
};

/// Whether the bonds across the faces fit far better in a cell that follows the bulk. The binned
/// frame is the reference. A shear band along a face fits worse there, as it is not one bond thick.
template <std::size_t D, class Backend>
bool faces_are_torn(Backend backend, const MatchedFrames& frames, const Cell& current,
                    const Matrix<D>& bulk_map) {
  Cell carried = current;
  for (std::size_t a = 0; a < D; ++a) {
    if (!current.periodic[a]) continue;
    std::ranges::copy(times(head<D>(frames.list.cell.vectors[a]), bulk_map),
                      carried.vectors[a].begin());
  }
  const double volumes = invert(carried.vectors).determinant / invert(current.vectors).determinant;
  if (!(volumes > 0.1)) return false;  // The particles have mixed, and show no cell.
  const Rounding<D> assumed(current);
  const Rounding<D> following(carried);
  const Searcher<Backend, D> searcher(frames.list);
  const Positions other = frames.other_positions;
  const std::int32_t* rows = frames.other_rows;
  const auto misfit_of = [=] AMORPHA_HD(Index slot) -> FaceMisfit {
    FaceMisfit misfit;
    if (rows[slot] < 0) return misfit;
    const Vector<D> own = position_of<D>(other, rows[slot]);
    searcher.for_each_neighbor(static_cast<int>(slot), [&](int j, const Vector<D>& bond) {
      if (rows[j] < 0) return;
      const Vector<D> apart = position_of<D>(other, rows[j]) - own - times(bond, bulk_map);
      const Vector<D> images = assumed.images_in(apart);
      if (dot(images, images) == 0.0) return;
      misfit.bonds += 1.0;
      misfit.assumed += dot(assumed.nearest(apart), assumed.nearest(apart));
      misfit.following += dot(following.nearest(apart), following.nearest(apart));
    });
    return misfit;
  };
  const Index n = frames.list.size;
  FaceMisfit total;
  for (const FaceMisfit& one : sampled<FaceMisfit>(backend, n, face_sample_size(n), misfit_of)) {
    total = {total.bonds + one.bonds, total.assumed + one.assumed, total.following + one.following};
  }
  return total.bonds >= 16.0 && 2.0 * total.following < total.assumed;
}

}  // namespace amorpha::particles::fitting
