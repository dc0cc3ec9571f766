#pragma once

// Local strain for one particle of a cell list.
//
// One frame is binned, normally the reference. Each particle gets its non-affine displacement u
// in the other frame, once, and the remainder of a bond is then w = uⱼ − uᵢ up to a lattice
// vector. While Σ|w|² is well below the square of half the cell's width, no bond needs that
// correction, so the common case pays nothing for periodicity in the other frame.

#include <amorpha/particles/strain.hpp>

#include "particles/affine_fit.hpp"
#include "particles/cell_list.hpp"
#include "particles/kept_bonds.hpp"
#include "particles/rounding.hpp"
#include "particles/sheet.hpp"

namespace amorpha::particles {

/// What the fit of one slot has shown, as a sum of the bits below.
using Findings = std::uint8_t;
inline constexpr Findings needs_care = 1;
inline constexpr Findings has_long_change = 2;  ///< A bond changed by nearly half the cell.
inline constexpr Findings has_flat_bonds = 4;

template <class Backend, std::size_t D>
struct StrainKernel {
  Searcher<Backend, D> searcher;
  BondLists kept;
  SlotVectors<Backend, D> displacements;  ///< u; NaN for a particle that the other frame lacks.
  Rounding<D> rounding;                   ///< In the other frame; none if u is recorded.
  CellStrain<D> cell;                     ///< From the reference to the current frame.
  Matrix<D> inverse_map;                  ///< A⁻¹
  bool current_is_binned;
  bool divides_by_count;
  int min_neighbors;

  const std::int32_t* result_rows;  ///< By slot.
  double* d2min;
  double* gradient;
  std::int32_t* neighbors;
  bool* valid;
  bool valid_by_default;  ///< What `valid` was filled with. Not storing it again spares a miss.

  [[nodiscard]] AMORPHA_HD bool is_matched(int slot) const {
    return !std::isnan(displacements.at(slot, 0));
  }

  [[nodiscard]] AMORPHA_HD bool may_be_plain(int slot) const {
    return is_matched(slot) && !searcher.has_far_bonds(slot) && !searcher.is_open(slot);
  }

  /// The moments of a binned reference, if no bond wraps and no neighbour is missing.
  [[nodiscard]] AMORPHA_HD Moments<D> plain_moments(int slot) const {
    const Vector<D> own = displacements[slot];
    Moments<D> moments;
    searcher.for_each_near(slot, [&](int j, const Vector<D>& bond, const Image<D>&) {
      moments.add(bond, displacements[j] - own);
    });
    return moments;
  }

  /// Fits those of a slot that may be plain. The fit is not valid if it needs fit_with_care.
  [[nodiscard]] AMORPHA_HD AffineFit<D> fit_plain(const Moments<D>& moments) const {
    AffineFit<D> fit = fit_in_one_pass(moments, cell);
    fit.valid &= fit.is_solid;
    fit.valid &= has_enough(moments.count, D);
    fit.valid &= moments.sum_of_squares() < rounding.safe_square;
    return fit;
  }

  /// Handles every case, and gives the same bits as fit_plain where that succeeds.
  [[nodiscard]] AMORPHA_HD Findings fit_with_care(int slot, const Sheet<D>& sheet) const {
    if (!is_matched(slot)) return 0;
    Moments<D> moments;
    Findings findings = 0;
    bool is_flat = false;
    const auto for_each_term = [&](auto visit) {
      for_each_bond(slot, [&](Vector<D> bond, Vector<D> w, bool is_long) {
        if (is_long) findings |= has_long_change;
        if (is_flat) sheet.project(bond, w);
        visit(bond, w);
      });
    };
    // The first round shows whether the particle lies in the sheet, and a second projects on it.
    for (bool is_summed = false; !is_summed;) {
      moments = {};
      for_each_term([&](const Vector<D>& bond, const Vector<D>& w) { moments.add(bond, w); });
      is_summed = is_flat || !sheet.holds(moments);
      is_flat |= !is_summed;
    }
    if (is_flat) sheet.give_full_rank(moments);
    const CellStrain<D>& carried = is_flat ? sheet.cell : cell;

    AffineFit<D> fit = fit_in_one_pass(moments, carried);
    if (!fit.is_solid && moments.count > 1) findings |= has_flat_bonds;
    if (!fit.valid) {
      const AffineFit<D> stable = fit_by_eigenvectors(moments, carried);
      if (!fit.is_accurate) fit = stable;
      fit.valid = stable.valid;
    }
    if (!fit.is_accurate) {
      for_each_term([&](const Vector<D>& bond, const Vector<D>& w) {
        for (std::size_t a = 0; a < D; ++a) {
          const double miss = w[a] - dot(fit.gradient[a] - carried.gradient[a], bond);
          fit.d2min = std::fma(miss, miss, fit.d2min);
        }
      });
    }
    fit.valid &= has_enough(moments.count, is_flat ? D - 1 : D) && !searcher.is_open(slot);
    store(slot, fit, moments.count);
    return findings;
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
  /// Calls `visit(d₀, w, is_long)` for each bond that both frames have. A long w is near half the
  /// cell.
  template <class Visit>
  AMORPHA_HD void for_each_bond(int slot, Visit visit) const {
    const Vector<D> own = displacements[slot];
    searcher.for_each_neighbor(slot, [&](int j, Vector<D> bond) {
      if (!is_matched(j)) return;
      Vector<D> w = rounding.nearest(displacements[j] - own);
      const bool is_long = rounding.is_near_half(w);
      if (current_is_binned) {
        bond = times(bond, inverse_map) + w;
        w = forward(w);
      }
      visit(bond, w, is_long);
    });
  }

  /// A fit to as many bonds as dimensions is exact whatever happened.
  [[nodiscard]] AMORPHA_HD bool has_enough(int count, std::size_t dimensions) const {
    return count >= Greatest{}(static_cast<int>(dimensions) + 1, min_neighbors);
  }
};

/// Fits and stores the particles that plain moments suffice for, and flags the others.
template <class Backend, std::size_t D>
void fit_plain_particles(Backend backend, const StrainKernel<Backend, D>& kernel, Index n,
                         Findings* findings) {
  const auto fit_one = [=] AMORPHA_HD(Index index) {
    const auto slot = static_cast<int>(index);
    const Moments<D> moments = kernel.plain_moments(slot);
    const AffineFit<D> fit = kernel.fit_plain(moments);
    const bool is_done = fit.valid && kernel.may_be_plain(slot);
    if (is_done) kernel.store(slot, fit, moments.count);
    findings[slot] = is_done ? 0 : needs_care;
  };
  for_each(backend, n, fit_one, search_chunk);
}

/// The same with SIMD, in strain_simd.cpp.
void fit_plain_particles(Cpu backend, const StrainKernel<Cpu, 2>& kernel, Index n,
                         Findings* findings);
void fit_plain_particles(Cpu backend, const StrainKernel<Cpu, 3>& kernel, Index n,
                         Findings* findings);

/// The same with lists in shared memory, in strain_warps.cu.
void fit_plain_particles(Cuda backend, const StrainKernel<Cuda, 2>& kernel, Index n,
                         Findings* findings);
void fit_plain_particles(Cuda backend, const StrainKernel<Cuda, 3>& kernel, Index n,
                         Findings* findings);

}  // namespace amorpha::particles
