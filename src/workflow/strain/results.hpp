#pragma once

#include <amorpha/workflow/strain_job.hpp>
#include <map>

#include "workflow/frames/input_frame.hpp"
#include "workflow/strain/columns.hpp"

namespace amorpha::workflow {

/// All that is computed for one frame, on the host. What no output needs stays empty.
struct FrameResults {
  particles::LocalStrain strain;
  std::string warning;
  std::map<Quantity, Array<double, 1>> scalars;
  std::map<Quantity, Array<double, 3>> tensors;
  Array<double, 2> reference_positions;  ///< NaN for a particle that the reference lacks.
  particles::Clusters clusters;
  Array<bool, 1> reported;  ///< Empty if all particles are.

  Index reported_count = 0;
  particles::FieldSummary d2min;  ///< Like the next three, over the valid reported particles.
  particles::FieldSummary shear;
  particles::Profile d2min_profile;
  particles::Profile shear_profile;
};

/// Computes on the executor's device, and brings back only what `columns` and the job ask for.
[[nodiscard]] FrameResults compute_frame(const Executor& exec, const StrainJob& job,
                                         const StrainColumns& columns,
                                         const particles::StrainReference& prepared,
                                         const JobFrame& reference, const JobFrame& current);

}  // namespace amorpha::workflow
