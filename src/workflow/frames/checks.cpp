#include "workflow/frames/checks.hpp"

#include <algorithm>

#include "io/text.hpp"
#include "workflow/strain/options.hpp"

namespace amorpha::workflow {

void check_named_types(const StrainJob& job, const io::Snapshot& frame, const Reporter& reporter) {
  if (!job.types.empty() && frame.size() == 0) {
    throw UsageError(concat(frame.header.place, ": no particle has the type ",
                            io::joined(job.types, " or "), "; 'amorpha info' lists the types"));
  }
  std::vector<std::string> named = cutoff_types(job);
  named.insert(named.end(), job.types.begin(), job.types.end());
  named.insert(named.end(), job.report_types.begin(), job.report_types.end());
  if (named.empty()) return;
  const std::vector<io::TypeCount> present = frame.count_types();
  for (const std::string& type : named) {
    if (present.empty() || std::ranges::count(present, type, &io::TypeCount::name) > 0) continue;
    reporter.warn(concat(frame.header.place, ": no particle has the type ", io::excerpt(type)));
  }
}

void check_dimension(const StrainJob& job, const io::Snapshot& frame, const Reporter& reporter) {
  if (job.dimension == 0 && frame.dimension() == 2) {
    reporter.note("z is constant or absent, so the run is taken as 2D");
  } else if (job.dimension == 2 && !frame.is_planar) {
    reporter.warn(concat(frame.header.place, ": z varies, but is ignored, as --dimension is 2"));
  }
  if (job.box && std::ssize(job.box->lengths) < frame.dimension()) {
    throw UsageError(
        concat(frame.header.place, ": the positions are 3D, but --box has two lengths"));
  }
  if (job.profile && job.profile->axis >= frame.dimension()) {
    throw UsageError("the run is 2D, so --profile must be x or y");
  }
  if (job.profile && frame.header.cell.vectors[job.profile->axis] == particles::CellVector{}) {
    throw UsageError(concat(frame.header.place,
                            ": --profile needs a cell to cut into slabs; give one with --box, and "
                            "keep its axes open with --periodic none"));
  }
}

void check_has_column(const io::FrameHeader& header, const std::string& name) {
  if (std::ranges::count(header.column_names, name) > 0) return;
  throw UsageError(concat(header.place, ": there is no column ", io::excerpt(name), "; there are ",
                          io::joined(header.column_names, ", ")));
}

}  // namespace amorpha::workflow
