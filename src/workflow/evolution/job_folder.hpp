#pragma once

// The runs in a job's folder. It is one run, or has replicate_<r>/ for each, or is a sweep:
//
//   conditions.csv
//   <condition>/replicate_<r>/

#include <amorpha/workflow/evolution_job.hpp>

#include "io/write_lock.hpp"
#include "workflow/evolution/run_folder.hpp"

namespace amorpha::workflow {

/// The replicates of each condition. A job that is no sweep has one condition.
using JobFolders = std::vector<std::vector<RunFolder>>;

[[nodiscard]] RunFolder replicate_folder(const std::filesystem::path& job, Index replicate);
/// The r of a folder named replicate_<r>.
[[nodiscard]] std::optional<Index> replicate_number(const std::filesystem::path& folder);

/// The number of replicates in each condition of a new job.
[[nodiscard]] inline Index replicates_of(const EvolutionJob& job) {
  return job.sweep.conditions.empty() ? job.replicates : job.sweep.replicates;
}

/// The folders that a new job will have.
[[nodiscard]] JobFolders folders_for(const EvolutionJob& job);

/// Whether a job has begun a run in this very folder.
[[nodiscard]] bool is_run(const RunFolder& folder);

/// The replicates' folders that exist, in order, or else the folder itself.
[[nodiscard]] std::vector<RunFolder> replicates_in(const std::filesystem::path& folder);
/// The same for each condition that exists.
[[nodiscard]] JobFolders folders_in(const std::filesystem::path& job);

[[nodiscard]] std::vector<RunFolder> all_runs(const JobFolders& folders);

/// Whether a job gives this name to one of its files.
[[nodiscard]] bool is_name_of_job_file(const std::filesystem::path& name);

/// Refuses to start a run as a replicate of a single run, which it would hide.
void require_no_single_run_around(const std::filesystem::path& job);

// These three cover the job that is in the folder, and the folders of the `planned` conditions.

/// @throws FileError if clear_job() would remove results.
void require_no_results(const std::filesystem::path& job, const EvolutionSweep& planned);

/// Removes what a job writes, and nothing else.
void clear_job(const std::filesystem::path& job, const EvolutionSweep& planned);

/// Creates the folder if need be, and keeps other jobs out of it and its runs while the result
/// lives. Jobs on different conditions or replicates do not exclude each other.
[[nodiscard]] io::WriteLock lock_folder(const std::filesystem::path& job,
                                        const EvolutionSweep& planned);

}  // namespace amorpha::workflow
