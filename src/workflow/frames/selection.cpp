#include "workflow/frames/selection.hpp"

#include <algorithm>
#include <amorpha/core/error.hpp>
#include <vector>

#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

/// No input has this many frames, and sums of such numbers cannot overflow.
constexpr Index far = Index{1} << 60;

Index bounded(Index value) { return std::clamp(value, -far, far); }
Index steps_to_cover(Index distance, Index stride) {
  return distance > 0 ? (distance + stride - 1) / stride : 0;
}

}  // namespace

FrameSlice FrameSlice::parse(std::string_view text) {
  std::vector<std::optional<Index>> parts;
  bool is_valid = !io::trimmed(text).empty();
  for (std::size_t at = 0; at <= text.size();) {
    const std::size_t end = std::min(text.size(), text.find(':', at));
    const std::string_view part = io::trimmed(text.substr(at, end - at));
    is_valid &= parts.emplace_back(io::parse_integer(part)).has_value() || part.empty();
    at = end + 1;
  }
  require(is_valid && parts.size() <= 3, "the frames are ", io::excerpt(text),
          ", but must be A:B or A:B:STEP, as in a Python slice, or one index");
  if (parts.size() == 1) {
    const Index index = bounded(parts[0].value_or(0));
    return {.start = index, .stop = index == -1 ? std::nullopt : std::optional(index + 1)};
  }
  parts.resize(3);
  require(parts[2] != 0, "the step between frames must not be 0");
  return {.start = parts[0], .stop = parts[1], .step = parts[2].value_or(1)};
}

Selection::Selection(const FrameSlice& slice, Index lowest,
                     const std::function<Index()>& count_frames)
    : step_(bounded(slice.step)) {
  require(step_ != 0, "the step between frames must not be 0");
  lowest = bounded(lowest);
  const auto from_start = [&](Index bound) {
    return bounded(bound < 0 ? bound + count_frames() : bound);
  };
  if (step_ < 0) {
    start_ = std::min(slice.start ? from_start(*slice.start) : far, count_frames() - 1);
    const Index stop = std::max(slice.stop ? from_start(*slice.stop) : -1, lowest - 1);
    size_ = steps_to_cover(start_ - stop, -step_);
    return;
  }
  start_ = std::max<Index>(0, slice.start ? from_start(*slice.start) : 0);
  start_ += step_ * steps_to_cover(lowest - start_, step_);
  if (slice.stop) size_ = steps_to_cover(from_start(*slice.stop) - start_, step_);
}

void Selection::start_by(Index highest) {
  const Index skipped = std::min(steps_to_cover(start_ - highest, -step_), size_.value());
  start_ += skipped * step_;
  *size_ -= skipped;
}

void Selection::leave_out(const std::vector<io::FrameRange>& frames) {
  const auto steps_before = [&](Index distance) {
    return std::min(steps_to_cover(distance, std::abs(step_)), size_.value_or(far));
  };
  for (const io::FrameRange& range : frames) {
    gaps_.push_back(step_ > 0 ? io::FrameRange{steps_before(range.first - start_),
                                               steps_before(range.end - start_)}
                              : io::FrameRange{steps_before(start_ - range.end + 1),
                                               steps_before(start_ - range.first + 1)});
  }
  if (step_ < 0) std::ranges::reverse(gaps_);
  for (const io::FrameRange& gap : gaps_) {
    if (size_) *size_ -= gap.end - gap.first;
  }
}

std::optional<Index> Selection::frame(Index number) const {
  if (number >= size_.value_or(far / std::abs(step_) + 1)) return std::nullopt;
  for (const io::FrameRange& gap : gaps_) {
    if (number >= gap.first) number += gap.end - gap.first;
  }
  return start_ + number * step_;
}

}  // namespace amorpha::workflow
