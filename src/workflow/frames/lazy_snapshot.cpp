#include "workflow/frames/lazy_snapshot.hpp"

#include <amorpha/particles/time_average.hpp>

#include "core/batch.hpp"
#include "io/frame_arrays.hpp"
#include "workflow/frames/relaxer.hpp"
#include "workflow/frames/window.hpp"

namespace amorpha::workflow {

LazySnapshot::LazySnapshot(Window window, const Averager& averager)
    : header_(window[particles::window_center(std::ssize(window))]->header()),
      window_(std::move(window)),
      averager_(&averager) {}

const io::Snapshot& LazySnapshot::parsed(const Executor& exec,
                                         const std::vector<std::string>& types,
                                         const io::ParseOptions& options, const Relaxer* relaxer) {
  while (is_held_.exchange(true)) {
    if (!pass_turn()) is_held_.wait(true);
  }
  const auto let_go = [](std::atomic<bool>* is_held) {
    *is_held = false;
    is_held->notify_all();
  };
  const std::unique_ptr<std::atomic<bool>, decltype(let_go)> hold(&is_held_);
  if (is_parsed_) return snapshot_;
  io::Snapshot frame;
  if (averager_ != nullptr) {
    frame = averager_->average(exec, window_, types, options);
    digest_ = 0;
    for (const auto& member : window_) digest_ = io::scrambled(digest_) + member->digest();
  } else {
    frame = raw_.value().parse(exec, options);
    const bool relaxes = relaxer != nullptr && relaxer->is_on;
    // The particles that are left out still pull on the others.
    const bool selects_last = relaxes && !relaxer->follows_selection;
    const auto keep_types = [&] {
      if (!types.empty()) frame.keep(frame.has_type(types, exec).view(), exec);
    };
    if (!selects_last) keep_types();
    if (!header_.is_supplied) digest_ = frame.digest(exec);
    if (relaxes) relaxer->relax(exec, frame);
    if (selects_last) keep_types();
  }
  exec.synchronize();
  snapshot_ = std::move(frame);
  is_parsed_ = true;
  if (options.dimension != 0 || snapshot_.dimension() == 3) {
    raw_.reset();
    window_.clear();
  }
  return snapshot_;
}

void LazySnapshot::forget() {
  is_parsed_ = false;
  for (const auto& member : window_) member->forget();
}

bool LazySnapshot::leaves_plane(const Executor& exec) const {
  if (is_parsed_) return !snapshot_.is_planar;
  return raw_ ? raw_->leaves_plane(exec) : window_.back()->leaves_plane(exec);
}

}  // namespace amorpha::workflow
