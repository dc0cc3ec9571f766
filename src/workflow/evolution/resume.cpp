#include "workflow/evolution/resume.hpp"

#include <algorithm>
#include <amorpha/io/evolution_checkpoint.hpp>
#include <cerrno>
#include <set>

#include "core/cpu_backend.hpp"

namespace amorpha::workflow {
namespace {

/// For a replicate that has no checkpoint of a generation that those before it have.
[[noreturn]] void refuse_to_resume(const RunFolder& folder, const std::vector<RunFolder>& all) {
  const auto is_bare = [](const RunFolder& each) { return each.checkpoints().empty(); };
  // A job that was killed among its first checkpoints has nothing to lose.
  const std::string way_on =
      std::ranges::all_of(all, is_bare) || std::ranges::none_of(all, &RunFolder::holds_results)
          ? "start the run anew"
          : concat("move ", folder.path.string(), " away, and the other runs go on without it");
  throw FileError(
      concat((folder.path / "backup").string(), ": there is no checkpoint to resume from",
             is_bare(folder) ? "" : " at a generation that the other runs have", "; ", way_on),
      ENOENT);
}

/// The generations that every replicate has saved.
std::set<Index> shared_generations(const EvolutionJob& job, const std::vector<RunFolder>& folders) {
  std::set<Index> shared;
  const RunFolder* lacking = nullptr;
  for (const RunFolder& folder : folders) {
    const auto saved = folder.checkpoints();
    if (&folder == &folders.front()) {
      for (const auto& entry : saved) shared.insert(entry.first);
    }
    std::erase_if(shared, [&](Index generation) { return !saved.contains(generation); });
    if (shared.empty()) refuse_to_resume(folder, folders);
    if (lacking == nullptr && names_checkpoint(job) && !saved.contains(*job.resume)) {
      lacking = &folder;
    }
  }
  if (lacking != nullptr) throw lacking->no_checkpoint(*job.resume, *shared.rbegin());
  return shared;
}

}  // namespace

std::vector<io::EvolutionCheckpoint> load_generation(const Executor& exec,
                                                     std::span<const RunFolder> folders,
                                                     Index generation) {
  std::vector<io::EvolutionCheckpoint> loaded(folders.size());
  for_each_chunk(Cpu{exec}, std::ssize(folders), 1, [&](Index r, Index) {
    const std::filesystem::path path = folders[r].checkpoints().at(generation);
    loaded[r] = io::read_checkpoint(path);
    if (loaded[r].state.generation != generation) {
      throw FormatError(concat(path.string(), ": the checkpoint is that of generation ",
                               loaded[r].state.generation, ", and should be named so"));
    }
  });
  return loaded;
}

Index progress_of(const RunFolder& folder, const EvolutionJob& job) {
  return std::max(folder.reached(), names_checkpoint(job) ? folder.last_unfinished_row() : 0);
}

Index resumed_end(const EvolutionJob& job, const std::vector<RunFolder>& folders,
                  Index first_generation) {
  if (job.until) return *job.until;
  if (job.generations) return first_generation + *job.generations;
  // A replicate that was taken further alone must neither take the others along, nor lose its plan.
  const auto end_of = [](const RunFolder& folder) {
    return std::max(folder.planned_end().value_or(0), folder.reached());
  };
  const RunFolder& shortest = *std::ranges::min_element(folders, {}, end_of);
  const Index end = end_of(shortest);
  const bool is_under_way = std::ranges::any_of(
      folders, [&](const RunFolder& folder) { return folder.planned_end() == end; });
  for (const RunFolder& folder : folders) {
    const Index planned = folder.planned_end().value_or(0);
    if (planned <= end || (is_under_way && folder.reached() > end)) continue;
    throw Error(concat(folder.path.string(), " is to end at generation ", planned, ", but ",
                       shortest.path.string(), " at ", end,
                       "; resume the former on its own, or give --until for all"));
  }
  return end;
}

SavedReplicates load_replicates(const Executor& exec, const EvolutionJob& job,
                                const std::vector<RunFolder>& folders,
                                std::span<const RunFolder> share, const Lockstep& lockstep,
                                const Reporter& reporter) {
  const bool is_first = lockstep.ranks().is_first();
  std::set<Index> untried = is_first ? shared_generations(job, folders) : std::set<Index>{0};
  if (names_checkpoint(job)) untried.erase(untried.upper_bound(*job.resume), untried.end());
  for (;;) {
    const Index generation = lockstep.broadcast(*untried.rbegin());
    SavedReplicates saved{generation, {}};
    std::string fault;
    try {
      saved.checkpoints = load_generation(exec, share, generation);
    } catch (const FormatError& error) {
      fault = error.what();
    }
    const std::vector<std::string> faults = lockstep.gather(fault);
    if (!faults.empty()) {
      untried.erase(generation);
      if (untried.empty()) throw FormatError(faults.front());
      if (names_checkpoint(job)) {
        throw FormatError(concat(faults.front(), "; the checkpoint before is that of generation ",
                                 *untried.rbegin()));
      }
      reporter.warn(concat(faults.front(), "; trying generation ", *untried.rbegin()));
    }
    if (lockstep.broadcast(std::ssize(faults)) > 0) continue;
    std::string warning;
    for (const io::EvolutionCheckpoint& each : saved.checkpoints) {
      if (warning.empty()) warning = each.warning;
    }
    for (const std::string& each : lockstep.gather(warning)) reporter.warn(each);
    return saved;
  }
}

}  // namespace amorpha::workflow
