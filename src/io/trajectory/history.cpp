#include "io/trajectory/history.hpp"

#include <algorithm>

#include "io/at_place.hpp"

namespace amorpha::io {
namespace {

using particles::CellMatrix;
using particles::CellStep;

/// A 2D run may store no thickness, and flips must be followed before its rows show that it is 2D.
particles::Cell open_if_flat(particles::Cell cell) {
  if (cell.dimension == 2) cell.vectors[2] = {};
  cell.dimension = 3;
  if (cell.vectors[2][2] == 0.0 && cell.vectors[0][2] == 0.0 && cell.vectors[1][2] == 0.0) {
    cell.vectors[2] = {};
    cell.periodic[2] = false;
  }
  return cell;
}

CellStep step_between(const particles::Cell& from, const FrameHeader& to) {
  return at_place(to, [&] { return CellStep(open_if_flat(from), open_if_flat(to.cell)); });
}

/// A frame that cannot be parsed shows nothing, and fails only whoever asks for it.
std::vector<particles::Track> tracks_between(const Executor& exec, Index earlier, Index later,
                                             const History::Reread& reread) try {
  const ParseOptions options{.images = false, .number_rows = false};
  const Snapshot from = reread(earlier).parse(exec, options);
  const Snapshot to = reread(later).parse(exec, options);
  if (from.dimension() != to.dimension()) return {};
  return particles::sample_tracks(exec, from.view(), to.view());
} catch (const FormatError&) {
  return {};
}

}  // namespace

History::History(const ReadOptions& options)
    : undo_flips_(options.undo_flips),
      evidence_(options.flip_evidence),
      last_cell_(options.preceding_cell) {}

const History::Flips& History::flips_at(Index index) const {
  return std::prev(flips_.upper_bound(index))->second;
}

std::optional<Index> History::first_repeated(const FrameHeader& header, std::int64_t step,
                                             bool starts_file, const Reread& reread) const {
  if (step <= steps_[first_of_run_]) return std::nullopt;
  const Index last = size() - 1;
  Index first = last;
  auto dropped = superseded_.rbegin();
  for (;;) {
    Index before = first - 1;
    if (dropped != superseded_.rend() && dropped->end == first) before = (dropped++)->first - 1;
    if (steps_[before] < step) break;
    first = before;
  }
  // Files may be given out of order on purpose.
  if (steps_[first] != step) return starts_file ? std::nullopt : std::optional(first);
  // A run whose cell goes on from the last frame's has only had its step set back, or held.
  const double from_last = step_between(last_cell_.value_or(header.cell), header).mismatch();
  if (first == last) return from_last < 1e-9 ? std::optional(first) : std::nullopt;
  const double from_twin = step_between(reread(first).header().cell, header).mismatch();
  return from_twin < 2.0 * from_last + 0.02 ? std::optional(first) : std::nullopt;
}

// Among small steps, a flip is sure if it continues the last one. After a large step, the next may
// be large too and look small.
bool History::is_in_doubt(const CellStep& step) const {
  const CellMatrix flip = step.least_flip();
  const double last_step = std::sqrt(contract(last_tilt_steps_, last_tilt_steps_));
  if (std::max(step.largest_tilt_step(flip), last_step) > particles::small_tilt_step) return true;
  return flip != identity<particles::max_dimension>() &&
         !(contract(step.tilt_steps(flip), last_tilt_steps_) > 0.0);
}

History::Flips History::follow(const Executor& exec, const FrameHeader& header, Index earlier,
                               const particles::Cell& from, bool went_back, const Reread& reread) {
  const CellStep step = step_between(from, header);
  particles::FlipVerdict verdict{step.likely_flip()};
  const bool asks = earlier >= 0 && evidence_ != FlipEvidence::cells &&
                    (evidence_ == FlipEvidence::particles || went_back || is_in_doubt(step));
  std::vector<particles::Track> tracks;
  if (asks) {
    tracks = tracks_between(exec, earlier, header.index, reread);
    verdict = judge_flip(tracks, step, {.assumed = verdict.flip});
  }
  last_tilt_steps_ = step.tilt_steps(verdict.flip);

  Flips flips = flips_at(earlier);
  flips.product = times(flips.product, verdict.flip);
  flips.is_new = verdict.flip != identity<particles::max_dimension>();
  const double largest_trusted = tracks.size() < particles::fewest_tracks
                                     ? particles::ambiguous_tilt_step
                                     : particles::small_tilt_step;
  if (asks && !verdict.is_shown && !particles::leans(step.to()) &&
      step.largest_tilt_step(verdict.flip) > largest_trusted) {
    flips.last_unknown = header.index;
  }
  return flips;
}

std::vector<std::string> History::add(const Executor& exec, const FrameHeader& header,
                                      bool starts_file, const Reread& reread) {
  const Index index = size();
  const std::optional<std::int64_t> last_step = index > 0 ? steps_.back() : std::nullopt;
  const bool has_steps = header.step && last_step;
  std::optional<Index> repeated;
  if (header.step && last_step && *header.step <= *last_step) {
    repeated = first_repeated(header, *header.step, starts_file, reread);
  }
  const bool went_back = has_steps && header.step < last_step && !repeated;

  // After a restart, or when a run begins again, the cell continues from an earlier frame's.
  std::optional<Index> earlier = repeated;
  if (undo_flips_ && went_back && header.step == steps_[first_of_run_] &&
      begins_again(exec, header, reread)) {
    earlier = first_of_run_;
  }
  Flips flips;
  if (undo_flips_) at_place(header, [&] { particles::validate(open_if_flat(header.cell)); });
  if (undo_flips_ && last_cell_) {
    const particles::Cell from = earlier ? reread(*earlier).header().cell : *last_cell_;
    flips = follow(exec, header, earlier.value_or(index - 1), from, went_back, reread);
  }

  const Flips& before = flips_at(index);
  if (flips.is_new || flips.product != before.product ||
      flips.last_unknown != before.last_unknown) {
    flips_[index] = flips;
  }
  std::vector<std::string> warnings;
  if (flips.last_unknown == index) warnings.push_back(describe_unknown_flip(header.place, index));
  if (repeated) {
    std::erase_if(superseded_, [&](const FrameRange& range) { return range.first >= *repeated; });
    const bool adjoins = !superseded_.empty() && superseded_.back().end == *repeated;
    if (!adjoins) superseded_.push_back({*repeated, index});
    superseded_.back().end = index;
    warnings.push_back(concat(header.place, ": step ", header.step.value_or(0),
                              " is repeated, as after a restart, so the frames from ", index,
                              " on supersede frame", index - *repeated > 1 ? "s " : " ", *repeated,
                              index - *repeated > 1 ? concat(" to ", index - 1) : ""));
  } else if (!has_steps || header.step <= last_step) {
    first_of_run_ = index;
    if (has_steps) {
      warnings.push_back(concat(header.place, ": step ", header.step.value_or(0),
                                " is repeated or out of order, but continues no earlier frame as a "
                                "restart would; every frame is kept"));
    }
  }
  steps_.push_back(header.step);
  last_cell_ = header.cell;
  return warnings;
}

bool History::begins_again(const Executor& exec, const FrameHeader& header,
                           const Reread& reread) const {
  if (reread(first_of_run_).header().cell != header.cell) return false;
  const std::vector<particles::Track> tracks =
      tracks_between(exec, first_of_run_, header.index, reread);
  return !tracks.empty() && std::ranges::all_of(tracks, [](const particles::Track& track) {
    return track.reference == track.current;
  });
}

void History::unflip(FrameHeader& header, bool centered) const {
  const auto& [first, flips] = *std::prev(flips_.upper_bound(header.index));
  header.flipped = flips.is_new && first == header.index;
  header.last_unknown_flip = flips.last_unknown;
  header.unflipped = header.cell;
  if (flips.product == identity<particles::max_dimension>()) return;
  const particles::Cell cell = open_if_flat(header.cell);
  header.unflipped = particles::with_vectors(
      cell, times(flips.product, particles::completed(cell).vectors), centered);
}

std::string describe_unknown_flip(std::string_view place, Index index) {
  return concat(place, ": the tilt moved so far before frame ", index,
                " that a box flip cannot be told from true shear, and the particles do not show "
                "which it was; pass --flips none if the box never flips, or --flips cells if the "
                "tilt moves by less than half the cell a frame");
}

}  // namespace amorpha::io
