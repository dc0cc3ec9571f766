#include <algorithm>
#include <amorpha/workflow/evolution_folder.hpp>
#include <amorpha/workflow/evolution_setup.hpp>
#include <cerrno>

#include "workflow/evolution/conditions_file.hpp"
#include "workflow/evolution/job_folder.hpp"

namespace amorpha::workflow {
namespace {

RunFolder chosen_folder(const std::filesystem::path& job, std::optional<Index> replicate) {
  if (const auto conditions = read_conditions(job); !conditions.empty()) {
    throw InvalidArgument(concat(job.string(), ": the folder holds a sweep; name one of its ",
                                 "conditions, such as ", conditions.front().string()));
  }
  const std::vector<RunFolder> folders = replicates_in(job);
  if (!replicate || (*replicate == 0 && folders.front().path == job)) return folders.front();
  RunFolder folder = replicate_folder(job, *replicate);
  require(std::filesystem::is_directory(folder.path), job.string(), ": there is no replicate ",
          *replicate, "; there are ", folders.size(), ", numbered from 0");
  return folder;
}

/// The checkpoints that fit the choice, the latest last. There is at least one.
std::vector<std::filesystem::path> fitting_checkpoints(const std::filesystem::path& source,
                                                       std::optional<Index> replicate,
                                                       std::optional<Index> generation) {
  if (!std::filesystem::is_directory(source)) {
    require(replicate.value_or(0) == 0 && !generation, source.string(),
            ": to choose a replicate or a generation, name the run's folder");
    return {source};
  }
  const RunFolder folder = chosen_folder(source, replicate);
  const auto saved = folder.checkpoints();
  if (saved.empty()) {
    throw FileError((folder.path / "backup").string() + ": there is no checkpoint", ENOENT);
  }
  if (generation && !saved.contains(*generation)) {
    throw folder.no_checkpoint(*generation, saved.rbegin()->first);
  }
  std::vector<std::filesystem::path> paths;
  for (const auto& [number, path] : saved) {
    if (number == generation.value_or(number)) paths.push_back(path);
  }
  return paths;
}

}  // namespace

std::optional<Index> planned_end(const std::filesystem::path& folder) {
  if (!std::filesystem::is_directory(folder)) return std::nullopt;
  std::optional<Index> end;
  for (const RunFolder& run : all_runs(folders_in(folder))) end = std::max(end, run.planned_end());
  return end;
}

Index count_replicates(const std::filesystem::path& source) {
  return std::filesystem::is_directory(source) ? std::ssize(replicates_in(source)) : 1;
}

std::filesystem::path find_checkpoint(const std::filesystem::path& source,
                                      std::optional<Index> replicate,
                                      std::optional<Index> generation) {
  return fitting_checkpoints(source, replicate, generation).back();
}

SoundCheckpoint read_sound_checkpoint(const std::filesystem::path& source,
                                      std::optional<Index> replicate,
                                      std::optional<Index> generation) {
  std::vector<std::string> warnings;
  for (auto untried = fitting_checkpoints(source, replicate, generation);;) {
    try {
      io::EvolutionCheckpoint content = io::read_checkpoint(untried.back());
      if (!content.warning.empty()) warnings.push_back(content.warning);
      return {untried.back(), std::move(content), warnings};
    } catch (const FormatError& fault) {
      untried.pop_back();
      if (untried.empty()) throw;
      warnings.push_back(concat(fault.what(), "; trying ", untried.back().filename().string()));
    }
  }
}

}  // namespace amorpha::workflow
