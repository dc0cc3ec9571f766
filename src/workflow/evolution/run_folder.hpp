#pragma once

// Where an evolution job keeps its files. A replicate's folder is a whole run of its own:
//
//   [replicate_<r>/]stats/…
//   [replicate_<r>/]best_last_org.txt
//   [replicate_<r>/]backup/backup_<generation>.ckpt
//   [replicate_<r>/]backup/planned_end.txt, until the run gets there
//   running.lock, while a job writes

#include <amorpha/core/config.hpp>
#include <amorpha/core/error.hpp>
#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "io/write_lock.hpp"

namespace amorpha::workflow {

struct RunFolder {
  std::filesystem::path path;

  [[nodiscard]] std::filesystem::path statistics(std::string_view name) const;
  [[nodiscard]] std::filesystem::path best_genome() const;
  [[nodiscard]] std::filesystem::path checkpoint(Index generation) const;
  [[nodiscard]] FileError no_checkpoint(Index generation, Index last) const;

  /// Those on the disk, by generation; an original `.zae` only where we have none.
  [[nodiscard]] std::map<Index, std::filesystem::path> checkpoints() const;

  /// Kept beside the checkpoints, whose bytes must not depend on how long a run was to be.
  [[nodiscard]] std::optional<Index> planned_end() const;
  [[nodiscard]] bool has_plan() const;
  void plan_end(Index generation) const;
  void forget_planned_end() const;

  /// The last generation that has a checkpoint, or a row in finished statistics; 0 if none has.
  [[nodiscard]] Index reached() const;

  /// The last generation that all unfinished statistics have, which after a kill is beyond the last
  /// checkpoint; 0 without any.
  [[nodiscard]] Index last_unfinished_row() const;

  /// Whether there is more here than the start of a run.
  [[nodiscard]] bool holds_results() const;

  void create() const;
  /// Removes what a job writes, and nothing else.
  void clear() const;
};

[[nodiscard]] RunFolder replicate_folder(const std::filesystem::path& job, Index replicate);
[[nodiscard]] std::vector<RunFolder> folders_for(const std::filesystem::path& job,
                                                 Index replicates);

/// The replicates' folders that exist, in order, or else the job's own.
[[nodiscard]] std::vector<RunFolder> folders_in(const std::filesystem::path& job);

/// Whether a run gives this name to one of its files.
[[nodiscard]] bool is_name_of_run_file(const std::filesystem::path& name);

/// Refuses to start a run as a replicate of a single run, which it would hide.
void require_no_single_run_around(const std::filesystem::path& job);

/// Clears the folder and those of all replicates in it.
void clear_job(const std::filesystem::path& job);

/// Creates the folder if need be, and keeps other jobs out of it and its replicates while the
/// result lives. Jobs on different replicates of one run do not exclude each other.
[[nodiscard]] io::WriteLock lock_folder(const std::filesystem::path& job);

}  // namespace amorpha::workflow
