#pragma once

// Local strain for one particle of a cell list.
//
// One frame is binned, normally the reference. Each particle gets its non-affine displacement u
// in the other frame, once, and the remainder of a bond is then w = uⱼ − uᵢ up to a lattice
// vector. While Σ|w|² is below the square of half the cell's width, no bond needs that
// correction, so the common case pays nothing for periodicity in the other frame.

#include <amorpha/particles/strain.hpp>

#include "particles/affine_fit.hpp"
#include "particles/cell_list.hpp"

namespace amorpha::particles {

/// Finds nearest periodic images by rounding fractional coordinates.
template <std::size_t D>
struct Rounding {
  Matrix<D> vectors{};
  Matrix<D> normals{};  ///< Zero for open axes.
  /// Vectors whose square is below this are their own nearest image.
  double safe_square = std::numeric_limits<double>::max();

  /// Rounds in the cell as stored, unless that leans so far that rounding would go astray.
  explicit Rounding(const Cell& stored) {
    const CellMatrix upright = reduced_vectors(stored, 1.0);
    const CellMatrix all_normals = reciprocal(upright);
    vectors = head<D>(upright);
    for (std::size_t a = 0; a < D; ++a) {
      if (!stored.periodic[a]) continue;
      normals[a] = head<D>(all_normals[a]);
      safe_square = std::min(safe_square, 0.24 / dot(normals[a], normals[a]));
    }
  }

  [[nodiscard]] AMORPHA_HD Vector<D> images_in(const Vector<D>& v) const {
    Vector<D> images{};
    for (std::size_t a = 0; a < D; ++a) images[a] = std::rint(dot(v, normals[a]));
    return images;
  }

  [[nodiscard]] AMORPHA_HD Vector<D> nearest(const Vector<D>& v) const {
    return dot(v, v) < safe_square ? v : v - times(images_in(v), vectors);
  }
};

template <class Backend, std::size_t D>
struct StrainKernel {
  Searcher<Backend, D> searcher;
  SlotVectors<Backend, D> displacements;  ///< u; NaN for a particle that the other frame lacks.
  Rounding<D> rounding;                   ///< In the other frame.
  CellStrain<D> cell;                     ///< From the reference to the current frame.
  Matrix<D> inverse_map;                  ///< A⁻¹
  bool current_is_binned;
  bool divides_by_count;

  const std::int32_t* result_rows;  ///< By slot.
  double* d2min;
  double* gradient;
  std::int32_t* neighbors;
  bool* valid;
  bool valid_by_default;  ///< What `valid` was filled with. Not storing it again spares a miss.

  [[nodiscard]] AMORPHA_HD bool is_matched(int slot) const {
    return !std::isnan(displacements.at(slot, 0));
  }

  /// The moments of a binned reference, if no bond wraps and no neighbour is missing.
  [[nodiscard]] AMORPHA_HD Moments<D> plain_moments(int slot) const {
    const Vector<D> own = displacements[slot];
    Moments<D> moments;
    searcher.for_each_neighbor(
        slot, [&](int j, const Vector<D>& bond) { moments.add(bond, displacements[j] - own); });
    return moments;
  }

  /// Fits plain moments. The fit is not valid if the particle needs fit_with_care.
  [[nodiscard]] AMORPHA_HD AffineFit<D> fit_plain(int slot, const Moments<D>& moments) const {
    AffineFit<D> fit = fit_in_one_pass(moments, cell);
    fit.valid = fit.valid && moments.sum_of_squares() < rounding.safe_square && is_matched(slot);
    return fit;
  }

  /// Handles every case, and gives the same bits as fit_plain where that succeeds.
  AMORPHA_HD void fit_with_care(int slot) const {
    if (!is_matched(slot)) return;
    Moments<D> moments;
    for_each_bond(slot, [&](const Vector<D>& bond, const Vector<D>& w) { moments.add(bond, w); });
    AffineFit<D> fit = fit_in_one_pass(moments, cell);
    if (!fit.valid) {
      fit = fit_by_eigenvectors(moments, cell);
      for_each_bond(slot, [&](const Vector<D>& bond, const Vector<D>& w) {
        for (std::size_t a = 0; a < D; ++a) {
          const double miss = w[a] - dot(fit.gradient[a] - cell.gradient[a], bond);
          fit.d2min = std::fma(miss, miss, fit.d2min);
        }
      });
    }
    store(slot, fit, moments.count);
  }

  /// Stores all but the gradient.
  AMORPHA_HD void store_scalars(int slot, const AffineFit<D>& fit, int count) const {
    const std::int32_t row = result_rows[slot];
    d2min[row] = divides_by_count && count > 0 ? fit.d2min / count : fit.d2min;
    neighbors[row] = count;
    if (fit.valid != valid_by_default) valid[row] = fit.valid;
  }

  AMORPHA_HD void store(int slot, const AffineFit<D>& fit, int count) const {
    const auto row = static_cast<std::size_t>(result_rows[slot]);
    for (std::size_t a = 0; a < D; ++a) {
      for (std::size_t b = 0; b < D; ++b) gradient[(row * D + a) * D + b] = fit.gradient[a][b];
    }
    store_scalars(slot, fit, count);
  }

  /// Turns a displacement from the current frame back to the reference into the forward one.
  [[nodiscard]] AMORPHA_HD Vector<D> forward(const Vector<D>& backward) const {
    Vector<D> result{};
    for (std::size_t a = 0; a < D; ++a) result[a] = -dot(cell.gradient[a], backward);
    return result;
  }

 private:
  /// Calls `visit(d₀, w)` for each bond that both frames have.
  template <class Visit>
  AMORPHA_HD void for_each_bond(int slot, Visit visit) const {
    const Vector<D> own = displacements[slot];
    searcher.for_each_neighbor(slot, [&](int j, Vector<D> bond) {
      if (!is_matched(j)) return;
      Vector<D> w = rounding.nearest(displacements[j] - own);
      if (current_is_binned) {
        bond = times(bond, inverse_map) + w;
        w = forward(w);
      }
      visit(bond, w);
    });
  }
};

/// Fits and stores the particles that plain moments suffice for, and flags the others.
template <class Backend, std::size_t D>
void fit_plain_particles(Backend backend, const StrainKernel<Backend, D>& kernel, Index n,
                         bool* needs_care) {
  const auto fit_one = [=] AMORPHA_HD(Index index) {
    const auto slot = static_cast<int>(index);
    const Moments<D> moments = kernel.plain_moments(slot);
    const AffineFit<D> fit = kernel.fit_plain(slot, moments);
    if (fit.valid) kernel.store(slot, fit, moments.count);
    needs_care[slot] = !fit.valid;
  };
  for_each(backend, n, fit_one, search_chunk);
}

/// The same with SIMD, in strain_simd.cpp.
void fit_plain_particles(Cpu backend, const StrainKernel<Cpu, 2>& kernel, Index n,
                         bool* needs_care);
void fit_plain_particles(Cpu backend, const StrainKernel<Cpu, 3>& kernel, Index n,
                         bool* needs_care);

/// The same with lists in shared memory, in strain_warps.cu.
void fit_plain_particles(Cuda backend, const StrainKernel<Cuda, 2>& kernel, Index n,
                         bool* needs_care);
void fit_plain_particles(Cuda backend, const StrainKernel<Cuda, 3>& kernel, Index n,
                         bool* needs_care);

}  // namespace amorpha::particles
