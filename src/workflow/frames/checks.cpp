#include "workflow/frames/checks.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>

#include "io/text.hpp"
#include "io/trajectory/history.hpp"

namespace amorpha::workflow {

void check_first_frame(const Executor& exec, const Reading& reading, const io::Snapshot& frame,
                       const std::vector<std::string>& named_types, const Reporter& reporter) {
  const std::string& place = frame.header.place;
  if (!reading.types.empty() && frame.size() == 0) {
    throw UsageError(concat(place, ": no particle has the type ", io::joined(reading.types, " or "),
                            "; 'amorpha info' lists the types"));
  }
  if (reading.dimension == 0 && frame.dimension() == 2 && !frame.header.is_supplied) {
    reporter.note("z is constant or absent, so the run is taken as 2D");
  } else if (reading.dimension == 2 && !frame.is_planar) {
    reporter.warn(concat(place, ": z varies, but is ignored, as ", spelled("dimension"), " is 2"));
  }
  if (!reading.box.lengths.empty() && std::ssize(reading.box.lengths) < frame.dimension()) {
    throw UsageError(
        concat(place, ": the positions are 3D, but ", spelled("box"), " has two lengths"));
  }
  if (named_types.empty()) return;
  const std::vector<io::TypeCount> present = frame.count_types(exec);
  for (const std::string& type : named_types) {
    if (present.empty() || std::ranges::count(present, type, &io::TypeCount::name) > 0) continue;
    reporter.warn(concat(place, ": no particle has the type ", io::excerpt(type)));
  }
}

void check_has_column(const io::FrameHeader& header, const std::string& name) {
  if (std::ranges::count(header.column_names, name) > 0) return;
  throw UsageError(concat(header.place, ": there is no column ", io::excerpt(name), "; there are ",
                          io::joined(header.column_names, ", ")));
}

void check_pair(const FramePair& pair, const io::Snapshot& reference, const io::Snapshot& current) {
  const Index rows = pair.current->header().count;
  const Index reference_rows = pair.reference->header().count;
  if (!(current.has_ids && reference.has_ids) && rows != reference_rows) {
    throw FormatError(concat(current.header.place, ": the frame has ", rows,
                             " particles and its reference ", reference_rows,
                             "; without ids in both, they cannot be matched"));
  }
  // The total strain counts every flip since the first frame.
  for (const io::FrameHeader* header : {&current.header, &reference.header}) {
    if (!header->last_unknown_flip) continue;
    throw UsageError(io::describe_unknown_flip(header->place, *header->last_unknown_flip));
  }
}

}  // namespace amorpha::workflow
