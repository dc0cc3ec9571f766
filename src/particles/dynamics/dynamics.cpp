// The lags follow from the steps of the whole run, so the first pass only gathers frames. If they
// fit in memory it is the only one; otherwise each later pass serves as many origins as fit.

#include <algorithm>
#include <utility>

#include "core/batch.hpp"
#include "particles/dynamics/unwrapper.hpp"
#include "particles/dynamics/window.hpp"

namespace amorpha::particles {
namespace {

void check_options(const Cell& first, const DynamicsOptions& options) {
  const auto check_scale = [](std::string_view name, double value) {
    require(value >= 1e-60 && value <= 1e60, "dynamics: ", name, " is ", value,
            ", but must be between 1e-60 and 1e60");
  };
  require(first.dimension == 2 || first.dimension == 3, "dynamics: there are ", first.dimension,
          " dimensions, but must be 2 or 3");
  check_scale("q", options.q);
  check_scale("the overlap length", options.overlap);
  if (options.timestep != 0.0) check_scale("the timestep", options.timestep);
  require(std::ssize(options.lags) <= max_lags, "dynamics: there are ", options.lags.size(),
          " lags, but the limit is ", max_lags);
  for (const Index lag : options.lags)
    require(lag >= 1, "dynamics: a lag is ", lag, ", but must be at least 1");
  require(options.origins >= 0, "dynamics: origins is ", options.origins,
          ", but must not be negative");
  require(options.types >= 0 && options.types <= max_dynamics_types, "dynamics: there are ",
          options.types, " types, but curves by type take at most ", max_dynamics_types);
  require(options.memory >= 0.0, "dynamics: the memory is ", options.memory,
          ", but must not be negative");
  if (!options.van_hove) return;
  const auto [bins, rmax] = *options.van_hove;
  if (rmax != 0.0) check_scale("the Van Hove function's rmax", rmax);
  require(bins >= 1 && bins <= max_van_hove_bins, "dynamics: the Van Hove function has ", bins,
          " bins, but must have 1 to ", max_van_hove_bins);
}

}  // namespace

class DynamicsAverage::State {
 public:
  State(const Cell& cell, DynamicsOptions given)
      : first(material_cell(cell)), options(std::move(given)), unwrapper_(options.affine, true) {}

  void add(const Executor& exec, std::shared_ptr<TracedFrame> frame) {
    require(!is_done_, "dynamics: a frame was added after the last pass");
    arrived_bytes_ += frame->bytes;
    arrived_.push_back(std::move(frame));
    // A GPU unwraps many small frames in one launch; the CPU has each in its cache now.
    constexpr double launch_bytes = 0x1p25;
    if (!exec.is_cuda() || arrived_bytes_ >= std::min(launch_bytes, options.memory / 16.0))
      take_arrived(exec);
  }

  std::optional<Pass> end_pass(const Executor& exec) {
    if (is_done_) return std::nullopt;
    take_arrived(exec);
    if (timeline_) {
      require(next_ >= end_, "dynamics: a pass ended at frame ", next_, " instead of ", end_);
    } else {
      plan(exec);
    }
    Index origin = 0;
    if (window_) {
      window_->flush(exec);
      origin = window_->end_origin();
    }
    window_.reset();
    const bool starts_at_origin = is_spilled_ || !builds_up_;
    unwrapper_ = Unwrapper(options.affine, false);
    is_done_ = origin == timeline_->frames();
    if (is_done_) return std::nullopt;
    window_.emplace(*timeline_, *sums_, origin, options.memory);
    next_ = starts_at_origin ? origin : 0;
    end_ = 0;
    for (Index k = origin; k < timeline_->frames(); ++k) {
      if (timeline_->last_target(k) > k) end_ = std::max(end_, timeline_->last_target(k) + 1);
    }
    return Pass{next_, end_};
  }

  [[nodiscard]] Dynamics result() const {
    require(is_done_, "dynamics: the result needs end_pass() to have given nothing");
    return sums_->result(*timeline_);
  }

  // NOLINTBEGIN(*-non-private-member-variables-in-classes)
  const Cell first;
  const DynamicsOptions options;
  // NOLINTEND(*-non-private-member-variables-in-classes)

 private:
  void take_arrived(const Executor& exec) {
    if (arrived_.empty()) return;
    const Index worth = arrived_.front()->size() / least_rows_per_thread;
    unwrapper_.follow(
        exec.with_threads(static_cast<int>(std::clamp<Index>(worth, 1, exec.threads()))), arrived_);
    for (std::shared_ptr<TracedFrame>& frame : arrived_) {
      if (!timeline_) {
        gather(exec, std::move(frame));
      } else if (next_ < end_) {
        window_->add(exec, next_++, std::move(frame));
      }
    }
    arrived_.clear();
    arrived_bytes_ = 0.0;
  }

  void gather(const Executor& exec, std::shared_ptr<TracedFrame> frame) {
    stamps_.add(frame->header);
    gathered_bytes_ += frame->bytes;
    gathered_.push_back(std::move(frame));
    fits_ &= gathered_bytes_ <= options.memory || gathered_.size() <= 2;
    if (fits_) return;
    is_spilled_ = options.spill != nullptr;
    for (const auto& each : std::exchange(gathered_, {})) {
      if (is_spilled_) options.spill(pack(exec, *each));
    }
  }

  /// Also sums the frames, if they are all at hand.
  void plan(const Executor& exec) {
    builds_up_ = unwrapper_.has_built_up();
    timeline_.emplace(std::exchange(stamps_, {}), options);
    sums_.emplace(first, timeline_->lags().size(), options);
    if (!fits_) return;
    window_.emplace(*timeline_, *sums_, 0, std::numeric_limits<double>::infinity());
    for (Index k = 0; k < std::ssize(gathered_); ++k)
      window_->add(exec, k, std::move(gathered_[k]));
    gathered_.clear();
  }

  Unwrapper unwrapper_;
  std::vector<std::shared_ptr<TracedFrame>> arrived_;  ///< And not yet unwrapped.
  double arrived_bytes_ = 0.0;

  // Of the first pass.
  Stamps stamps_;
  std::vector<std::shared_ptr<TracedFrame>> gathered_;
  double gathered_bytes_ = 0.0;
  bool fits_ = true;
  bool is_spilled_ = false;
  bool builds_up_ = false;

  std::optional<Timeline> timeline_;
  std::optional<LagSums> sums_;
  std::optional<OriginWindow> window_;
  Index next_ = 0;  ///< This and the next are frames of a later pass.
  Index end_ = 0;
  bool is_done_ = false;
};

DynamicsAverage::DynamicsAverage(const Cell& first, DynamicsOptions options) {
  check_options(first, options);
  state_ = std::make_unique<State>(first, std::move(options));
}

DynamicsAverage::DynamicsAverage(DynamicsAverage&&) noexcept = default;
DynamicsAverage& DynamicsAverage::operator=(DynamicsAverage&&) noexcept = default;
DynamicsAverage::~DynamicsAverage() = default;

std::shared_ptr<TracedFrame> DynamicsAverage::trace(const Executor& exec, const Frame& frame,
                                                    Stamp stamp,
                                                    View<const std::int32_t, 1> types) const {
  return std::make_shared<TracedFrame>(
      trace_frame(exec, frame, std::move(stamp), types, state_->first, state_->options));
}

namespace {

/// A frame's memory goes back on the stream that made it, so no kernel here may still read it.
template <class Run>
auto waiting_on_failure(const Executor& exec, Run run) {
  try {
    return run();
  } catch (const std::exception&) {
    exec.synchronize();
    throw;
  }
}

}  // namespace

void DynamicsAverage::add(const Executor& exec, std::shared_ptr<TracedFrame> frame) {
  require(frame != nullptr, "dynamics: the frame is null");
  waiting_on_failure(exec, [&] { state_->add(exec, std::move(frame)); });
}

std::optional<DynamicsAverage::Pass> DynamicsAverage::end_pass(const Executor& exec) {
  return waiting_on_failure(exec, [&] { return state_->end_pass(exec); });
}

Dynamics DynamicsAverage::result() const { return state_->result(); }

Dynamics dynamics(const Executor& exec, std::span<const Frame> frames,
                  const DynamicsOptions& options) {
  require(!frames.empty(), "dynamics needs at least two frames, but there is none");
  DynamicsOptions repeatable = options;
  repeatable.spill = {};
  DynamicsAverage average(frames[0].unflipped.value_or(frames[0].cell), std::move(repeatable));
  std::optional pass = DynamicsAverage::Pass{0, std::ssize(frames)};
  for (; pass; pass = average.end_pass(exec)) {
    for (Index k = pass->first; k < pass->end; ++k)
      average.add(exec, average.trace(exec, frames[k], {.index = k}, frames[k].types));
  }
  return average.result();
}

}  // namespace amorpha::particles
