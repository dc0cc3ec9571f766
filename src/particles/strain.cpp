#include "particles/frame_comparison.hpp"

namespace amorpha::particles {

StrainReference::StrainReference(const Executor& exec, const Frame& reference,
                                 const StrainOptions& options) {
  validate(options.neighbor_options());
  require(options.min_neighbors >= 0, "local_strain: min_neighbors is ", options.min_neighbors,
          ", but must not be negative");
  check_frame(exec, reference, reference_name);
  auto data = std::make_shared<Data>();
  data->options = options;
  data->device = exec.device();
  data->size = reference.positions.size();
  data->stored = completed(reference.cell);
  data->unflipped = completed(reference.unflipped.value_or(reference.cell));
  std::optional<IdIndex> index = index_if_matched(exec, reference, options.match, reference_name);
  data->has_true_ids = has_true_ids(reference);
  data->has_origin = reference.has_origin;
  data->is_recorded = options.images == Images::recorded && unwrapping_of(reference).exists();
  data->history = reference.history;
  if (!data->has_true_ids) {
    data->types = with_kernels(exec, [&](auto backend, auto kernels) {
      return kernels.copy_types(backend, reference.types);
    });
  }
  if (options.neighbors_from == NeighborsFrom::reference) {
    data->list = build_cell_list(exec, reference, options.neighbor_options(), reference_name);
    if (data->is_recorded) data->binned_unwrapping = unwrap_binned(exec, data->list, reference);
  } else {
    check_positions(exec, reference, reference_name);
    with_kernels(exec, [&](auto backend, auto kernels) {
      data->positions = kernels.copy_positions(backend, reference.positions);
      data->images = kernels.copy_images(backend, reference.images);
    });
    if (index) data->index = std::move(*index);
  }
  if (index) data->ids = gather_ids(exec, reference.ids, data->list.rows.view());
  data_ = std::move(data);
}

LocalStrain local_strain(const Executor& exec, const StrainReference& prepared,
                         const Frame& current) {
  check_compatible(exec, prepared.data(), current);
  return FrameComparison(exec, prepared.data(), current).solve();
}

std::optional<Cell> cell_shown_by_particles(const Executor& exec, const StrainReference& prepared,
                                            const Frame& current) {
  check_compatible(exec, prepared.data(), current);
  const FrameComparison comparison(exec, prepared.data(), current);
  const CellMatrix flip = comparison.flip_by_phases();
  return comparison.corrected_by(comparison.flip_by_record(flip).value_or(flip));
}

std::optional<CellMatrix> recorded_flip(const Executor& exec, const Frame& reference,
                                        const Frame& current, const CellMatrix& assumed) {
  if (!unwrapping_of(reference).exists() || !unwrapping_of(current).exists()) return std::nullopt;
  const double volume = std::abs(invert(completed(reference.cell).vectors).determinant);
  const double spacing = std::pow(volume / static_cast<double>(reference.positions.size()),
                                  1.0 / reference.cell.dimension);
  const StrainReference prepared(exec, reference, {.cutoff = 1.5 * spacing});
  check_compatible(exec, prepared.data(), current);
  return FrameComparison(exec, prepared.data(), current).flip_by_record(assumed);
}

LocalStrain local_strain(const Executor& exec, const Frame& reference, const Frame& current,
                         const StrainOptions& options) {
  return local_strain(exec, StrainReference(exec, reference, options), current);
}

}  // namespace amorpha::particles
