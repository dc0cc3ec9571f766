#include "workflow/runner/log.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <chrono>
#include <cmath>
#include <thread>

namespace amorpha::workflow {
namespace {

constexpr double not_logged = std::numeric_limits<double>::quiet_NaN();
constexpr std::array key_names{"step", "timestep", "frame"};

/// Whether the edges agree to the digits of a log, where both are known.
bool is_same_cell(const particles::CellMatrix& logged, const particles::Cell& cell, int dimension) {
  const double tolerance = 1e-6 * std::abs(cell.vectors[0][0]);
  for (int a = 0; a < dimension; ++a) {
    for (int b = 0; b <= a; ++b) {
      if (std::abs(logged[a][b] - cell.vectors[a][b]) > tolerance) return false;
    }
  }
  return true;
}

}  // namespace

Log::Log(const Executor& exec, const Plan& plan, const Reporter& reporter)
    : plan_(plan), reporter_(reporter), reader_(plan.writing.log) {
  if (io::Source{.paths = {plan.writing.log}}.is_pipe())
    throw UsageError(concat(spelled("log"), " must be a file, and not a pipe"));
  Lock lock(mutex_);
  await(exec, lock, [&] { return !rows_.empty(); });
  read_on();
  for (const io::ThermoBlock& block : reader_.blocks()) {
    for (const std::string& name : block.names) {
      if (name != key_name_ && name != "frame" && std::ranges::count(names_, name) == 0)
        names_.push_back(name);
    }
  }
  if (!rows_.empty() && !names_.empty()) return;
  throw FormatError(
      concat(plan.writing.log.string(),
             ": there is no thermo output with a step and "
             "another column; give a LAMMPS log, or a table of numbers with a header"));
}

void Log::read_on() const {
  std::error_code absent;
  const std::uintmax_t size = std::filesystem::file_size(plan_.writing.log, absent);
  if (size == size_ && !absent) return;
  reader_.read_on();
  size_ = size;
  recent_ = {};
  const std::vector<io::ThermoBlock>& blocks = reader_.blocks();
  for (std::size_t b = indexed_.first; b < blocks.size(); ++b) {
    const io::ThermoBlock& block = blocks[b];
    const auto named = std::ranges::find_first_of(key_names, block.names);
    key_name_ = block.is_from_log ? "step" : (named == key_names.end() ? "" : *named);
    for (Index row = b == indexed_.first ? indexed_.second : 0; row < block.rows(); ++row) {
      const auto key = key_name_.empty() ? static_cast<double>(row) : block.value(key_name_, row);
      if (key && !std::isnan(*key)) rows_.emplace(last_key_.emplace(*key), b, row);
    }
    if (block.written_as) rows_.emplace(last_key_.emplace(*block.written_as), b, block.rows() - 1);
    indexed_ = {b, block.rows()};
  }
}

// The writer of a pipe may itself be waiting for the job, so that wait must end.
void Log::await(const Executor& exec, Lock& lock, const std::function<bool()>& has_come) const {
  using Clock = std::chrono::steady_clock;
  constexpr double pipe_patience = 5.0;
  const Reading& reading = plan_.reading;
  const bool is_live = reading.follows || plan_.source.is_pipe();
  const double patience = reading.follows ? reading.idle_seconds.value_or(HUGE_VAL) : pipe_patience;
  const Clock::time_point start = Clock::now();
  // A program that supplies the frames writes its log on the job's own thread.
  if (plan_.source.supply) read_on();
  while (is_live) {
    try {
      read_on();
    } catch (const Error&) {
      if (!rows_.empty()) throw;  // Before that, the file may not be there yet.
    }
    if (has_come() || reader_.has_ended() || (size_ && given_up_size_ == size_)) return;
    const double waited = std::chrono::duration<double>(Clock::now() - start).count();
    if (waited > patience) break;
    if (waited > 1.0 && said_.insert("waiting").second) {
      reporter_.note(concat("waiting for ", plan_.writing.log.string(),
                            "; LAMMPS writes each row at once with 'thermo_modify flush yes'"));
    }
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    if (exec.stop_requested()) throw Interrupted();
    lock.lock();
  }
  given_up_size_ = size_;
}

std::optional<double> Log::key_of(const io::FrameHeader& frame) const {
  // The frame numbers of a table of particles are its steps.
  const bool counts_frames = std::ranges::count(frame.column_names, "frame", io::lower_case) > 0;
  const bool is_by_index =
      key_name_.empty() || (key_name_ == "frame" && !(counts_frames && frame.step));
  if (!is_by_index && !frame.step) return std::nullopt;
  return static_cast<double>(is_by_index ? frame.index : *frame.step);
}

auto Log::candidates(double key) const -> const std::vector<Candidate>& {
  if (recent_.first == key) return recent_.second;
  recent_ = {key, {}};
  const std::vector<io::ThermoBlock>& blocks = reader_.blocks();
  for (auto at = rows_.lower_bound({key, 0, 0}); at != rows_.end() && get<0>(*at) == key; ++at) {
    const auto& [its_key, b, row] = *at;
    const io::ThermoBlock& block = blocks[b];
    const bool is_last = row + 1 == block.rows();
    // A step that ends one run also starts the next, and is dumped only the first time.
    const bool is_repeat = row > 0 ? rows_.contains({key, b, row - 1})
                                   : b > 0 && !block.follows_dump &&
                                         rows_.contains({key, b - 1, blocks[b - 1].rows() - 1});
    int merit = 0;
    for (const bool sign : {is_last && block.written_as == key, block.has_dump,
                            is_last || !block.is_minimization, !is_repeat}) {
      merit = 2 * merit + (sign ? 1 : 0);
    }
    Candidate& added = recent_.second.emplace_back(Candidate{b, row, merit, {}});
    for (std::size_t a = 0; a < 3; ++a) {
      for (std::size_t c = 0; c <= a; ++c)
        added.cell[a][c] =
            block.value({c == a ? 'l' : "xyz"[c], "xyz"[a]}, row).value_or(not_logged);
    }
  }
  return recent_.second;
}

const std::vector<std::pair<Index, particles::Cell>>& Log::frames_at(
    const Executor& exec, const io::FrameHeader& frame) const {
  if (frame.index >= scanned_) {
    const Reading& reading = plan_.reading;
    io::ReadOptions options;
    if (!reading.box.lengths.empty()) options.box = reading.box;
    options.undo_flips = false;
    options.supplement = reading.supplement;
    io::Trajectory trajectory = io::Trajectory::open(plan_.source, options);
    try {
      for (; const auto header = trajectory.header(exec.host(), scanned_); ++scanned_)
        frames_[header->step.value_or(0)].emplace_back(scanned_, header->cell);
    } catch (const FormatError&) {  // NOLINT(bugprone-empty-catch): it comes again in its turn.
    }
  }
  return frames_[frame.step.value_or(0)];
}

auto Log::choose(const Executor& exec, const io::FrameHeader& frame, double key,
                 bool is_in_source) const -> std::optional<Candidate> {
  const int dimension = frame.cell.dimension;
  const auto fits = [&](const Candidate& row) {
    return is_same_cell(row.cell, frame.cell, dimension);
  };
  const std::vector<Candidate>& all = candidates(key);
  const bool has_fit = std::ranges::any_of(all, fits);
  std::vector<const Candidate*> best;
  for (const Candidate& row : all) {
    if (has_fit && !fits(row)) continue;
    if (!best.empty() && row.merit > best[0]->merit) best.clear();
    if (best.empty() || row.merit == best[0]->merit) best.push_back(&row);
  }
  if (best.size() == 1) return *best[0];
  if (best.empty() || !is_in_source) return std::nullopt;
  if (!can_read_again(plan_.source)) {
    throw FormatError(concat(frame.place, ": ", plan_.writing.log.string(), " has the step ",
                             static_cast<std::int64_t>(key), " in ", best.size(),
                             " runs, and only a trajectory in files shows which is this frame's; "
                             "give a log of just the run that was dumped"));
  }
  // The frames with this step take its rows in turn. Rows to spare are from before the dump began.
  Index earlier = 0;
  Index frames = 0;
  for (const auto& [index, cell] : frames_at(exec, frame)) {
    if (has_fit && !is_same_cell(best[0]->cell, cell, dimension)) continue;
    ++frames;
    earlier += index < frame.index ? 1 : 0;
  }
  const Index place = earlier + std::max<Index>(std::ssize(best) - std::max<Index>(frames, 1), 0);
  return place < std::ssize(best) ? std::optional(*best[place]) : std::nullopt;
}

std::map<std::string, double> Log::values_at(const Executor& exec, const io::FrameHeader& frame,
                                             bool is_reference) const {
  const bool is_in_source = !is_reference || plan_.reading.reference_file.empty();
  const std::string path = plan_.writing.log.string();
  Lock lock(mutex_);
  std::optional<double> key = key_of(frame);
  if (!key && is_in_source) {
    throw FormatError(concat(frame.place, ": the frame has no step to look up in ", path,
                             "; give a table with a row for each frame, and no column step"));
  }
  const bool is_by_step = key_name_ == "step" || key_name_ == "timestep";
  if (!is_in_source && !is_by_step) key.reset();
  if (key && !is_reference)
    await(exec, lock, [&] { return !candidates(*key).empty() || last_key_ > key; });
  const std::optional<Candidate> found =
      key ? choose(exec, frame, *key, is_in_source) : std::nullopt;
  if (!found && !is_reference && said_.insert("lacking").second) {
    reporter_.warn(concat(frame.place, ": ", path, " has no row for ",
                          is_by_step ? "step " : "frame ", static_cast<std::int64_t>(*key),
                          "; such frames get NaN in its columns"));
  }
  std::map<std::string, double> values;
  for (const std::string& name : names_) {
    values[name] = found
                       ? reader_.blocks()[found->block].value(name, found->row).value_or(not_logged)
                       : not_logged;
  }
  return values;
}

}  // namespace amorpha::workflow
