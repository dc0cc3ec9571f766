#include "workflow/frames/pairs.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <amorpha/particles/time_average.hpp>
#include <cmath>
#include <limits>
#include <utility>

#include "io/byte_stream.hpp"
#include "io/pipe.hpp"
#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

/// The most frames kept in memory for a lag, if the source can give them again. As many as a
/// window has are kept too, since a second reader would hold a window of its own.
constexpr Index longest_kept_lag = 4;

io::ReadOptions read_options_of(const Reading& reading, const Reporter& reporter) {
  return {.box = reading.box.lengths.empty() ? std::nullopt : std::optional(reading.box),
          .periodic = reading.periodic,
          .undo_flips = reading.followed_flips().has_value(),
          .flip_evidence = reading.followed_flips().value_or(io::FlipEvidence::automatic),
          .warn = reporter.warn,
          .reads_ahead = true,
          .supplement = reading.supplement,
          .is_growing = reading.follows};
}

/// In the ranges that end by `index`.
Index frames_below(const std::vector<io::FrameRange>& ranges, Index index) {
  Index count = 0;
  for (const io::FrameRange& range : ranges) {
    if (range.end <= index) count += range.end - range.first;
  }
  return count;
}

/// Formats differ in their units, as nm and Å do, by more than any strain between two frames.
void check_units(const io::FrameHeader& reference, const io::FrameHeader& first) {
  constexpr double largest_ratio = 4.0;
  const auto ratio = [&](std::size_t a) {
    return first.cell.vectors[a][a] / reference.cell.vectors[a][a];
  };
  if (reference.cell_was_given || first.cell_was_given || !first.cell.periodic[0] ||
      !first.cell.periodic[1])
    return;
  if (std::min(ratio(0), ratio(1)) > largest_ratio ||
      std::max(ratio(0), ratio(1)) < 1.0 / largest_ratio) {
    throw UsageError(concat(
        first.place, ": the cell is ", ratio(0), " times as long as that in ", reference.place,
        ", so their units differ; bring the trajectory to the reference's with ",
        spelled("scale")));
  }
}

}  // namespace

FramePairs::FramePairs(const Executor& exec, const io::Source& source, const Reading& reading,
                       const Reporter& reporter, Restarts restarts)
    : source_(source),
      reading_(reading),
      lag_(reading.lag),
      before_(particles::window_center(reading.average)),
      after_(reading.average - 1 - before_),
      averager_(reading, reporter),
      is_pipe_(source.is_pipe()),
      note_(reporter.note),
      read_options_(read_options_of(reading, reporter)),
      ahead_(open(exec)),
      selection_(reading.frames, lag_, [&] { return count_frames(exec); }),
      superseded_(ahead_.superseded()) {
  read_options_.warn = {};  // The second reader would only repeat the first.
  const bool starts_in_input = reading.compares && !fixed_reference_;
  if (starts_in_input || (reading.measures_cell_strain && !reading.compares)) {
    const std::shared_ptr<LazySnapshot> start = fetch_stored(exec, 0, false);
    if (!start) refuse_index(exec, "no frame is selected");
    initial_cell_ = start->header().unflipped;
    if (reading.average > 1) {
      last_windows_[1] = {start};
    } else {
      recent_ = {start};
    }
  }
  const Index wanted = starts_in_input ? reading.reference_frame : 0;
  const Index index = wanted < 0 ? wanted + count_frames(exec) : wanted;
  leave_out_superseded(exec, index, restarts);
  if (starts_in_input && lag_ == 0) {
    if (index >= 0) fixed_reference_ = fetch(exec, wanted == 0 ? moved_by(0, before_) : index);
    if (!fixed_reference_) refuse_index(exec, concat("there is no reference frame ", wanted));
    recent_ = {fixed_reference_};
  }
  std::optional<FramePair> first = read(exec, 0);
  if (!first)
    refuse_index(exec, lag_ > 0 ? concat("no frame is selected at a lag of ", lag_)
                                : "no frame is selected");
  first_ = std::move(*first);
  check_cell_source();
  if (reading.average > 1) describe_windows(reporter);
}

void FramePairs::describe_windows(const Reporter& reporter) const {
  const Index size = reading_.average;
  const bool has_first_as_reference =
      fixed_reference_ && reading_.reference_file.empty() && reading_.reference_frame == 0;
  reporter.note(concat("positions are averaged over ", size, " frames, which leaves out ",
                       before_ > 0 ? concat("the first ", before_, " and ") : "", "the last ",
                       after_, " of the input",
                       has_first_as_reference
                           ? concat("; the reference is frame ", fixed_reference_->header().index)
                           : ""));
  if (lag_ > 0 && lag_ < size) {
    reporter.warn(concat("the two windows of a pair overlap, so a pair shows only ", lag_, "/",
                         size, " of a sudden rearrangement's motion; a ", spelled("lag"), " of ",
                         size, " or more keeps them apart"));
  }
  if (has_single_reference_) {
    reporter.warn(concat(fixed_reference_->header().place,
                         ": the reference file has one frame, which is taken without averaging"));
  }
}

Index FramePairs::count_frames(const Executor& exec) {
  if (reading_.follows || is_pipe_) {
    throw UsageError(concat("frames cannot be counted from the end of ",
                            is_pipe_ ? "a pipe" : "an input that is followed"));
  }
  if (!is_one_pass()) return ahead_.count(exec);
  throw UsageError(
      "frames cannot be counted from the end of a source that gives them only once; pass a list of "
      "them");
}

void FramePairs::check_cell_source() const {
  const io::FrameHeader& current = first_.current->header();
  const io::FrameHeader& reference = first_.reference ? first_.reference->header() : current;
  const bool is_open = (!reading_.needs_cell && reading_.average == 1) ||
                       reading_.periodic == std::array{false, false, false};
  for (const io::FrameHeader* header : {&reference, &current}) {
    if (!header->cell_was_given || header->is_supplied || read_options_.box || is_open) continue;
    if (!reading_.supplement.cells.empty() && header->cell.vectors != particles::CellMatrix{})
      continue;
    throw UsageError(concat(header->place, ": the file has no cell; pass ",
                            spelled("periodic", "none", "False"),
                            " for open space, as in an experiment, or give a periodic one with ",
                            spelled("box", "Lx,Ly[,Lz]", "(Lx, Ly[, Lz])")));
  }
  if (read_options_.box && !reference.cell_was_given && !current.cell_was_given) {
    throw UsageError(concat(current.place, ": the file has its own cell, so ", spelled("box"),
                            " does not apply"));
  }
}

void FramePairs::leave_out_superseded(const Executor& exec, Index reference, Restarts restarts) {
  const auto count = [&] { return ahead_.count(exec); };
  if (restarts == Restarts::scan && selection_.step() > 0) {
    const std::optional<Index> size = selection_.size();
    const Index last = size ? selection_.frame(std::max<Index>(*size - 1, 0)).value_or(0)
                            : std::numeric_limits<Index>::max();
    try {
      // A restart within the last window moves its end.
      const Index needed = std::min(std::max({last, reference, before_}), Index{1} << 60);
      for (Index end = -1; end != moved_by(needed, after_) && (end < 0 || after_ > 0);) {
        end = moved_by(needed, after_);
        static_cast<void>(ahead_.header(exec, end));
        superseded_ = ahead_.superseded();
      }
      last_scanned_ = std::min(last, ahead_.position() - 1);
    } catch (const FormatError&) {  // NOLINT(bugprone-empty-catch): it comes again in its turn.
    }
  }
  superseded_ = ahead_.superseded();
  for (const io::FrameRange& range : superseded_) {
    if (reference < range.first || reference >= range.end) continue;
    throw UsageError(concat("the reference, frame ", reference,
                            ", is superseded by the restart at frame ", range.end,
                            "; choose one before ", range.first, " or from ", range.end, " on"));
  }
  selection_ =
      Selection(reading_.frames, moved_by(0, std::min(lag_, Index{1} << 60) + before_), count);
  if (selection_.step() < 0) selection_.start_by(moved_by(count() - 1, -after_));
  selection_.leave_out(superseded_);
}

Index FramePairs::moved_by(Index index, Index count) const {
  Index rank = index + count - frames_below(superseded_, index);
  for (const io::FrameRange& range : superseded_) {
    if (range.first <= rank) rank += range.end - range.first;
  }
  return rank;
}

Index FramePairs::superseded_before(Index number) const {
  return frames_below(superseded_, moved_by(selection_.frame(number).value_or(0), after_));
}

std::string FramePairs::slice_of(Index frames) const {
  const Index step = selection_.step();
  const Index stop = selection_.frame(frames - 1).value() + (step > 0 ? 1 : -1);
  return concat(selection_.frame(0).value(), ":", stop < 0 ? "" : concat(stop),
                step == 1 ? "" : concat(":", step));
}

io::Trajectory FramePairs::open(const Executor& exec) {
  std::optional<io::Trajectory> probe;  // It keeps a pipe's first frame until that is read again.
  if (!reading_.reference_file.empty()) {
    if (source_.supply) throw UsageError("a reference file needs files as input");
    io::ReadOptions silent = read_options_;
    silent.warn = {};
    silent.reads_ahead = false;
    const io::FrameHeader first =
        await(exec, probe.emplace(io::Trajectory::open(source_, silent)), 0).value().header();
    io::ReadOptions options = read_options_;
    options.is_growing = false;
    const io::Trajectory plain({reading_.reference_file});
    // One in another format has its own names, units and ids.
    const bool is_other_format = plain.format() != probe->format() && plain.format() != "pipe";
    if (is_other_format) options.supplement = {.atom_style = options.supplement.atom_style};
    if (options.box) {
      options.box->shear = reading_.reference_shear;
      options.supplement.cells.clear();
    }
    // A data file or a table does not say which axes are periodic.
    const auto& periodic = first.cell.periodic;
    options.periodic = {periodic[0], periodic[1], periodic[2]};
    io::Trajectory file({reading_.reference_file}, options);
    reference_files_ = file.files();
    fixed_reference_ = read_reference(exec, file);
    initial_cell_ = fixed_reference_->header().cell;
    if (is_other_format) check_units(fixed_reference_->header(), first);
    if (read_options_.box || !options.supplement.cells.empty() ||
        !fixed_reference_->header().cell_was_given)
      read_options_.preceding_cell = initial_cell_;
  }
  return io::Trajectory::open(source_, read_options_);
}

std::shared_ptr<LazySnapshot> FramePairs::read_reference(const Executor& exec,
                                                         io::Trajectory& file) {
  Window window;
  while (std::ssize(window) < reading_.average) {
    std::optional<io::RawFrame> raw = file.read(exec, std::ssize(window));
    if (!raw) break;
    window.push_back(std::make_shared<LazySnapshot>(std::move(*raw)));
  }
  has_single_reference_ = window.size() == 1;
  if (has_single_reference_) return window[0];
  const std::string& place = window.at(0)->header().place;
  if (std::ssize(window) < reading_.average || !file.superseded().empty()) {
    throw UsageError(concat(place, ": the reference file must have one frame, or start with the ",
                            reading_.average, " in a row that ", spelled("average"), " asks for"));
  }
  return std::make_shared<LazySnapshot>(std::move(window), averager_);
}

void FramePairs::refuse_index(const Executor& exec, std::string_view cause) {
  const std::string windows = concat("; ", spelled("average"), " needs ", counted(before_, "frame"),
                                     " before each one and ", after_, " after it");
  throw UsageError(concat(cause, ": the input has ", counted(ahead_.count(exec), "frame"),
                          ", numbered from 0",
                          superseded_.empty() ? "" : ", of which a restart supersedes some",
                          reading_.average > 1 ? windows : ""));
}

std::shared_ptr<LazySnapshot> FramePairs::fetch(const Executor& exec, Index index, bool may_lag) {
  for (const std::shared_ptr<LazySnapshot>& frame : recent_) {
    if (frame->header().index == index) return frame;
  }
  if (second_ && second_->header().index == index) return std::exchange(second_, nullptr);
  return reading_.average > 1 ? fetch_window(exec, index, may_lag)
                              : fetch_stored(exec, index, may_lag);
}

std::shared_ptr<LazySnapshot> FramePairs::fetch_window(const Executor& exec, Index index,
                                                       bool may_lag) {
  if (moved_by(index, -before_) < 0) return nullptr;
  Window window;
  for (Index offset = -before_; offset <= after_; ++offset) {
    std::shared_ptr<LazySnapshot> frame = fetch_stored(exec, moved_by(index, offset), may_lag);
    if (!frame) break;
    window.push_back(std::move(frame));
  }
  last_windows_.at(may_lag ? 1 : 0) = window;  // Also a part, which a pipe cannot give again.
  if (std::ssize(window) < reading_.average) return nullptr;
  return std::make_shared<LazySnapshot>(std::move(window), averager_);
}

std::shared_ptr<LazySnapshot> FramePairs::fetch_stored(const Executor& exec, Index index,
                                                       bool may_lag) {
  const auto index_of = [](const auto& frame) { return frame->header().index; };
  for (const Window& window : last_windows_) {
    const auto found = std::ranges::lower_bound(window, index, {}, index_of);
    if (found != window.end() && index_of(*found) == index) return *found;
  }
  io::Trajectory* reader = &ahead_;
  if (may_lag && index < ahead_.position() && !source_.supply && !is_pipe_) {
    reader = behind_ ? &*behind_ : &behind_.emplace(io::Trajectory::open(source_, read_options_));
  }
  std::optional<io::RawFrame> raw = await(exec, *reader, index);
  if (ahead_.superseded() != superseded_) throw RestartFound();
  return raw ? std::make_shared<LazySnapshot>(std::move(*raw)) : nullptr;
}

std::optional<io::RawFrame> FramePairs::await(const Executor& exec, io::Trajectory& reader,
                                              Index index) {
  std::optional<io::RawFrame> raw = reader.read(exec, index);
  while (!raw && reading_.follows) {
    if (note_) std::exchange(note_, {})("waiting for more frames; Ctrl-C finishes the output");
    is_waiting_ = true;
    if (!reader.wait_for_more(exec, reading_.idle_seconds.value_or(HUGE_VAL))) break;
    raw = reader.read(exec, index);
  }
  is_waiting_ = false;
  return raw;
}

bool FramePairs::leaves_plane(const Executor& exec) {
  if (source_.supply || !io::has_z(first_.current->header())) return false;
  if (first_.current->leaves_plane(exec)) return true;
  try {
    const std::optional<Index> next = selection_.frame(1);
    // A frame between the first two may be needed as a reference.
    if (next && (!is_pipe_ || lag_ % selection_.step() == 0)) second_ = fetch(exec, *next);
    if (second_ && second_->leaves_plane(exec)) return true;
    const auto last = last_scanned_ > next ? ahead_.read(exec, *last_scanned_) : std::nullopt;
    return last && last->leaves_plane(exec);
  } catch (const FormatError&) {
    return false;  // It comes again in its turn.
  }
}

std::optional<FramePair> FramePairs::read(const Executor& exec, Index number) {
  number_ = number;
  if (FramePair first = std::exchange(first_, {}); first.current && number == 0) return first;
  const std::optional<Index> index = selection_.frame(number);
  if (!index) pass_rest_of_selection(exec);
  if (!index || *index < lag_) return std::nullopt;
  FramePair pair{.number = number, .reference = fixed_reference_, .current = {}};
  const Index earlier = moved_by(*index, -lag_);
  if (lag_ > 0) pair.reference = fetch(exec, earlier, true);
  if (pair.reference && lag_ > 0 && is_one_pass()) keep_references(exec, earlier, *index);
  pair.current = fetch(exec, *index);
  if ((reading_.compares && !pair.reference) || !pair.current) return std::nullopt;
  pair.fraction_done = fraction_done(number + 1);

  if (keeps_frames()) recent_.push_back(pair.current);
  std::erase_if(recent_, [&](const auto& frame) { return frame->header().index <= earlier; });
  return pair;
}

void FramePairs::keep_references(const Executor& exec, Index earlier, Index current) {
  const Index step = selection_.step();
  const Index last_kept =
      recent_.empty() ? earlier : std::max(earlier, recent_.back()->header().index);
  for (Index index = last_kept + step; step > 0 && index < current; index += step) {
    std::shared_ptr<LazySnapshot> frame = fetch(exec, index);
    if (!frame) return;
    recent_.push_back(std::move(frame));
  }
}

bool FramePairs::keeps_frames() const {
  const Index step = selection_.step();
  return lag_ > 0 && step > 0 && lag_ % step == 0 &&
         (lag_ / step <= std::max(longest_kept_lag, reading_.average) || is_one_pass());
}

// Only the first frames of a run need their references and windows parsed anew, but its output
// waits in memory.
Index FramePairs::longest_run(bool writes_particles) const {
  constexpr Index most_held_rows = 1'000'000;
  const Index sharing_windows = (reading_.average - 1) / std::abs(selection_.step());
  if (!keeps_frames() && sharing_windows == 0) return 1;
  const Index most_frames = std::max<Index>(16, 4 * sharing_windows);
  const Index rows = writes_particles ? first_.current->header().count : 0;
  return std::clamp<Index>(most_held_rows / (rows + 1), 1, most_frames);
}

double FramePairs::expected_frames() const {
  const auto selected =
      static_cast<double>(selection_.size().value_or(std::numeric_limits<Index>::max()));
  constexpr double usual_live_run = 100.0;
  if (is_pipe_ || reading_.follows) return std::clamp(selected, 1.0, usual_live_run);
  if (selection_.step() < 0) return std::max(1.0, selected);
  const double all =
      static_cast<double>(ahead_.position()) / std::max(ahead_.fraction_read(), 1e-12);
  const double left = std::round(all) - static_cast<double>(first_.current->header().index);
  return std::max(1.0,
                  std::min(selected, std::ceil(left / static_cast<double>(selection_.step()))));
}

bool FramePairs::is_compressed() const {
  return !is_pipe_ && io::ByteStream(ahead_.files().at(0)).is_compressed();
}

void FramePairs::pass_rest_of_selection(const Executor& exec) {
  if (selection_.step() < 0 || selection_.size().value_or(0) == 0 || is_pipe_) return;
  const Index last = selection_.frame(*selection_.size() - 1).value();
  if (last >= ahead_.position()) static_cast<void>(ahead_.header(exec, last));
}

std::vector<std::filesystem::path> FramePairs::files() const {
  std::vector<std::filesystem::path> all = ahead_.files();
  all.insert(all.end(), reference_files_.begin(), reference_files_.end());
  if (const std::filesystem::path& topology = reading_.supplement.topology; !topology.empty())
    std::ranges::copy(io::Trajectory({topology}).files(), std::back_inserter(all));
  if (!reading_.supplement.cells.empty()) all.push_back(reading_.supplement.cells);
  std::erase_if(all, io::is_pipe);
  return all;
}

double FramePairs::fraction_done(Index frames) const {
  const double of_slice =
      selection_.size() ? static_cast<double>(frames) / static_cast<double>(*selection_.size())
                        : 0.0;
  return std::min(1.0,
                  selection_.step() < 0 ? of_slice : std::max(of_slice, ahead_.fraction_read()));
}

}  // namespace amorpha::workflow
