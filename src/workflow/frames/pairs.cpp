#include "workflow/frames/pairs.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

/// The most frames kept in memory for a lag.
constexpr Index longest_kept_lag = 4;

io::ReadOptions read_options_of(const StrainJob& job, const Reporter& reporter) {
  return {.box = job.box,
          .periodic = job.periodic,
          .undo_flips = job.undo_flips,
          .flip_evidence = job.flip_evidence,
          .warn = reporter.warn};
}

Index lag_of(const StrainJob& job) {
  const Lag* lag = std::get_if<Lag>(&job.reference);
  return lag != nullptr ? lag->frames : 0;
}

void check_cell_source(const StrainJob& job, const io::FrameHeader& reference,
                       const io::FrameHeader& current) {
  const bool is_open = job.periodic == std::array{false, false, false};
  for (const io::FrameHeader* header : {&reference, &current}) {
    if (!header->cell_was_given || job.box || is_open) continue;
    throw UsageError(concat(header->place,
                            ": the file has no cell; give one with --box Lx,Ly[,Lz], "
                            "or pass --periodic none"));
  }
  if (job.box && !reference.cell_was_given && !current.cell_was_given) {
    throw UsageError(concat(current.place, ": the file has its own cell, so --box does not apply"));
  }
}

/// In the ranges that end by `index`.
Index frames_below(const std::vector<io::FrameRange>& ranges, Index index) {
  Index count = 0;
  for (const io::FrameRange& range : ranges) {
    if (range.end <= index) count += range.end - range.first;
  }
  return count;
}

}  // namespace

FramePairs::FramePairs(const Executor& exec, const StrainJob& job, const Reporter& reporter,
                       Restarts restarts)
    : job_(job),
      lag_(lag_of(job)),
      read_options_(read_options_of(job, reporter)),
      ahead_(open(exec)),
      selection_(job.frames, lag_, [&] { return ahead_.count(exec); }),
      superseded_(ahead_.superseded()) {
  read_options_.warn = {};  // The second reader would only repeat the first.
  if (!fixed_reference_) {
    // A trajectory always has a first frame, or fails to read. Most jobs start with it.
    initial_cell_ = recent_.emplace_back(fetch(exec, 0))->header().cell;
  }
  const Index* wanted = std::get_if<Index>(&job.reference);
  const Index index =
      wanted == nullptr ? 0 : (*wanted < 0 ? *wanted + ahead_.count(exec) : *wanted);
  leave_out_superseded(exec, index, restarts);
  if (wanted != nullptr) {
    if (index >= 0) fixed_reference_ = fetch(exec, index);
    if (!fixed_reference_) refuse_index(exec, concat("there is no reference frame ", *wanted));
    recent_ = {fixed_reference_};
  }
  std::optional<FramePair> first = read(exec, 0);
  if (!first)
    refuse_index(exec, lag_ > 0 ? concat("no frame is selected at a lag of ", lag_)
                                : "no frame is selected");
  first_ = std::move(*first);
  check_cell_source(job, first_.reference->header(), first_.current->header());
}

void FramePairs::leave_out_superseded(const Executor& exec, Index reference, Restarts restarts) {
  const auto count = [&] { return ahead_.count(exec); };
  if (restarts == Restarts::scan && selection_.step() > 0) {
    const std::optional<Index> size = selection_.size();
    const Index last = size ? selection_.frame(std::max<Index>(*size - 1, 0)).value_or(0)
                            : std::numeric_limits<Index>::max();
    try {
      static_cast<void>(ahead_.header(exec, std::max(last, reference)));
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
  selection_ = Selection(job_.frames, moved_by(0, std::min(lag_, Index{1} << 60)), count);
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
  return frames_below(superseded_, selection_.frame(number).value_or(0));
}

io::Trajectory FramePairs::open(const Executor& exec) {
  if (const auto* path = std::get_if<std::filesystem::path>(&job_.reference)) {
    io::ReadOptions silent = read_options_;
    silent.warn = {};
    const io::FrameHeader first = io::Trajectory(job_.inputs, silent).header(exec, 0).value();
    io::ReadOptions options = read_options_;
    if (options.box) options.box->shear = job_.reference_shear;
    // A data file or a table does not say which axes are periodic.
    const auto& periodic = first.cell.periodic;
    options.periodic = {periodic[0], periodic[1], periodic[2]};
    io::Trajectory source({*path}, options);
    reference_files_ = source.files();
    fixed_reference_ = std::make_shared<InputFrame>(source.read(exec, 0).value());
    initial_cell_ = fixed_reference_->header().cell;
    if (job_.box || !fixed_reference_->header().cell_was_given)
      read_options_.preceding_cell = initial_cell_;
  }
  return io::Trajectory(job_.inputs, read_options_);
}

void FramePairs::refuse_index(const Executor& exec, std::string_view cause) {
  throw UsageError(concat(cause, ": the input has ", counted(ahead_.count(exec), "frame"),
                          ", numbered from 0",
                          superseded_.empty() ? "" : ", of which a restart supersedes some"));
}

std::shared_ptr<InputFrame> FramePairs::fetch(const Executor& exec, Index index, bool may_lag) {
  for (const std::shared_ptr<InputFrame>& frame : recent_) {
    if (frame->header().index == index) return frame;
  }
  io::Trajectory* reader = &ahead_;
  if (may_lag && index < ahead_.position()) {
    reader = behind_ ? &*behind_ : &behind_.emplace(job_.inputs, read_options_);
  }
  std::optional<io::RawFrame> raw = reader->read(exec, index);
  if (ahead_.superseded() != superseded_) throw RestartFound();
  return raw ? std::make_shared<InputFrame>(std::move(*raw)) : nullptr;
}

std::optional<FramePair> FramePairs::read(const Executor& exec, Index number) {
  if (FramePair first = std::exchange(first_, {}); first.current && number == 0) return first;
  const std::optional<Index> index = selection_.frame(number);
  if (!index) pass_rest_of_selection(exec);
  if (!index || *index < lag_) return std::nullopt;
  FramePair pair{.number = number, .reference = fixed_reference_, .current = {}};
  const Index earlier = moved_by(*index, -lag_);
  if (lag_ > 0) pair.reference = fetch(exec, earlier, true);
  pair.current = fetch(exec, *index);
  if (!pair.reference || !pair.current) return std::nullopt;
  pair.fraction_done = fraction_done(number + 1);

  if (keeps_frames()) recent_.push_back(pair.current);
  std::erase_if(recent_, [&](const auto& frame) { return frame->header().index <= earlier; });
  return pair;
}

bool FramePairs::keeps_frames() const {
  const Index step = selection_.step();
  return lag_ > 0 && step > 0 && lag_ % step == 0 && lag_ / step <= longest_kept_lag;
}

// Only the first frames of a run need their references parsed anew, but its output waits in memory.
Index FramePairs::longest_run() const {
  constexpr Index most_frames = 16;
  constexpr Index most_rows = 1'000'000;
  if (!keeps_frames()) return 1;
  const Index rows = job_.output.empty() ? 0 : first_.current->header().count;
  return std::clamp<Index>(most_rows / (rows + 1), 1, most_frames);
}

void FramePairs::pass_rest_of_selection(const Executor& exec) {
  if (selection_.step() < 0 || selection_.size().value_or(0) == 0) return;
  const Index last = selection_.frame(*selection_.size() - 1).value();
  if (last >= ahead_.position()) static_cast<void>(ahead_.header(exec, last));
}

std::vector<std::filesystem::path> FramePairs::files() const {
  std::vector<std::filesystem::path> all = ahead_.files();
  all.insert(all.end(), reference_files_.begin(), reference_files_.end());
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
