#pragma once

// The affine motion that the cells do not give. The box along an open axis says nothing of the
// material, and a cell without an origin does not say how the material is carried as a whole.
//
// With u a particle's displacement less the cell's, and h its reference position in the open
// directions from the particles' centre, u ≈ t + h G is fitted by least squares.

#include "particles/affine_sums.hpp"
#include "particles/pair_sample.hpp"
#include "particles/strain_kernel.hpp"
#include "particles/strain_problem.hpp"

namespace amorpha::particles::fitting {

template <std::size_t D>
struct Motion {
  Vector<D> height{};  ///< h
  Vector<D> u{};       ///< NaN for a particle that a frame lacks.
};

/// Reads each slot's motion from the reference to the current frame, less the fit so far.
template <class Backend, std::size_t D>
struct RemainingMotion {
  StrainKernel<Backend, D> kernel;
  Positions other_positions;
  const std::int32_t* other_rows;
  Rounding<D> rounding{};  ///< In the current frame; none if u is recorded.
  Matrix<D> open{};        ///< Projects on the open directions.
  Vector<D> center{};
  Vector<D> drift{};  ///< t
  Matrix<D> slope{};  ///< G

  AMORPHA_HD Motion<D> operator()(Index slot) const {
    const Vector<D> found = kernel.displacements[slot];
    if (std::isnan(found[0])) return {{}, found};
    const bool swapped = kernel.current_is_binned;
    const Vector<D> x = swapped ? position_of<D>(other_positions, other_rows[slot])
                                : kernel.searcher.positions[slot];
    const Vector<D> height = times(x - center, open);
    const Vector<D> u = swapped ? kernel.forward(found) : found;
    return {height, rounding.nearest(u - drift - times(height, slope))};
  }
};

/// Nearest images would split the particles where the common motion nears half the cell, so that is
/// first found roughly from their phases.
template <class Backend, std::size_t D>
void guess_from_phases(const std::vector<Motion<D>>& sample,
                       const std::vector<Vector<D>>& directions,
                       RemainingMotion<Backend, D>& motion) {
  std::vector<std::vector<double>> heights;
  for (const Vector<D>& direction : directions) {
    std::vector<double>& along = heights.emplace_back();
    for (const Motion<D>& one : sample) along.push_back(dot(one.height, direction));
  }
  for (std::size_t b = 0; b < D; ++b) {
    if (motion.rounding.normals[b] == Vector<D>{}) continue;
    std::vector<double> turns;
    turns.reserve(sample.size());
    for (const Motion<D>& one : sample) turns.push_back(dot(one.u, motion.rounding.normals[b]));
    const CommonMotion common = common_motion(turns, heights);
    const Vector<D>& period = motion.rounding.vectors[b];
    motion.drift = motion.drift + common.offset * period;
    for (std::size_t k = 0; k < directions.size(); ++k) {
      for (std::size_t a = 0; a < D; ++a) {
        motion.slope[a] = motion.slope[a] + (common.slopes[k] * directions[k][a]) * period;
      }
    }
  }
}

/// Adds the least-squares fit of what remains, in the directions that `fitted` projects on.
template <class Backend, std::size_t D>
void refine(Backend backend, Matrix<D> fitted, RemainingMotion<Backend, D>& motion) {
  const auto term = [motion, fitted] AMORPHA_HD(Index slot) -> AffineSums<D> {
    const Motion<D> one = motion(slot);
    if (std::isnan(one.u[0])) return {};
    return AffineSums<D>::of(times(one.height, fitted), one.u);
  };
  const Index n = motion.kernel.displacements.slots;
  AffineSums<D> sums = ordered_reduce(backend, n, AffineSums<D>{}, term, Merge{});
  if (sums.count == 0.0) return;
  const Vector<D> mean_height = (1.0 / sums.count) * sums.h;
  for (std::size_t a = 0; a < D; ++a) {
    sums.hh[a] = sums.hh[a] - mean_height[a] * sums.h;
    sums.hu[a] = sums.hu[a] - mean_height[a] * sums.u;
  }
  motion.drift = motion.drift + (1.0 / sums.count) * sums.u;
  // A direction in which the particles have no extent shows no strain.
  const double reach = motion.kernel.searcher.reach.longest;
  const double size = trace(sums.hh) + sums.count * reach * reach;
  for (Vector<D>& row : sums.hh) row = (1.0 / size) * row;
  const SingularPairs<D> pairs = singular_pairs(sums.hh);
  for (std::size_t k = 0; k < D; ++k) {
    if (norm(pairs.left[k]) < 1e-14) continue;
    const Vector<D> slope = (1.0 / (size * norm(pairs.left[k]))) * times(pairs.right[k], sums.hu);
    motion.drift = motion.drift - dot(mean_height, pairs.right[k]) * slope;
    for (std::size_t a = 0; a < D; ++a)
      motion.slope[a] = motion.slope[a] + pairs.right[k][a] * slope;
  }
}

/// Fits t and G, if the cells leave anything open.
template <class Backend, std::size_t D>
RemainingMotion<Backend, D> fit_affine_motion(Backend backend, const StrainProblem& problem,
                                              const StrainKernel<Backend, D>& kernel,
                                              const Sheet<D>& sheet, bool is_recorded) {
  RemainingMotion<Backend, D> motion{kernel, problem.frames.other_positions,
                                     problem.frames.other_rows};
  const Cell& reference =
      kernel.current_is_binned ? problem.other_stored : problem.frames.list.cell;
  const Cell& current = kernel.current_is_binned ? problem.frames.list.cell : problem.other_stored;
  const CellMatrix normals = binning_vectors(reference);
  std::vector<Vector<D>> directions;
  for (std::size_t a = 0; a < D; ++a) {
    if (reference.periodic[a]) continue;
    const Vector<D>& normal = directions.emplace_back(head<D>(normals[a]));
    for (std::size_t b = 0; b < D; ++b) motion.open[b] = motion.open[b] + normal[b] * normal;
  }
  if (directions.empty() && problem.has_origins) return motion;

  // A sheet's jitter is carried unchanged, as in the local fits.
  Matrix<D> fitted = motion.open;
  if (norm(times(sheet.normal, motion.open)) > 0.99) {
    const Vector<D> open_normal = times(sheet.normal, motion.open);
    const Vector<D> unit = (1.0 / norm(open_normal)) * open_normal;
    for (std::size_t a = 0; a < D; ++a) {
      fitted[a] = fitted[a] - unit[a] * unit;
      motion.slope[a] = -unit[a] * sheet.normal_stretch;
    }
    for (Vector<D>& direction : directions) direction = times(direction, fitted);
    std::erase_if(directions, [](const Vector<D>& direction) { return norm(direction) < 0.1; });
  }

  const Index n = problem.frames.list.size;
  std::vector<Motion<D>> sample = sampled<Motion<D>>(backend, n, sample_size(n), motion);
  std::erase_if(sample, [](const Motion<D>& one) { return std::isnan(one.u[0]); });
  for (const Motion<D>& one : sample) {
    motion.center = motion.center + (1.0 / static_cast<double>(sample.size())) * one.height;
  }
  for (Motion<D>& one : sample) one.height = one.height - motion.center;
  motion.drift = times(motion.center, motion.slope);
  const bool is_rounded = !is_recorded && trace(motion.open) < D - 0.5;
  if (is_rounded) {
    motion.rounding = Rounding<D>(current);
    guess_from_phases(sample, directions, motion);
    refine(backend, fitted, motion);  // The next round sees the images that this fit picks.
  }
  refine(backend, fitted, motion);
  return motion;
}

template <class Backend, std::size_t D>
void store_displacements(Backend backend, RemainingMotion<Backend, D> motion, Index n,
                         View<double, 2> result) {
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    if (!motion.kernel.is_matched(static_cast<int>(slot))) return;
    const Vector<D> u = motion(slot).u;
    for (std::size_t a = 0; a < D; ++a) result(motion.kernel.result_rows[slot], a) = u[a];
  });
}

/// F ← left · F
template <class Backend, std::size_t D>
void premultiply(Backend backend, Matrix<D> left, View<double, 3> gradient) {
  for_each(backend, gradient.extent(0), [=] AMORPHA_HD(Index row) {
    for (std::size_t b = 0; b < D; ++b) {
      Vector<D> column{};
      for (std::size_t a = 0; a < D; ++a) column[a] = gradient(row, a, b);
      for (std::size_t a = 0; a < D; ++a) gradient(row, a, b) = dot(left[a], column);
    }
  });
}

/// Finds the affine motion, and takes it out of whatever the options ask.
template <class Backend, std::size_t D>
void separate_affine_motion(Backend backend, const StrainProblem& problem,
                            const StrainKernel<Backend, D>& kernel, const Sheet<D>& sheet,
                            bool is_recorded, LocalStrain& result) {
  const StrainOptions& options = problem.options;
  const RemainingMotion<Backend, D> motion =
      fit_affine_motion(backend, problem, kernel, sheet, is_recorded);
  if (options.displacements) {
    store_displacements(backend, motion, problem.frames.list.size,
                        result.nonaffine_displacement.view());
  }
  Matrix<D> inverse = transposed(kernel.inverse_map);
  if (motion.slope != Matrix<D>{} || sheet.exists()) {
    Matrix<D> map = transposed(kernel.cell.gradient);
    for (std::size_t a = 0; a < D; ++a) map[a] = map[a] + motion.slope[a];
    Matrix<D> affine = transposed(map);
    if constexpr (D == 3) {
      if (sheet.exists())
        affine = with_thickness(Sheet<D>(sheet.normal, map).cell.gradient, sheet.normal);
    }
    result.affine_gradient = with_padding(affine);
    const Inverse<D> inverted = invert(affine);
    require(inverted.determinant != 0.0 || !options.remove_cell_strain,
            "local_strain: the particles have collapsed, so their affine strain cannot be removed");
    inverse = inverted.matrix;
  }
  if (options.remove_cell_strain) premultiply(backend, inverse, result.gradient.view());
}

}  // namespace amorpha::particles::fitting
