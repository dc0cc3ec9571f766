#pragma once

// Where an evolution job keeps its files. A replicate's folder is a whole run of its own:
//
//   [replicate_<r>/]settings.in
//   [replicate_<r>/]stats/…
//   [replicate_<r>/]best_last_org.txt
//   [replicate_<r>/]backup/backup_<generation>.ckpt
//   [replicate_<r>/]backup/lineage.trunk, which the checkpoints of a long tree share
//   [replicate_<r>/]backup/planned_end.txt, until the run gets there
//   running.lock, while a job writes
//
// job_folder.hpp has the levels above a run.

#include <amorpha/core/config.hpp>
#include <amorpha/core/error.hpp>
#include <amorpha/evolve/state.hpp>
#include <filesystem>
#include <map>
#include <optional>
#include <vector>

namespace amorpha::workflow {

struct RunFolder {
  std::filesystem::path path;

  [[nodiscard]] std::filesystem::path statistics(std::string_view name) const;
  [[nodiscard]] std::filesystem::path best_genome() const;
  [[nodiscard]] std::filesystem::path settings() const;
  [[nodiscard]] std::filesystem::path checkpoint(Index generation) const;
  [[nodiscard]] FileError no_checkpoint(Index generation, Index last) const;

  /// The checkpoints on the disk, by generation; an original `.zae` only where we have none.
  [[nodiscard]] std::map<Index, std::filesystem::path> checkpoints() const;

  /// Kept beside the checkpoints, whose bytes must not depend on how long a run was to be.
  [[nodiscard]] std::optional<Index> planned_end() const;
  [[nodiscard]] bool has_plan() const;
  void plan_end(Index generation) const;
  void forget_planned_end() const;

  /// The last generation that has a checkpoint, or a row in finished statistics; 0 if none has.
  [[nodiscard]] Index reached() const;

  /// The last generation in the unfinished statistics, which after a kill is beyond the last
  /// checkpoint; 0 without any.
  [[nodiscard]] Index last_unfinished_row() const;

  /// Whether there is more here than the start of a run.
  [[nodiscard]] bool holds_results() const;

  /// Makes lineage.trunk hold the state's fixed mutations, mending it if need be. So no checkpoint
  /// depends on a whole one.
  void keep_trunk(const evolve::State& state) const;

  void create() const;
  /// Removes what a job writes, and nothing else.
  void clear() const;
};

/// Whether a run gives this name to one of its files.
[[nodiscard]] bool is_name_of_run_file(const std::filesystem::path& name);

/// The entries named <prefix><number><suffix>.
[[nodiscard]] std::map<Index, std::filesystem::path> numbered_entries(
    const std::filesystem::path& folder, std::string_view prefix, std::string_view suffix);

/// These two throw FileError.
void make_folder(const std::filesystem::path& path);
void remove_from_folder(const std::filesystem::path& file);

}  // namespace amorpha::workflow
