#include "core/cpu_backend.hpp"
#include "particles/frame_comparison.hpp"
#include "particles/time_average_impl.hpp"

namespace amorpha::particles {

extern template struct TimeAverageKernels<Cuda>;

namespace {

std::string name_in_window(Index place) {
  return concat("average_positions: frame ", place, " of the window");
}

void check_window(const Executor& exec, std::span<const Frame> window) {
  require(!window.empty() && std::ssize(window) <= max_window, "average_positions: the window has ",
          window.size(), " frames, but must have 1 to ", max_window);
  const Cell& first = window.front().cell;
  for (Index k = 0; k < std::ssize(window); ++k) {
    const std::string frame_name = name_in_window(k);
    const Cell& cell = window[k].cell;
    check_frame(exec, window[k], frame_name);
    require(cell.dimension == first.dimension, frame_name, " has ", cell.dimension,
            " dimensions, but the first has ", first.dimension);
    require(completed(cell).periodic == completed(first).periodic, frame_name,
            " is not periodic along the same axes as the first");
    check_positions(exec, window[k], frame_name);
  }
}

Cell unflipped_material_cell(const Frame& frame) {
  return material_cell(frame.unflipped.value_or(frame.cell));
}

CarriedWindow carried_into_center(std::span<const Frame> frames) {
  const Cell central = unflipped_material_cell(frames[window_center(std::ssize(frames))]);
  CarriedWindow window{.frames = {}, .open = {}};
  for (std::size_t a = 0; a < max_dimension; ++a) {
    for (std::size_t b = 0; b < max_dimension && !central.periodic[a]; ++b)
      window.open[b] = window.open[b] + central.vectors[a][b] * central.vectors[a];
  }
  for (const Frame& frame : frames) {
    Cell cell = unflipped_material_cell(frame);
    for (std::size_t a = 0; a < max_dimension; ++a) {
      if (!cell.periodic[a]) cell.vectors[a] = central.vectors[a];
    }
    const CellMatrix map = cell_map(cell.vectors, central.vectors);
    const CellVector shift = central.origin - times(cell.origin, map);
    window.frames.push_back({&frame, {}, map, shift - times(shift, window.open)});
  }
  return window;
}

/// Finds each frame's row of each central particle.
void match_to_center(const Executor& exec, Match match, CarriedWindow& window) {
  const Frame& central = *window.frames[window.center()].frame;
  const Index n = central.positions.size();
  const bool has_ids = std::ranges::all_of(window.frames, [&](const WindowFrame& other) {
    return other.frame->ids.size() == other.frame->positions.size() &&
           !(match == Match::row && has_true_ids(*other.frame));
  });
  for (Index k = 0; k < std::ssize(window.frames); ++k) {
    const Frame& frame = *window.frames[k].frame;
    const std::string frame_name = name_in_window(k);
    require(match != Match::id || has_true_ids(frame), frame_name, " has no ids to match by");
    const bool by_row = !has_ids || !has_true_ids(frame) || !has_true_ids(central);
    require(!by_row || frame.positions.size() == n, frame_name, " has ", frame.positions.size(),
            " particles and the central one ", n, "; matched by row, the counts must agree");
    if (!has_ids || k == window.center()) continue;
    // Row numbers count too, as rows may have been left out.
    Matches matches = match_ids(exec, central.ids, index_ids(exec, frame.ids, frame_name));
    if (by_row && matches.found < n) refuse_reordered_rows("the type of a row changes");
    window.is_whole &= matches.found == n;
    window.frames[k].rows = std::move(matches.rows);
  }
}

/// An average would blur the signs of reordered rows, so the fit judges the step with most jumps.
void check_row_order(const Executor& exec, const CarriedWindow& window,
                     const std::vector<StepCounts>& steps, double nearest_distance) {
  const auto worst = std::ranges::max_element(steps, {}, &StepCounts::jumps);
  if (worst->jumps == 0) return;
  const Index k = worst - steps.begin();
  const Index inner = k < window.center() ? k + 1 : k - 1;
  static_cast<void>(local_strain(
      exec, *window.frames[inner].frame, *window.frames[k].frame,
      {.cutoff = 1.8 * nearest_distance, .images = Images::nearest, .check_cells = false}));
}

}  // namespace

AveragedPositions average_positions(const Executor& exec, std::span<const Frame> window,
                                    const AverageOptions& options) {
  check_window(exec, window);
  CarriedWindow carried = carried_into_center(window);
  match_to_center(exec, options.match, carried);
  const Frame& central = window[carried.center()];
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    using Kernels = TimeAverageKernels<Backend>;
    const bool trusts_rows =
        options.match == Match::automatic && !std::ranges::all_of(window, has_true_ids);
    const double nearest = trusts_rows ? Kernels::nearest_distance(backend, central) : HUGE_VAL;
    carried.jump = 0.7 * nearest;
    WindowMean mean = Kernels::average(backend, carried, options.images == Images::recorded);
    if (std::ranges::any_of(mean.steps, &StepCounts::shows_broken_record)) {
      mean = Kernels::average(backend, carried, false);
      mean.average.images_disagree = true;
    }
    check_row_order(exec, carried, mean.steps, nearest);
    for (Index k = 0; k < std::ssize(window); ++k) {
      const Index count = mean.steps[k].near_half_cell;
      require(100 * count <= central.positions.size(), name_in_window(k), " has ", count,
              " particles that move by nearly half the cell in one step, so their paths are "
              "unknown; save frames more often, or with image flags or unwrapped positions");
      mean.average.near_half_cell += count;
    }
    return std::move(mean.average);
  });
}

std::vector<std::string> describe_doubts(const AveragedPositions& average) {
  std::vector<std::string> doubts;
  if (average.incomplete > 0) {
    doubts.push_back(concat("lacks ", counted(average.incomplete, "particle"),
                            " in some of its frames, which leaves fewer to average over"));
  }
  if (average.near_half_cell > 0) {
    doubts.push_back(concat("has ", counted(average.near_half_cell, "step"),
                            " of nearly half the cell, where the nearest image may be wrong"));
  }
  if (average.images_disagree) {
    doubts.emplace_back(
        "has image flags or unwrapped positions that do not continue each other, so nearest "
        "images are taken");
  }
  return doubts;
}

}  // namespace amorpha::particles
