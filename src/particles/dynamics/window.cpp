#include "particles/dynamics/window.hpp"

namespace amorpha::particles {

void OriginWindow::add(const Executor& exec, Index number, std::shared_ptr<TracedFrame> frame) {
  constexpr Index tiles_in_launch = 1 << 15;
  if (number < first_origin_) return;
  bool is_origin = number < end_origin_ && timeline_.last_target(number) > number;
  // There must be room for it, and for the frame that it is paired with.
  const auto is_full = [&] { return bytes_ + (is_origin ? 2.0 : 1.0) * frame->bytes > memory_; };
  if (is_full()) flush(exec);
  if (is_origin && is_full() && !held_.empty()) {
    end_origin_ = number;
    is_origin = false;
  }

  const std::size_t earlier = pairs_.size();
  for (std::size_t lag = 0; lag < timeline_.lags().size(); ++lag) {
    const std::optional<Index> origin = timeline_.origin_of(number, lag);
    if (!origin || *origin < first_origin_ || *origin >= end_origin_) continue;
    pairs_.push_back({held_.at(*origin).get(), frame.get(), lag});
    tiles_ += 1 + tiles_of(pairs_.back().origin->size());
  }
  last_ = number;
  if (!is_origin && pairs_.size() == earlier) return;
  bytes_ += frame->bytes;
  releases_.emplace(is_origin ? timeline_.last_target(number) : number, number);
  arrivals_.push_back(frame);
  held_.emplace(number, std::move(frame));
  if (tiles_ >= tiles_in_launch) flush(exec);
}

void OriginWindow::flush(const Executor& exec) {
  find_centroids(exec, arrivals_);
  sums_.add(exec, pairs_);
  arrivals_.clear();
  pairs_.clear();
  tiles_ = 0;
  while (!releases_.empty() && releases_.begin()->first <= last_) {
    bytes_ -= held_.extract(releases_.begin()->second).mapped()->bytes;
    releases_.erase(releases_.begin());
  }
}

}  // namespace amorpha::particles
