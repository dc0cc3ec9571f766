#pragma once

// Matches a frame's particles with what the options say of them. The functions throw
// InvalidArgument for what is missing.

#include "workflow/analyses/moduli/options.hpp"

namespace amorpha::workflow {

/// Each particle's type as the potential codes it; empty if the potential needs none.
[[nodiscard]] Array<std::int32_t, 1> potential_types(const Executor& exec,
                                                     const io::PotentialFile& potential,
                                                     const io::Snapshot& frame);

/// On the host; empty if all are 1.
[[nodiscard]] Array<double, 1> particle_masses(const Executor& exec, const ModuliOptions& options,
                                               const Frames& frames);

/// The options name a dipole.
[[nodiscard]] glass::Dipole dipole_rows(const ModuliOptions& options, const io::Snapshot& frame);

}  // namespace amorpha::workflow
