#include "workflow/evolution/replicate_outputs.hpp"

#include <amorpha/io/evolution_checkpoint.hpp>
#include <amorpha/workflow/evolution_reports.hpp>
#include <ranges>

#include "core/cpu_backend.hpp"
#include "workflow/evolution/resume.hpp"

namespace amorpha::workflow {

ReplicateOutputs::ReplicateOutputs(const Executor& exec, std::span<const RunFolder> folders)
    : exec_(exec.host().with_stop_check({})), folders_(folders), files_(folders.size()) {}

void ReplicateOutputs::begin(const evolve::Population& population, const EvolutionJob& job,
                             Index last_generation) {
  const evolve::Parameters& parameters = population.parameters();
  cells_ = parameters.width * parameters.height;
  for (const RunFolder& folder : folders_) folder.create();
  for_each_chunk(Cpu{exec_}, std::ssize(folders_), 1, [&](Index r, Index) {
    if (progress_of(folders_[r], job) > last_generation) return;
    const Index reached = folders_[r].reached();
    for (const StatisticsLayout& layout : statistics_layouts(parameters.model.rules)) {
      files_[r].emplace_back(folders_[r].statistics(layout.name), layout, population.generation(),
                             reached);
    }
    folders_[r].plan_end(last_generation);
  });
  const evolve::History first = population.starting_history();
  if (!first.statistics.empty()) append(0, first);
}

std::string ReplicateOutputs::missing_rows(Index generation) const {
  for (const StatisticsFile& file : files_ | std::views::join) {
    const Index last = std::max<Index>(file.last_generation(), 0);
    if (last >= generation) continue;
    return concat(file.path().string(), " will have no rows for generations ", last + 1, " to ",
                  generation);
  }
  return {};
}

void ReplicateOutputs::append(Index generation, const evolve::History& history) {
  for_each_chunk(Cpu{exec_}, std::ssize(folders_), 1, [&](Index r, Index) {
    for (StatisticsFile& file : files_[r]) file.append(generation, history, r, cells_);
  });
}

void ReplicateOutputs::save(const evolve::Population& population, Index backup_step) {
  const Executor each = folders_.size() == 1 ? exec_ : exec_.with_threads(1);
  for_each_chunk(Cpu{exec_}, std::ssize(folders_), 1, [&](Index r, Index) {
    for (StatisticsFile& file : files_[r]) {
      if (population.generation() > 0) file.sync();
    }
    io::write_checkpoint(each, folders_[r].checkpoint(population.generation()),
                         {population.state(r), backup_step});
  });
}

void ReplicateOutputs::commit(const evolve::Population& population) {
  const bool is_standard = population.parameters().model.rules == evolve::Rules::aevol5;
  const Array<double, 3> errors = population.metabolic_errors();
  for_each_chunk(Cpu{exec_}, std::ssize(folders_), 1, [&](Index r, Index) {
    if (files_[r].empty()) return;
    for (StatisticsFile& file : files_[r]) file.commit();
    if (is_standard) {
      const double* first = &errors(r, 0, 0);
      const evolve::State state = population.state(r);
      write_genome(folders_[r].best_genome(),
                   state.genomes[state.cells[std::min_element(first, first + cells_) - first]]);
    }
    folders_[r].forget_planned_end();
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
