#pragma once

// Matches a frame's particles with what a moduli job says of them. The functions throw
// InvalidArgument for what is missing.

#include <amorpha/io/potential_file.hpp>
#include <amorpha/workflow/moduli_job.hpp>

namespace amorpha::workflow {

/// Each particle's type as the potential codes it; empty if the potential needs none.
[[nodiscard]] Array<std::int32_t, 1> potential_types(const Executor& exec,
                                                     const io::PotentialFile& potential,
                                                     const io::Snapshot& frame);

/// Empty if all are 1. A column of masses is the frame's first.
[[nodiscard]] Array<double, 1> particle_masses(const Executor& exec, const ModuliJob& job,
                                               const io::Snapshot& frame);

/// "all 1", "mass column" or "by type: 1=1, 2=2.5".
[[nodiscard]] std::string describe_masses(const ModuliJob& job);

/// The job has a dipole.
[[nodiscard]] glass::Dipole dipole_rows(const ModuliJob& job, const io::Snapshot& frame);

}  // namespace amorpha::workflow
