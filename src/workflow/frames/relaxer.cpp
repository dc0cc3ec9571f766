#include "workflow/frames/relaxer.hpp"

#include <amorpha/core/spelling.hpp>

#include "io/at_place.hpp"
#include "io/frame_arrays.hpp"

namespace amorpha::workflow {

void Relaxer::declare(Options& declared) {
  declared.group("Input");
  declared
      .add("relax", &is_on, "",
           "Minimize each frame's energy first, in the fixed cell, against thermal noise")
      .needs("potential")
      .excludes("average");
  potential.declare(declared);
  declare_force_tolerance(declared, options.force_tolerance).positive();
}

void Relaxer::relax(const Executor& exec, io::Snapshot& frame) const {
  if (frame.size() == 0) return;
  Upload upload(exec);
  try {
    glass::Relaxed minimum = io::at_place(frame.header, [&] {
      return glass::relax(exec, potential.applied(exec, upload(frame), frame, upload),
                          potential.file.potential, options);
    });
    if (!minimum.warning.empty() && !has_warned_.exchange(true))
      warn(concat(frame.header.place, ": ", minimum.warning, " (shown for one frame only)"));
    io::move_to(exec, io::executor_for(exec, frame.positions.device()), minimum.positions);
    frame.positions = std::move(minimum.positions);
  } catch (const glass::NotConverged& error) {
    throw FormatError(concat(frame.header.place, ": ", error.what(), "; a larger ",
                             spelled("force-tolerance"), " would accept it"));
  }
}

}  // namespace amorpha::workflow
