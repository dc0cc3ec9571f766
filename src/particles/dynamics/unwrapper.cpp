#include <amorpha/core/spelling.hpp>

#include "core/cpu_backend.hpp"
#include "particles/dynamics/unwrapper_impl.hpp"

namespace amorpha::particles {

extern template struct UnwrapperKernels<Cuda>;

namespace {

[[noreturn]] void refuse_moved_rows(const TracedFrame& frame, std::string_view evidence) {
  throw InvalidArgument(concat(frame.name, ": the particles have no ids, and ", evidence,
                               ", as when rows are reordered. Give the frames ids (in LAMMPS, dump "
                               "id); if each row is one particle all the same, pass ",
                               spelled("match", "row")));
}

/// How far the particles have all moved together, if that is far: as when a run is recentred, or a
/// flip moves the origin. It is drift, and must not decide their images.
Vector<3> common_shift(const TracedHeader& from, const TracedHeader& to) {
  const Rounding<3> lattice(to.stored);
  const Matrix<3> map = head<3>(to.map);
  std::vector<Vector<3>> steps;
  for (const Pilot& pilot : to.pilots) {
    const auto before = std::ranges::find(from.pilots, pilot.id, &Pilot::id);
    if (before != from.pilots.end())
      steps.push_back(times(pilot.coordinates - before->coordinates, map));
  }
  if (steps.size() < to.pilots.size() / 2) return {};
  Vector<3> mean = lattice.nearest(steps[0]);
  for (const Vector<3>& step : steps) {
    const Vector<3> beside = lattice.nearest(step - steps[0]);
    if (lattice.longest_fraction(beside) > 0.25) return {};
    mean = mean + (1.0 / static_cast<double>(steps.size())) * beside;
  }
  if (lattice.longest_fraction(mean) < 0.2) return {};
  return times(mean, transposed(head<3>(reciprocal(to.map))));
}

void judge_step(const TracedFrame& frame, const StepDoubts& doubts) {
  if (doubts.near_half == 0) return;
  const TracedHeader& header = frame.header;
  const std::string some = concat(doubts.near_half, " of ", frame.size());
  if (!header.is_recorded) {
    throw InvalidArgument(concat(
        frame.name, ": ", some,
        " particles have moved by nearly half the cell since they were last seen, so their paths "
        "cannot be unwrapped. Use closer frames, or save xu or the image flags",
        header.rows_may_move ? " and ids" : "", "; if the positions are unwrapped already, pass ",
        switched_on("unwrapped")));
  }
  if (header.rows_may_move) refuse_moved_rows(frame, some + " rows jump across the cell");
  // True travellers end anywhere, and a slip by whole periods has one direction.
  const auto axes = std::ranges::count_if(doubts.returned_along, [](auto n) { return n > 0; });
  if (doubts.returned < 4 || doubts.returned <= doubts.travellers / 2 || axes < 2) return;
  throw InvalidArgument(concat(frame.name, ": ", counted(doubts.returned, "particle"),
                               " jump by whole periods of the cell, as when the image flags are "
                               "reset; pass ",
                               spelled("images", "nearest"), ", or choose ", spelled("frames"),
                               " on one side of this"));
}

}  // namespace

void Unwrapper::check_rows(const Executor& exec, const TracedFrame& frame) {
  const TracedHeader& header = frame.header;
  if (last_ && (header.is_matched_by_row || last_->is_matched_by_row)) {
    require(frame.size() == ids_->size(), frame.name, ": the frame has ", frame.size(),
            " particles and the one before it ", ids_->size(),
            "; without ids in both, they cannot be matched");
    if (header.rows_may_move && last_->rows_may_move &&
        (header.roster != last_->roster || header.row_types != last_->row_types))
      refuse_moved_rows(frame, "the type of a row changes");
  }
  if (row_check_ && row_check_->finds_reordering(exec, frame))
    refuse_moved_rows(frame, "rows jump far, and take the places of others");
}

void Unwrapper::follow(const Executor& exec, TracedFrames frames) {
  std::vector<std::shared_ptr<TracedFrame>> run;
  for (const std::shared_ptr<TracedFrame>& frame : frames) {
    TracedHeader& header = frame->header;
    if (frame->size() == 0) continue;
    const bool is_same_roster = last_ && header.roster == last_->roster;
    if (is_same_roster) {
      frame->ids = ids_;
      frame->bytes -= static_cast<double>(frame->size()) * sizeof(std::uint64_t);
    } else {
      step_through(exec, std::exchange(run, {}));
      slots_ = {};
    }
    if (!header.is_followed) check_rows(exec, *frame);
    ids_ = frame->ids;
    const std::optional<TracedHeader> before = std::exchange(last_, header);
    const bool is_open = std::ranges::count(header.stored.periodic, true) == 0;
    if (std::exchange(header.is_followed, true) || is_open) continue;
    header.is_recorded = trusts_record_ &= header.is_recorded;
    has_built_up_ |= sums_steps_ || !header.is_recorded;
    if (before && !header.is_recorded) shift_ = shift_ + common_shift(*before, header);
    frame->shift = shift_;
    run.push_back(frame);
  }
  step_through(exec, run);
  exec.synchronize();
}

void Unwrapper::step_through(const Executor& exec, TracedFrames frames) {
  if (frames.empty()) return;
  const std::vector<StepDoubts> doubts = dispatch(exec, [&]<class Backend>(Backend backend) {
    using Kernels = UnwrapperKernels<Backend>;
    const Index width = frames.front()->coordinates.extent(0) * (sums_steps_ ? 2 : 1);
    if (slots_.empty()) slots_ = Kernels::enroll(backend, *ids_, width, sightings_);
    return Kernels::step(backend, frames, slots_.data(), sums_steps_, sightings_);
  });
  for (std::size_t k = 0; k < frames.size(); ++k) {
    judge_step(*frames[k], doubts[k]);
    if (sums_steps_) frames[k]->header.map = identity<max_dimension>();
  }
}

}  // namespace amorpha::particles
