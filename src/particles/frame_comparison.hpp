#pragma once

// The host side of local_strain: matching two frames, settling their flip, and judging the result.

#include <amorpha/particles/statistics.hpp>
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
  /// If it is matched by id: by slot of `list`, or else by row.
  std::optional<Array<std::int64_t, 1>> ids;
  bool has_true_ids = false;
  bool has_origin = true;
  bool is_recorded = false;  ///< It records its unwrapping, and the options take that.
  std::uint64_t history = 0;
  Array<std::int32_t, 1> types;  ///< By row, if it may be matched by row on trust.

  CellList list;  ///< This and the next two, if neighbours come from the reference.
  BondKeeper bonds;
  Array<double, 1> binned_unwrapping;
  Array<double, 2> positions;  ///< This and the next two, if they come from the current frame.
  Array<std::int32_t, 2> images;
  IdIndex index;
};

inline constexpr std::string_view reference_name = "local_strain: the reference frame";
inline constexpr std::string_view current_name = "local_strain: the current frame";

/// Calls `run` with the executor's backend and its kernels.
template <class Run>
decltype(auto) with_kernels(const Executor& exec, Run run) {
  return dispatch(
      exec, [&]<class Backend>(Backend backend) { return run(backend, StrainKernels<Backend>{}); });
}

/// A frame without particles has all the ids it needs.
inline bool has_true_ids(const Frame& frame) {
  return frame.positions.empty() || (!frame.ids.empty() && !frame.ids_are_rows);
}

/// The ids that the frame is matched by, if any. Row numbers count, as rows may have been left out.
inline std::optional<IdIndex> index_if_matched(const Executor& exec, const Frame& frame,
                                               Match match, std::string_view name) {
  require(match != Match::id || has_true_ids(frame), name, " has no ids to match by");
  if (frame.ids.empty() && !frame.positions.empty()) return std::nullopt;
  if (match == Match::row && has_true_ids(frame)) return std::nullopt;
  return index_ids(exec, frame.ids, name);
}

inline Unwrapping unwrapping_of(const Frame& frame) { return {frame.images, frame.is_unwrapped}; }

inline Array<double, 1> unwrap_binned(const Executor& exec, const CellList& list,
                                      const Frame& frame) {
  return with_kernels(exec, [&](auto backend, auto kernels) {
    return kernels.unwrap_binned(backend, list, frame.positions, unwrapping_of(frame));
  });
}

inline void check_compatible(const Executor& exec, const StrainReference::Data& reference,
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
        step_(reference.stored, current.cell),
        given_flip_(
            step_.flip_between(reference.unflipped, current.unflipped.value_or(current.cell))),
        ids_(index_if_matched(exec, current, options_.match, current_name)),
        by_id_(ids_ && reference.ids),
        matches_{.rows = {}, .found = current.positions.size()} {
    require(by_id_ || matches_.found == reference.size, "local_strain: the reference frame has ",
            reference.size, " particles and the current frame ", matches_.found,
            "; without ids in both, the counts must agree");
    if (bins_current_) {
      current_list_ = build_cell_list(exec, current, options_.neighbor_options(), current_name);
      if (is_recorded()) current_unwrapping_ = unwrap_binned(exec, current_list_, current);
    } else {
      check_positions(exec, current, current_name);
    }
    if (!by_id_) return;
    matches_ = bins_current_
                   ? match_ids(exec, gather_ids(exec, current.ids, list().rows.view()).view(),
                               reference.index)
                   : match_ids(exec, reference.ids->view(), *ids_);
  }

  [[nodiscard]] LocalStrain solve() const {
    if (trusts_rows()) check_types();
    CellMatrix flip = options_.check_cells ? flip_by_phases() : given_flip_;
    LocalStrain result = fit_with(flip);
    if (options_.check_cells && may_be_torn(result)) {
      const CellMatrix recorded = flip_by_record(flip).value_or(flip);
      if (recorded != flip) result = fit_with(flip = recorded);
    }
    result.corrected_cell = corrected_by(flip);
    result.missing_from_current = reference_.size - matches_.found;
    result.missing_from_reference = current_.positions.size() - matches_.found;
    // Reordered rows cannot show a flip, and an unseen flip hides that they were reordered.
    if (trusts_rows() && 2 * result.near_half_cell > matches_.found && flip != step_.least_flip()) {
      static_cast<void>(fit_with(step_.least_flip()));
    }
    if (options_.check_cells && current_.cell_is_assumed)
      check_assumed_cell(result, unflipped_by(flip));
    return result;
  }

  /// The current frame's unflipped cell under this flip, unless that is the one given.
  [[nodiscard]] std::optional<Cell> corrected_by(const CellMatrix& flip) const {
    if (flip == given_flip_) return std::nullopt;
    return step_.unflipped_after(reference_.unflipped, flip);
  }

  [[nodiscard]] std::optional<CellMatrix> flip_by_record(const CellMatrix& assumed) const {
    if (!is_recorded() || matches_.found == 0) return std::nullopt;
    const auto sum = [&](const MatchedFrames& frames, const Array<double, 1>& unwrapping) {
      return with_kernels(exec_, [&](auto backend, auto kernels) {
        return kernels.sum_separations(backend, frames, unwrapping.data(), unwrapping_of(current_),
                                       step_.to());
      });
    };
    if (!bins_current_)
      return flip_of_separations(sum(matched_frames(), reference_.binned_unwrapping), step_,
                                 assumed);
    const BinnedReference binned = bin_reference();
    return flip_of_separations(
        sum(binned.matched_to(current_), unwrap_binned(exec_, binned.list, copied_reference())),
        step_, assumed);
  }

  /// A tilt shows in the phases only where the particles are joined across the cell's face.
  [[nodiscard]] CellMatrix flip_by_phases() const {
    std::array<bool, max_dimension> is_joined{};
    for (int a = 0; a < current_.cell.dimension; ++a) is_joined[a] = list().grid.axes[a].periodic;
    if (std::ranges::count(is_joined, true) == 0) return given_flip_;
    std::vector<Track> tracks = with_kernels(exec_, [&](auto backend, auto kernels) {
      return kernels.sample_tracks(backend, matched_frames());
    });
    for (Track& track : tracks) {
      if (bins_current_) std::swap(track.reference, track.current);
    }
    const bool was_followed = current_.history != 0 && current_.history == reference_.history;
    return judge_flip(tracks, step_, {given_flip_, was_followed, is_joined}).flip;
  }

 private:
  struct BinnedReference {
    CellList list;
    Matches partners;  ///< Empty if rows are matched.

    [[nodiscard]] MatchedFrames matched_to(const Frame& current) const {
      return {list, current.positions, (partners.rows.empty() ? list.rows : partners.rows).data()};
    }
  };

  [[nodiscard]] Frame copied_reference() const {
    return {.positions = reference_.positions.view(),
            .cell = reference_.stored,
            .images = reference_.images.view()};
  }

  /// Cells are judged by the reference's bonds, also where the fits take the current frame's.
  [[nodiscard]] BinnedReference bin_reference() const {
    BinnedReference binned{build_cell_list(exec_, copied_reference(),
                                           {.cutoff = list().reach.longest}, reference_name),
                           {}};
    if (!by_id_) return binned;
    binned.partners = match_ids(
        exec_, gather_ids(exec_, reference_.ids->view(), binned.list.rows.view()).view(), *ids_);
    return binned;
  }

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

  [[nodiscard]] bool is_recorded() const {
    return reference_.is_recorded && unwrapping_of(current_).exists();
  }

  [[nodiscard]] const double* binned_unwrapping() const {
    if (!is_recorded()) return nullptr;
    return (bins_current_ ? current_unwrapping_ : reference_.binned_unwrapping).data();
  }

  [[nodiscard]] Unwrapping other_unwrapping() const {
    return bins_current_ ? Unwrapping{reference_.images.view()} : unwrapping_of(current_);
  }

  [[nodiscard]] const Cell& other_stored() const {
    return bins_current_ ? step_.from() : step_.to();
  }

  [[nodiscard]] Cell unflipped_by(const CellMatrix& flip) const {
    return completed(corrected_by(flip).value_or(current_.unflipped.value_or(current_.cell)));
  }

  /// With recorded images, a wrong flip tears the bonds across a face by a whole period.
  [[nodiscard]] bool may_be_torn(const LocalStrain& strain) const {
    // A torn bond from the current frame is long in the reference, where D²min does not show it.
    if (!is_recorded() || bins_current_) return is_recorded();
    const double worst = summarize(exec_, strain.d2min.view(), strain.valid.view()).maximum;
    return strain.images_disagree || 16.0 * worst > Rounding<max_dimension>(step_.to()).safe_square;
  }

  [[nodiscard]] LocalStrain fit_with(const CellMatrix& flip) const {
    const Index n = current_.positions.size();
    const Cell unflipped = unflipped_by(flip);
    const StrainProblem problem{
        .frames = matched_frames(),
        .kept = reference_.bonds.use(exec_, reference_.list),
        .binned_unflipped = bins_current_ ? unflipped : reference_.unflipped,
        .other_stored = other_stored(),
        .other_unflipped = bins_current_ ? reference_.unflipped : unflipped,
        .binned_unwrapping = binned_unwrapping(),
        .other_unwrapping = other_unwrapping(),
        .result_size = n,
        .all_matched = matches_.found == n,
        .has_origins = reference_.has_origin && current_.has_origin,
        .checks_rows = trusts_rows() && is_whole(),
        .options = options_};
    return with_kernels(
        exec_, [&](auto backend, auto kernels) { return kernels.solve(backend, problem); });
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
    if (!(bins_current_ ? is_torn(bin_reference().matched_to(current_))
                        : is_torn(matched_frames())))
      return;
    refuse_assumed_cell(transposed(bulk), strain.affine_gradient, current_.cell.dimension);
  }

  const Executor& exec_;
  const StrainReference::Data& reference_;
  const Frame& current_;
  const StrainOptions& options_;
  bool bins_current_;
  CellStep step_;
  CellMatrix given_flip_;
  std::optional<IdIndex> ids_;
  bool by_id_;
  CellList current_list_;
  Array<double, 1> current_unwrapping_;
  Matches matches_;
};

}  // namespace amorpha::particles
