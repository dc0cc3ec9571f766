#include "workflow/replicate_outputs.hpp"

#include <amorpha/io/evolution_checkpoint.hpp>

#include "core/cpu_backend.hpp"

namespace amorpha::workflow {
namespace {

std::filesystem::path statistics_path(std::span<const RunFolder> folders, Index file) {
  return file % 2 == 0 ? folders[file / 2].best_statistics() : folders[file / 2].mean_statistics();
}

}  // namespace

ReplicateOutputs::ReplicateOutputs(const Executor& exec, std::span<const RunFolder> folders,
                                   Index generation)
    : exec_(exec.host().with_stop_check({})), folders_(folders), files_(2 * folders.size()) {
  for (const RunFolder& folder : folders) folder.create();
  for_each_chunk(Cpu{exec_}, std::ssize(files_), 2, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) files_[i].emplace(statistics_path(folders, i), generation);
  });
}

std::string ReplicateOutputs::missing_rows(Index generation) const {
  for (Index i = 0; i < std::ssize(files_); ++i) {
    if (files_[i]->last_generation() == generation) continue;
    return concat(statistics_path(folders_, i).string(), " will have no rows for generations ",
                  files_[i]->last_generation() + 1, " to ", generation);
  }
  return {};
}

void ReplicateOutputs::append(Index generation, const Array<evolve::Statistics, 2>& statistics) {
  const Index stride = statistics.view().strides()[0];
  for_each_chunk(Cpu{exec_}, std::ssize(folders_), 1, [&](Index r, Index) {
    files_[2 * r]->append(generation, {&statistics(0, r).best, {statistics.extent(0)}, {stride}});
    files_[2 * r + 1]->append(generation,
                              {&statistics(0, r).mean, {statistics.extent(0)}, {stride}});
  });
}

void ReplicateOutputs::save(const evolve::Population& population, Index backup_step) {
  const Executor each = folders_.size() == 1 ? exec_ : exec_.with_threads(1);
  for_each_chunk(Cpu{exec_}, std::ssize(folders_), 1, [&](Index r, Index) {
    if (population.generation() > 0) {
      files_[2 * r]->sync();
      files_[2 * r + 1]->sync();
    }
    io::write_checkpoint(each, folders_[r].checkpoint(population.generation()),
                         {population.state(r), backup_step});
  });
}

void ReplicateOutputs::commit() {
  for_each_chunk(Cpu{exec_}, std::ssize(folders_), 1, [&](Index r, Index) {
    files_[2 * r]->commit();
    files_[2 * r + 1]->commit();
  });
}

void write_genomes(const Executor& exec, const std::vector<RunFolder>& folders, Index generation,
                   io::OutputFile& file) {
  for (const RunFolder& folder : folders) {
    const evolve::State state = io::read_checkpoint(folder.checkpoint(generation)).state;
    std::string text;
    for (const std::int32_t& genome : state.cells) {
      (text += state.genomes[genome].digits()) += '\n';
      if (text.size() < std::size_t{1} << 20 && &genome != &state.cells.back()) continue;
      if (exec.stop_requested()) throw Interrupted();
      file.append(io::make_chunk(std::exchange(text, {}), file.compression()));
    }
  }
  file.finish(exec);
  file.commit();
}

}  // namespace amorpha::workflow
