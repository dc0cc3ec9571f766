#include "workflow/evolution/job_folder.hpp"

#include <unistd.h>

#include <algorithm>
#include <amorpha/workflow/evolution_folder.hpp>
#include <cerrno>

#include "io/text.hpp"
#include "workflow/evolution/conditions_file.hpp"
#include "workflow/evolution/settings_file.hpp"

namespace amorpha::workflow {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view replicate_prefix = "replicate_";

fs::path lock_file(const fs::path& folder) { return folder / "running.lock"; }

std::map<Index, fs::path> replicate_entries(const fs::path& folder) {
  return numbered_entries(folder, replicate_prefix, "");
}

/// The folders of the conditions that are there, and of those that are to be.
std::vector<fs::path> condition_folders(const fs::path& job, const EvolutionSweep& planned) {
  std::vector<fs::path> folders = read_conditions(job);
  for (const EvolutionCondition& condition : planned.conditions) {
    folders.push_back(job / condition.name);
  }
  return folders;
}

bool holds_run(const fs::path& folder) {
  return RunFolder{folder}.holds_results() ||
         std::ranges::any_of(replicates_in(folder), &RunFolder::holds_results);
}

void clear_replicates(const fs::path& folder) {
  RunFolder{folder}.clear();
  for (const auto& [number, replicate] : replicate_entries(folder)) {
    RunFolder{replicate}.clear();
    for (const fs::path& emptied : {replicate / "stats", replicate / "backup", replicate}) {
      rmdir(emptied.c_str());  // It stays if the user has put something there.
    }
  }
}

void require_free_replicates(const fs::path& folder) {
  for (const auto& [number, replicate] : replicate_entries(folder)) {
    if (fs::is_directory(replicate)) io::WriteLock::require_free(lock_file(replicate), replicate);
  }
}

/// By its name and its place, whether or not it is there yet.
bool belongs_to_job(fs::path file) {
  while (file.extension() == ".partial") file.replace_extension();
  if (!is_name_of_job_file(file.filename())) return false;
  const fs::path folder = file.parent_path();
  if (file == lock_file(folder) || file.filename() == io::trunk_file_name) return true;
  if (file == conditions_file(folder)) return !listed_conditions(folder).empty();
  return folder.filename() == "stats" || folder.filename() == "backup" ||
         fs::exists(folder / "backup") || fs::exists(folder / "stats") || is_settings_file(file);
}

}  // namespace

RunFolder replicate_folder(const fs::path& job, Index replicate) {
  return {job / concat(replicate_prefix, replicate)};
}

std::optional<Index> replicate_number(const fs::path& folder) {
  const std::string name = folder.filename().string();
  const std::optional<Index> number = io::parse_integer(name.substr(name.rfind('_') + 1));
  return number && replicate_folder({}, *number).path == name ? number : std::nullopt;
}

JobFolders folders_for(const EvolutionJob& job) {
  if (job.sweep.conditions.empty() && job.replicates == 1) return {{RunFolder{job.folder}}};
  JobFolders folders(std::max<std::size_t>(job.sweep.conditions.size(), 1));
  for (std::size_t c = 0; c < folders.size(); ++c) {
    const fs::path condition =
        job.sweep.conditions.empty() ? job.folder : job.folder / job.sweep.conditions[c].name;
    for (Index r = 0; r < replicates_of(job); ++r)
      folders[c].push_back(replicate_folder(condition, r));
  }
  return folders;
}

bool is_run(const RunFolder& folder) {
  return fs::exists(folder.path / "backup") || folder.holds_results();
}

std::vector<RunFolder> replicates_in(const fs::path& folder) {
  std::vector<RunFolder> folders;
  for (const auto& entry : replicate_entries(folder)) {
    if (fs::is_directory(entry.second) && is_run({entry.second})) folders.push_back({entry.second});
  }
  if (folders.empty()) folders.push_back({folder});
  return folders;
}

JobFolders folders_in(const fs::path& job) {
  JobFolders folders;
  for (const fs::path& condition : read_conditions(job)) {
    std::vector<RunFolder> replicates = replicates_in(condition);
    if (is_run(replicates.front())) folders.push_back(std::move(replicates));
  }
  if (folders.empty()) folders.push_back(replicates_in(job));
  return folders;
}

std::vector<RunFolder> all_runs(const JobFolders& folders) {
  std::vector<RunFolder> runs;
  for (const auto& replicates : folders)
    runs.insert(runs.end(), replicates.begin(), replicates.end());
  return runs;
}

bool is_name_of_job_file(const fs::path& name) {
  return is_name_of_run_file(name) || name == lock_file({}) || name == conditions_file({});
}

void protect_run_files(const fs::path& output) {
  if (output.empty()) return;
  const fs::path named = fs::absolute(output);
  const fs::path written = io::OutputFile::partial_path(output);  // At the end of any links.
  if (written.empty()) return;
  std::error_code unresolved;
  if (belongs_to_job(named) ||
      belongs_to_job(fs::weakly_canonical(fs::absolute(written), unresolved)) ||
      (fs::is_regular_file(named) && io::is_checkpoint(named))) {
    throw UsageError(output.string() +
                     ": a run keeps a file of its own there; choose another name");
  }
}

void require_new_file(const fs::path& output) {
  if (io::OutputFile::partial_path(output).empty() || !fs::exists(output) || fs::is_empty(output))
    return;
  throw FileError(
      output.string() + ": the file exists; replace it with --overwrite, or choose another name",
      EEXIST);
}

void require_no_single_run_around(const fs::path& job) {
  const fs::path own = (fs::weakly_canonical(fs::absolute(job)) / "").parent_path();
  const std::string name = own.filename().string();
  const bool is_replicate =
      name.starts_with(replicate_prefix) &&
      name.find_first_not_of("0123456789", replicate_prefix.size()) == std::string::npos;
  if (!is_replicate || RunFolder{own.parent_path()}.checkpoints().empty()) return;
  throw FileError(concat(own.parent_path().string(), ": the folder holds a single run, which ",
                         name, " in it would hide; choose another folder or name"),
                  EEXIST);
}

void require_no_results(const fs::path& job, const EvolutionSweep& planned) {
  if (!holds_run(job) && std::ranges::none_of(condition_folders(job, planned), holds_run)) return;
  throw FileError(job.string() + ": the folder already holds a run; continue it with " +
                      "-r last, replace it with --overwrite, or choose another",
                  EEXIST);
}

void clear_job(const fs::path& job, const EvolutionSweep& planned) {
  clear_replicates(job);
  for (const fs::path& condition : condition_folders(job, planned)) {
    clear_replicates(condition);
    rmdir(condition.c_str());
  }
  if (!read_conditions(job).empty()) remove_from_folder(conditions_file(job));
}

// A lock takes a thread and a descriptor, too much for each of thousands of replicates. So a job
// takes one, and only then looks at those around it: of two that overlap, the later sees the other.
io::WriteLock lock_folder(const fs::path& job, const EvolutionSweep& planned) {
  make_folder(job);
  io::WriteLock lock(lock_file(job), job);
  require_free_replicates(job);
  for (const fs::path& condition : condition_folders(job, planned)) {
    if (!fs::is_directory(condition)) continue;
    io::WriteLock::require_free(lock_file(condition), condition);
    require_free_replicates(condition);
  }
  fs::path level = fs::canonical(job);
  if (level.filename().string().starts_with(replicate_prefix)) {
    level = level.parent_path();
    io::WriteLock::require_free(lock_file(level), level);
  }
  const fs::path sweep = level.parent_path();
  if (names_condition(level.filename().string()) &&
      std::ranges::count(read_conditions(sweep), level) > 0) {
    io::WriteLock::require_free(lock_file(sweep), sweep);
  }
  return lock;
}

}  // namespace amorpha::workflow
