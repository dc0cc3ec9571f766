#pragma once

#include "particles/affine_motion_impl.hpp"
#include "particles/assumed_cell_impl.hpp"
#include "particles/displacements_impl.hpp"
#include "particles/row_order_impl.hpp"
#include "particles/sheet_impl.hpp"

namespace amorpha::particles {

template <class Backend>
struct StrainKernels {
  static Array<double, 2> copy_positions(Backend backend, const Positions& positions);
  static Array<std::int32_t, 2> copy_images(Backend backend, View<const std::int32_t, 2> images);
  static Array<std::int32_t, 1> copy_types(Backend backend, View<const std::int32_t, 1> types);
  static Array<double, 1> unwrap_binned(Backend backend, const CellList& list,
                                        const Positions& positions, const Unwrapping& record);
  /// A track's `reference` is its binned position.
  static std::vector<Track> sample_tracks(Backend backend, const MatchedFrames& frames);
  static SeparationSums sum_separations(Backend backend, const MatchedFrames& frames,
                                        const double* binned_unwrapping,
                                        const Unwrapping& other_unwrapping,
                                        const Cell& other_stored);
  /// Whether two frames of one size have the same types row by row, under whatever codes.
  static bool types_agree(Backend backend, View<const std::int32_t, 1> reference,
                          View<const std::int32_t, 1> current);
  static LocalStrain solve(Backend backend, const StrainProblem& problem);
  /// See bulk_map_unless and faces_are_torn.
  static std::optional<CellMatrix> bulk_map(Backend backend, const LocalStrain& strain,
                                            const Cell& reference, const CellMatrix& cell_map);
  static bool faces_are_torn(Backend backend, const MatchedFrames& frames, const Cell& current,
                             const CellMatrix& bulk_map);
};

namespace fitting {

template <class T, class Backend, class Rows>
Array<T, 2> packed_copy(Backend backend, Rows from, Index rows, Index columns) {
  Array<T, 2> copy(backend.exec, {rows, columns});
  const View<T, 2> to = copy.view();
  for_each(backend, rows, [=] AMORPHA_HD(Index row) {
    for (Index a = 0; a < columns; ++a) to(row, a) = from(row, a);
  });
  return copy;
}

template <class Backend>
LocalStrain allocate(Backend backend, const StrainProblem& problem) {
  const Executor& exec = backend.exec;
  const Index n = problem.result_size;
  const Index dimension = problem.frames.list.cell.dimension;
  LocalStrain result;
  result.d2min = Array<double, 1>(exec, {n});
  result.gradient = Array<double, 3>(exec, {n, dimension, dimension});
  result.neighbors = Array<std::int32_t, 1>(exec, {n});
  result.valid = Array<bool, 1>(exec, {n});
  if (problem.options.displacements) {
    result.nonaffine_displacement = Array<double, 2>(exec, {n, dimension});
  }
  fill(backend, result.valid, problem.all_matched);
  if (!problem.all_matched) {
    fill(backend, result.d2min, 0.0);
    fill(backend, result.gradient, 0.0);
    fill(backend, result.neighbors, 0);
    fill(backend, result.nonaffine_displacement, 0.0);
  }
  return result;
}

/// Counts of particles.
struct FindingTally {
  Index valid = 0;
  Index near_half_cell = 0;
  Index flat = 0;

  [[nodiscard]] AMORPHA_HD FindingTally merged(const FindingTally& other) const {
    return {valid + other.valid, near_half_cell + other.near_half_cell, flat + other.flat};
  }
};

/// `n` slots give the `rows` of the result.
template <class Backend, std::size_t D>
FindingTally fit_all(Backend backend, const StrainKernel<Backend, D>& kernel, Sheet<D> sheet,
                     Index n, Index rows) {
  Array<Findings, 1> by_slot(backend.exec, {n});
  Findings* findings = by_slot.data();
  if (kernel.current_is_binned || sheet.exists()) {
    fill(backend, by_slot, needs_care);
  } else if (kernel.searcher.has_stored_bonds() && kernel.kept.starts == nullptr) {
    fit_plain_particles<Backend, D>(backend, kernel, n, findings);  // The tuned forms would search.
  } else {
    fit_plain_particles(backend, kernel, n, findings);
  }
  const auto fit_rest = [=] AMORPHA_HD(Index slot) {
    if (findings[slot] == needs_care)
      findings[slot] = kernel.fit_with_care(static_cast<int>(slot), sheet);
  };
  for_each(backend, n, fit_rest, search_chunk);

  const bool* valid = kernel.valid;
  const auto tally_one = [=] AMORPHA_HD(Index k) -> FindingTally {
    const int found = k < n ? findings[k] : 0;
    return {k < rows && valid[k] ? 1 : 0, (found & has_long_change) != 0 ? 1 : 0,
            (found & has_flat_bonds) != 0 ? 1 : 0};
  };
  return reduce(backend, std::max(n, rows), FindingTally{}, tally_one, Merge{});
}

template <std::size_t D, class Backend>
LocalStrain solve(Backend backend, const StrainProblem& problem) {
  const CellList& list = problem.frames.list;
  const StrainOptions& options = problem.options;
  const bool current_is_binned = problem.current_is_binned();
  const CellMatrix& binned_cell = problem.binned_unflipped.vectors;
  const CellMatrix& other_cell = problem.other_unflipped.vectors;
  const Matrix<D> to_other = head<D>(cell_map(binned_cell, other_cell));
  const Matrix<D> to_binned = head<D>(cell_map(other_cell, binned_cell));
  const Rounding<D> rounding(problem.other_stored);

  bool is_recorded = problem.binned_unwrapping != nullptr;
  Array<double, 1> displacements = displace<D>(backend, problem, to_other, is_recorded);
  const bool images_disagree =
      is_recorded &&
      record_is_broken<D, Backend>(backend, {displacements.data(), list.size}, rounding);
  if (images_disagree) {
    is_recorded = false;
    displacements = displace<D>(backend, problem, to_other, is_recorded);
  }

  LocalStrain result = allocate(backend, problem);
  const StrainKernel<Backend, D> kernel{
      .searcher = Searcher<Backend, D>(list),
      .kept = problem.kept,
      .displacements = {displacements.data(), list.size},
      .rounding = is_recorded ? Rounding<D>() : rounding,
      .cell = CellStrain<D>(current_is_binned ? to_binned : to_other),
      .inverse_map = current_is_binned ? to_other : to_binned,
      .current_is_binned = current_is_binned,
      .divides_by_count = options.normalize == Normalize::mean,
      .min_neighbors = options.min_neighbors,
      .result_rows = current_is_binned ? list.rows.data() : problem.frames.other_rows,
      .d2min = result.d2min.data(),
      .gradient = result.gradient.data(),
      .neighbors = result.neighbors.data(),
      .valid = result.valid.data(),
      .valid_by_default = problem.all_matched};
  result.affine_gradient = with_padding(kernel.cell.gradient);
  result.images_disagree = images_disagree;
  result.invalid = problem.result_size;
  if (problem.result_size == 0 || list.size == 0) return result;

  Sheet<D> sheet;
  FindingTally tally = fit_all(backend, kernel, sheet, list.size, problem.result_size);
  if constexpr (D == 3) {
    // Most frames are no sheet, and learn that from the fits at no cost.
    if (2 * tally.flat > tally.valid)
      sheet = {reference_normal(backend, problem), transposed(kernel.cell.gradient)};
    if (sheet.exists()) {
      fill(backend, result.valid, kernel.valid_by_default);
      tally = fit_all(backend, kernel, sheet, list.size, problem.result_size);
    }
  }
  result.invalid -= tally.valid;
  result.near_half_cell = tally.near_half_cell;
  if (problem.checks_rows && rows_are_reordered(backend, problem, kernel, to_binned)) {
    refuse_reordered_rows("rows jump far, and take the places of others");
  }
  if (options.displacements || options.remove_cell_strain) {
    separate_affine_motion(backend, problem, kernel, sheet, is_recorded, result);
  }
  if constexpr (D == 3) {
    if (sheet.exists()) add_thickness(backend, sheet.normal, result.gradient.view());
  }
  return result;
}

}  // namespace fitting

template <class Backend>
Array<double, 2> StrainKernels<Backend>::copy_positions(Backend backend,
                                                        const Positions& positions) {
  return fitting::packed_copy<double>(backend, positions, positions.size(), positions.dimension());
}

template <class Backend>
Array<std::int32_t, 2> StrainKernels<Backend>::copy_images(Backend backend,
                                                           View<const std::int32_t, 2> images) {
  return fitting::packed_copy<std::int32_t>(backend, images, images.extent(0), images.extent(1));
}

template <class Backend>
Array<std::int32_t, 1> StrainKernels<Backend>::copy_types(Backend backend,
                                                          View<const std::int32_t, 1> types) {
  Array<std::int32_t, 1> copy(backend.exec, {types.size()});
  std::int32_t* to = copy.data();
  for_each(backend, types.size(), [=] AMORPHA_HD(Index row) { to[row] = types(row); });
  return copy;
}

template <class Backend>
Array<double, 1> StrainKernels<Backend>::unwrap_binned(Backend backend, const CellList& list,
                                                       const Positions& positions,
                                                       const Unwrapping& record) {
  return with_dimension(list.cell.dimension, [&](auto dimension) {
    return fitting::unwrap_binned<decltype(dimension)::value>(backend, list, positions, record);
  });
}

template <class Backend>
std::vector<Track> StrainKernels<Backend>::sample_tracks(Backend backend,
                                                         const MatchedFrames& frames) {
  return with_dimension(frames.list.cell.dimension, [&](auto dimension) {
    return fitting::sample_binned_tracks<decltype(dimension)::value>(backend, frames);
  });
}

template <class Backend>
SeparationSums StrainKernels<Backend>::sum_separations(Backend backend, const MatchedFrames& frames,
                                                       const double* binned_unwrapping,
                                                       const Unwrapping& other_unwrapping,
                                                       const Cell& other_stored) {
  return with_dimension(other_stored.dimension, [&](auto dimension) {
    constexpr std::size_t D = decltype(dimension)::value;
    return fitting::sum_separations<D>(backend, frames, binned_unwrapping, other_unwrapping,
                                       head<D>(other_stored.vectors));
  });
}

template <class Backend>
bool StrainKernels<Backend>::types_agree(Backend backend, View<const std::int32_t, 1> reference,
                                         View<const std::int32_t, 1> current) {
  const Index pairs = reference.size() - 1;
  return pairs == find_first(backend, pairs, [=] AMORPHA_HD(Index row) -> bool {
           return (reference(row) == reference(row + 1)) != (current(row) == current(row + 1));
         });
}

template <class Backend>
LocalStrain StrainKernels<Backend>::solve(Backend backend, const StrainProblem& problem) {
  return with_dimension(problem.frames.list.cell.dimension, [&](auto dimension) {
    return fitting::solve<decltype(dimension)::value>(backend, problem);
  });
}

template <class Backend>
std::optional<CellMatrix> StrainKernels<Backend>::bulk_map(Backend backend,
                                                           const LocalStrain& strain,
                                                           const Cell& reference,
                                                           const CellMatrix& cell_map) {
  return with_dimension(reference.dimension, [&](auto dimension) {
    constexpr std::size_t D = decltype(dimension)::value;
    const auto bulk = fitting::bulk_map_unless<D>(backend, strain, reference, head<D>(cell_map));
    return bulk ? std::optional(with_padding(*bulk)) : std::nullopt;
  });
}

template <class Backend>
bool StrainKernels<Backend>::faces_are_torn(Backend backend, const MatchedFrames& frames,
                                            const Cell& current, const CellMatrix& bulk_map) {
  return with_dimension(current.dimension, [&](auto dimension) {
    constexpr std::size_t D = decltype(dimension)::value;
    return fitting::faces_are_torn<D>(backend, frames, current, head<D>(bulk_map));
  });
}

}  // namespace amorpha::particles
