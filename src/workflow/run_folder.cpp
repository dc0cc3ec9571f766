#include "workflow/run_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <amorpha/core/error.hpp>
#include <cerrno>
#include <charconv>

namespace amorpha::workflow {
namespace {

namespace fs = std::filesystem;

void check_folder_action(const std::error_code& error, const fs::path& path, const char* action) {
  if (!error) return;
  throw FileError(concat(path.string(), ": cannot ", action, ": ", error.message()), error.value());
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  check_folder_action(error, path, "create the folder");
}

/// The entries named <prefix><number><suffix>.
std::map<Index, fs::path> numbered_entries(const fs::path& folder, std::string_view prefix,
                                           std::string_view suffix) {
  std::map<Index, fs::path> found;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename().string();
    Index number = -1;
    if (name.starts_with(prefix)) {
      std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
    }
    if (number >= 0 && name == concat(prefix, number, suffix)) found[number] = entry.path();
  }
  if (error != std::errc::no_such_file_or_directory) check_folder_action(error, folder, "list");
  return found;
}

}  // namespace

fs::path RunFolder::best_statistics() const { return path / "stats" / "stats_simd_best.csv"; }
fs::path RunFolder::mean_statistics() const { return path / "stats" / "stats_simd_mean.csv"; }
fs::path RunFolder::checkpoint(Index generation) const {
  return path / "backup" / concat("backup_", generation, ".ckpt");
}

std::map<Index, fs::path> RunFolder::checkpoints() const {
  std::map<Index, fs::path> found = numbered_entries(path / "backup", "backup_", ".ckpt");
  found.merge(numbered_entries(path / "backup", "backup_", ".zae"));
  return found;
}

bool RunFolder::holds_results() const {
  const auto saved = checkpoints();
  return saved.upper_bound(0) != saved.end() || fs::exists(best_statistics()) ||
         fs::exists(mean_statistics());
}

void RunFolder::create() const {
  make_folder(path / "stats");
  make_folder(path / "backup");
}

void RunFolder::clear() const {
  const auto remove = [](const fs::path& file) {
    std::error_code error;
    fs::remove(file, error);
    check_folder_action(error, file, "remove");
  };
  for (const char* suffix : {".ckpt", ".ckpt.partial", ".zae"}) {
    for (const auto& entry : numbered_entries(path / "backup", "backup_", suffix)) {
      remove(entry.second);
    }
  }
  for (fs::path file : {best_statistics(), mean_statistics()}) {
    remove(file);
    remove(file += ".partial");
  }
}

std::vector<RunFolder> folders_for(const fs::path& job, Index replicates) {
  if (replicates == 1) return {{job}};
  std::vector<RunFolder> folders;
  folders.reserve(static_cast<std::size_t>(replicates));
  for (Index r = 0; r < replicates; ++r) folders.push_back({job / concat("replicate_", r)});
  return folders;
}

std::vector<RunFolder> folders_in(const fs::path& job) {
  std::vector<RunFolder> folders;
  for (const auto& entry : numbered_entries(job, "replicate_", "")) {
    const fs::path backup = entry.second / "backup";
    if (fs::exists(backup)) folders.push_back({entry.second});
  }
  if (folders.empty()) folders.push_back({job});
  return folders;
}

void clear_job(const fs::path& job) {
  RunFolder{job}.clear();
  for (const auto& [number, folder] : numbered_entries(job, "replicate_", "")) {
    RunFolder{folder}.clear();
    for (const fs::path& emptied : {folder / "stats", folder / "backup", folder}) {
      rmdir(emptied.c_str());  // It stays if the user has put something there.
    }
  }
}

io::File lock_folder(const fs::path& job) {
  make_folder(job);
  io::File folder(job, O_RDONLY | O_DIRECTORY);
  // Some cluster file systems have no locks; only a lock that someone holds is a failure.
  if (flock(folder.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw FileError(job.string() + ": another process is running in this folder", EBUSY);
  }
  return folder;
}

}  // namespace amorpha::workflow
