#include <optional>

#include "core/cpu_backend.hpp"
#include "particles/flip_evidence.hpp"
#include "particles/identity.hpp"
#include "particles/strain_impl.hpp"

namespace amorpha::particles {

extern template struct StrainKernels<Cuda>;

struct StrainReference::Data {
  StrainOptions options;
  Device device;
  Index size = 0;
  Cell stored;
  Cell unflipped;
  std::optional<IdIndex> ids;
  bool has_true_ids = false;
  bool has_origin = true;
  bool is_recorded = false;  ///< It records its unwrapping, and the options take that.
  std::uint64_t history = 0;
  Array<std::int32_t, 1> types;  ///< By row, if it may be matched by row on trust.

  CellList list;  ///< This and the next, if neighbours come from the reference.
  Array<double, 1> binned_unwrapping;
  Array<double, 2> positions;  ///< This and the next, if they come from the current frame.
  Array<std::int32_t, 2> images;
};

namespace {

constexpr std::string_view reference_name = "local_strain: the reference frame";
constexpr std::string_view current_name = "local_strain: the current frame";

/// Calls `run` with the executor's backend and its kernels.
template <class Run>
decltype(auto) with_kernels(const Executor& exec, Run run) {
  return dispatch(
      exec, [&]<class Backend>(Backend backend) { return run(backend, StrainKernels<Backend>{}); });
}

/// A frame without particles has all the ids it needs.
bool has_true_ids(const Frame& frame) {
  return frame.positions.empty() || (!frame.ids.empty() && !frame.ids_are_rows);
}

/// The ids that the frame is matched by, if any. Row numbers count, as rows may have been left out.
std::optional<IdIndex> index_if_matched(const Executor& exec, const Frame& frame, Match match,
                                        std::string_view name) {
  require(match != Match::id || has_true_ids(frame), name, " has no ids to match by");
  if (frame.ids.empty() && !frame.positions.empty()) return std::nullopt;
  if (match == Match::row && has_true_ids(frame)) return std::nullopt;
  return index_ids(exec, frame.ids, name);
}

Unwrapping unwrapping_of(const Frame& frame) { return {frame.images, frame.is_unwrapped}; }

Array<double, 1> unwrap_binned(const Executor& exec, const CellList& list, const Frame& frame) {
  return with_kernels(exec, [&](auto backend, auto kernels) {
    return kernels.unwrap_binned(backend, list, frame.positions, unwrapping_of(frame));
  });
}

void check_compatible(const Executor& exec, const StrainReference::Data& reference,
                      const Frame& current) {
  require(exec.device() == reference.device, "local_strain: the reference was prepared on ",
          reference.device.name(), ", but the executor runs on ", exec.device().name());
  check_frame(exec, current, current_name);
  const int dimension = reference.stored.dimension;
  require(current.cell.dimension == dimension, "local_strain: the reference frame has ", dimension,
          " dimensions, but the current frame has ", current.cell.dimension);
  for (int a = 0; a < dimension; ++a) {
    require(current.cell.periodic[a] == reference.stored.periodic[a], "local_strain: axis ", a,
            " is periodic in one frame and open in the other");
  }
}

/// A reference and a current frame, one of them binned, with their particles matched.
class FrameComparison {
 public:
  FrameComparison(const Executor& exec, const StrainReference::Data& reference,
                  const Frame& current)
      : exec_(exec),
        reference_(reference),
        current_(current),
        options_(reference.options),
        bins_current_(options_.neighbors_from == NeighborsFrom::current),
        ids_(index_if_matched(exec, current, options_.match, current_name)),
        by_id_(ids_ && reference.ids),
        matches_{.rows = {}, .found = current.positions.size()} {
    require(by_id_ || matches_.found == reference.size, "local_strain: the reference frame has ",
            reference.size, " particles and the current frame ", matches_.found,
            "; without ids in both, the counts must agree");
    if (bins_current_) {
      current_list_ = build_cell_list(exec, current, options_.neighbor_options(), current_name);
    } else {
      check_positions(exec, current, current_name);
    }
    if (!by_id_) return;
    matches_ = bins_current_ ? match_ids(exec, *ids_, list().rows.view(), *reference.ids)
                             : match_ids(exec, *reference.ids, list().rows.view(), *ids_);
  }

  [[nodiscard]] LocalStrain solve() const {
    if (trusts_rows()) check_types();
    const std::optional<Cell> corrected = options_.check_cells ? correct_flips() : std::nullopt;
    const Cell unflipped =
        completed(corrected.value_or(current_.unflipped.value_or(current_.cell)));
    LocalStrain result = fit_in(unflipped);
    result.corrected_cell = corrected;
    result.missing_from_current = reference_.size - matches_.found;
    result.missing_from_reference = current_.positions.size() - matches_.found;
    if (trusts_rows() && 2 * result.near_half_cell > matches_.found)
      check_rows_across_flip(unflipped);
    if (options_.check_cells && current_.cell_is_assumed) check_assumed_cell(result, unflipped);
    return result;
  }

  /// A tilt shows in the particles only where they are joined across the cell's face.
  [[nodiscard]] std::optional<Cell> correct_flips() const {
    std::array<bool, max_dimension> is_joined{};
    for (int a = 0; a < current_.cell.dimension; ++a) is_joined[a] = list().grid.axes[a].periodic;
    if (std::ranges::count(is_joined, true) == 0) return std::nullopt;
    std::vector<Track> tracks = with_kernels(exec_, [&](auto backend, auto kernels) {
      return kernels.sample_tracks(backend, matched_frames());
    });
    for (Track& track : tracks) {
      if (bins_current_) std::swap(track.reference, track.current);
    }
    const bool was_followed = current_.history != 0 && current_.history == reference_.history;
    const CellStep step(reference_.stored, current_.cell);
    const CellMatrix assumed =
        step.flip_between(reference_.unflipped, current_.unflipped.value_or(current_.cell));
    const CellMatrix shown = judge_flip(tracks, step, {assumed, was_followed, is_joined}).flip;
    if (shown == assumed) return std::nullopt;
    return step.unflipped_after(reference_.unflipped, shown);
  }

 private:
  [[nodiscard]] const CellList& list() const {
    return bins_current_ ? current_list_ : reference_.list;
  }

  [[nodiscard]] MatchedFrames matched_frames() const {
    return {list(), bins_current_ ? Positions(reference_.positions.view()) : current_.positions,
            by_id_ ? matches_.rows.data() : list().rows.data()};
  }

  [[nodiscard]] bool trusts_rows() const {
    return options_.match == Match::automatic &&
           !(reference_.has_true_ids && has_true_ids(current_));
  }

  [[nodiscard]] bool is_whole() const {
    return matches_.found == current_.positions.size() && matches_.found == reference_.size;
  }

  /// `unflipped` is the current frame's cell, completed.
  [[nodiscard]] LocalStrain fit_in(const Cell& unflipped) const {
    const Index n = current_.positions.size();
    const bool is_recorded = reference_.is_recorded && unwrapping_of(current_).exists();
    Array<double, 1> current_unwrapping;
    if (is_recorded && bins_current_) current_unwrapping = unwrap_binned(exec_, list(), current_);
    const Array<double, 1>& binned_unwrapping =
        bins_current_ ? current_unwrapping : reference_.binned_unwrapping;
    const StrainProblem problem{
        .frames = matched_frames(),
        .binned_unflipped = bins_current_ ? unflipped : reference_.unflipped,
        .other_stored = bins_current_ ? reference_.stored : completed(current_.cell),
        .other_unflipped = bins_current_ ? reference_.unflipped : unflipped,
        .binned_unwrapping = is_recorded ? binned_unwrapping.data() : nullptr,
        .other_unwrapping =
            bins_current_ ? Unwrapping{reference_.images.view()} : unwrapping_of(current_),
        .result_size = n,
        .all_matched = matches_.found == n,
        .has_origins = reference_.has_origin && current_.has_origin,
        .checks_rows = trusts_rows() && is_whole(),
        .options = options_};
    return with_kernels(
        exec_, [&](auto backend, auto kernels) { return kernels.solve(backend, problem); });
  }

  /// Reordered rows cannot show a flip, and an unseen flip hides that they were reordered.
  void check_rows_across_flip(const Cell& unflipped) const {
    const CellStep step(reference_.stored, current_.cell);
    if (step.least_flip() == step.flip_between(reference_.unflipped, unflipped)) return;
    static_cast<void>(fit_in(step.unflipped_after(reference_.unflipped, step.least_flip())));
  }

  /// Row numbers differ if the frames were narrowed to the same types from reordered rows.
  void check_types() const {
    if (reference_.has_true_ids || has_true_ids(current_)) return;
    const auto types_agree = [&](auto backend, auto kernels) {
      return kernels.types_agree(backend, reference_.types.view(), current_.types);
    };
    const bool has_types = !reference_.types.empty() && !current_.types.empty();
    if (!is_whole() || (has_types && !with_kernels(exec_, types_agree))) {
      refuse_reordered_rows("the type of a row changes");
    }
  }

  void check_assumed_cell(const LocalStrain& strain, const Cell& unflipped) const {
    // With the affine strain removed, F is relative to it.
    const CellMatrix removed = options_.remove_cell_strain ? transposed(strain.affine_gradient)
                                                           : identity<max_dimension>();
    const CellMatrix expected =
        times(cell_map(reference_.unflipped.vectors, unflipped.vectors), invert(removed).matrix);
    const std::optional<CellMatrix> found = with_kernels(exec_, [&](auto backend, auto kernels) {
      return kernels.bulk_map(backend, strain, reference_.stored, expected);
    });
    if (!found) return;
    const CellMatrix bulk = times(*found, removed);
    const auto is_torn = [&](const MatchedFrames& frames) {
      return with_kernels(exec_, [&](auto backend, auto kernels) {
        return kernels.faces_are_torn(backend, frames, completed(current_.cell), bulk);
      });
    };
    if (bins_current_) {  // Bonds found in the wrong cell would not be the reference's.
      const Frame earlier{.positions = reference_.positions.view(), .cell = reference_.stored};
      const CellList bonds =
          build_cell_list(exec_, earlier, {.cutoff = list().reach.longest}, reference_name);
      const Matches partners =
          by_id_ ? match_ids(exec_, *reference_.ids, bonds.rows.view(), *ids_) : Matches{};
      const std::int32_t* rows = by_id_ ? partners.rows.data() : bonds.rows.data();
      if (!is_torn({bonds, current_.positions, rows})) return;
    } else if (!is_torn(matched_frames())) {
      return;
    }
    refuse_assumed_cell(transposed(bulk), strain.affine_gradient, current_.cell.dimension);
  }

  const Executor& exec_;
  const StrainReference::Data& reference_;
  const Frame& current_;
  const StrainOptions& options_;
  bool bins_current_;
  std::optional<IdIndex> ids_;
  bool by_id_;
  CellList current_list_;
  Matches matches_;
};

}  // namespace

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
  data->ids = index_if_matched(exec, reference, options.match, reference_name);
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
  }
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
  return FrameComparison(exec, prepared.data(), current).correct_flips();
}

LocalStrain local_strain(const Executor& exec, const Frame& reference, const Frame& current,
                         const StrainOptions& options) {
  return local_strain(exec, StrainReference(exec, reference, options), current);
}

}  // namespace amorpha::particles
