#include "workflow/frames/input_frame.hpp"

#include <algorithm>

#include "workflow/frames/arrays.hpp"
#include "workflow/strain/options.hpp"

namespace amorpha::workflow {
namespace {

void require_every_pair(const StrainJob& job, const io::Snapshot& frame,
                        const std::vector<io::TypeCount>& present) {
  for (const io::TypeCount& a : present) {
    for (const io::TypeCount& b : present) {
      const auto covers = [&](const TypeCutoff& pair) {
        return std::minmax(pair.first, pair.second) == std::minmax(a.name, b.name);
      };
      if (std::ranges::any_of(job.type_cutoffs, covers)) continue;
      throw UsageError(concat(frame.header.place, ": no cutoff is given between types ", a.name,
                              " and ", b.name, "; add one, or a plain cutoff for all other pairs"));
    }
  }
}

Array<std::int32_t, 1> code_types(const Executor& exec, const StrainJob& job,
                                  const io::Snapshot& frame) {
  const std::vector<io::TypeCount> present = frame.count_types();
  if (job.strain.cutoff == 0.0) require_every_pair(job, frame, present);
  const std::vector<std::string> named = cutoff_types(job);
  return type_values<std::int32_t>(exec, frame, present, [&](const io::TypeCount& type) {
    return std::ranges::find(named, type.name) - named.begin();
  });
}

}  // namespace

const JobFrame& InputFrame::parsed(const Executor& exec, const StrainJob& job,
                                   const io::ParseOptions& options) {
  const std::scoped_lock lock(mutex_);
  if (!raw_) return frame_;
  io::Snapshot& snapshot = frame_.snapshot = raw_->parse(exec, options);
  frame_.rows_in_file = snapshot.size();
  if (!job.types.empty()) snapshot.keep(snapshot.has_type(job.types).view());
  if (!job.type_cutoffs.empty()) frame_.cutoff_codes = code_types(exec, job, snapshot);
  raw_.reset();
  return frame_;
}

PlacedFrame::PlacedFrame(const Executor& exec, const JobFrame& frame)
    : view_(frame.snapshot.view()) {
  // Without ids, the types show whether the rows were reordered.
  if (!frame.cutoff_codes.empty() || !view_.ids_are_rows) view_.types = frame.cutoff_codes.view();
  if (!exec.is_cuda()) return;
  positions_ = to_device(exec, frame.snapshot.positions.view());
  ids_ = to_device(exec, view_.ids);
  types_ = to_device(exec, view_.types);
  diameters_ = to_device(exec, view_.diameters);
  images_ = to_device(exec, view_.images);
  view_.images = images_.view();
  view_.positions = positions_.view();
  view_.ids = ids_.view();
  view_.types = types_.view();
  view_.diameters = diameters_.view();
}

}  // namespace amorpha::workflow
