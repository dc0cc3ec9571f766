#include <algorithm>
#include <amorpha/workflow/evolution_job.hpp>
#include <cerrno>
#include <chrono>

#include "workflow/evolution/replicate_outputs.hpp"
#include "workflow/evolution/resume.hpp"

namespace amorpha::workflow {
namespace {

void check_evolution_options(const EvolutionJob& job) {
  require(!job.folder.empty(), "an output folder is needed");
  const auto require_generations = [](Index count, std::string_view name) {
    require(count >= 0 && count <= evolve::max_generation, name, " is ", count,
            ", but must be 0 to ", evolve::max_generation);
  };
  require_generations(job.generations.value_or(0), "the number of generations");
  require_generations(job.until.value_or(0), "the last generation");
  require_generations(job.setup.settings.backup_step, "the backup step");
  if (names_checkpoint(job)) require_generations(*job.resume, "the resumed generation");
  if (job.resume) return;
  require(job.replicates <= max_job_replicates, "there are ", job.replicates,
          " replicates, but a job may have at most ", max_job_replicates);
  static_cast<void>(evolve::completed(job.setup.settings.parameters, job.replicates));
}

/// One rank's part of a job.
class EvolutionRun {
 public:
  EvolutionRun(const Executor& exec, const EvolutionJob& job, const Reporter& reporter,
               const Ranks& ranks)
      : exec_(exec),
        job_(job),
        reporter_(reporter),
        lockstep_(ranks),
        is_first_(ranks.is_first()) {}

  EvolutionJobResult run() {
    if (is_first_) claim_outputs();
    lockstep_.meet();
    job_.resume ? resume() : start();
    const Index first = generation_;
    if (!was_finished_) evolve_to_end();
    lockstep_.meet();
    if (is_first_ && generation_ < last_) {
      reporter_.note(concat("saved generation ", generation_, "; continue with -r ",
                            is_replay_ ? concat(generation_, " --until ", last_) : "last"));
      throw Interrupted();
    }
    // The first rank ends the others. Were they in MPI's shutdown by then, Open MPI could hang.
    if (generation_ < last_) lockstep_.meet();
    if (genomes_) write_genomes(exec_.host(), folders_, last_, *genomes_);
    return {first, last_, std::ssize(folders_), was_finished_};
  }

 private:
  /// Or until the stop check fires.
  void evolve_to_end() {
    outputs_.emplace(exec_, lockstep_.share_of(folders_));
    if (population_) outputs_->begin(*population_, job_, last_);
    for (const std::string& gap : lockstep_.gather(outputs_->missing_rows(generation_))) {
      reporter_.warn(gap);
    }
    if (!job_.resume) {
      lockstep_.meet();  // Every replicate has its folder before any has a checkpoint.
      save();
    }
    advance();
    if (generation_ == last_ && population_) outputs_->commit(*population_);
  }

  void claim_outputs() {
    if (job_.resume && !std::filesystem::is_directory(job_.folder)) {
      throw FileError(job_.folder.string() + ": there is no such folder to resume", ENOENT);
    }
    if (!job_.resume) require_no_single_run_around(job_.folder);
    lock_ = lock_folder(job_.folder);
    if (!job_.resume && !job_.overwrite &&
        (RunFolder{job_.folder}.holds_results() ||
         std::ranges::any_of(folders_in(job_.folder), &RunFolder::holds_results))) {
      throw FileError(job_.folder.string() + ": the folder already holds a run; continue it with " +
                          "-r last, replace it with --overwrite, or choose another",
                      EEXIST);
    }
    if (job_.final_genomes.empty()) return;
    if (is_name_of_run_file(job_.final_genomes.filename())) {
      throw UsageError(job_.final_genomes.string() +
                       ": a run gives that name to a file of its own; choose another");
    }
    genomes_.emplace(job_.final_genomes);
  }

  void start() {
    folders_ = folders_for(job_.folder, job_.replicates);
    const io::EvolutionSettings& settings = job_.setup.settings;
    for (const std::string& warning : settings.warnings) {
      if (is_first_) reporter_.warn(warning);
    }
    backup_step_ = settings.backup_step;
    last_ = job_.until.value_or(job_.generations.value_or(default_generations));
    if (const std::span mine = lockstep_.share_of(folders_); !mine.empty()) {
      population_ = make_population(executor_for(settings.parameters), job_.setup,
                                    mine.data() - folders_.data(), std::ssize(mine));
    }
    lockstep_.meet();  // An older run goes only once every founder is found.
    verify_lock();
    if (is_first_) clear_job(job_.folder);
    lockstep_.meet();
  }

  void resume() {
    folders_ = folders_in(job_.folder);
    const SavedReplicates saved =
        load_replicates(exec_.host(), job_, folders_, lockstep_, reporter_);
    generation_ = saved.generation;
    backup_step_ = saved.backup_step;
    std::vector<Index> progress;
    if (is_first_) {
      for (const RunFolder& folder : folders_) progress.push_back(progress_of(folder, job_));
      const Index reached = std::ranges::min(progress);
      last_ = resumed_end(job_, folders_, generation_);
      is_replay_ = last_ < reached;
      was_finished_ = last_ == generation_ && last_ == reached &&
                      std::ranges::none_of(folders_, &RunFolder::has_plan);
    }
    last_ = lockstep_.broadcast(last_);
    was_finished_ = lockstep_.broadcast(was_finished_ ? 1 : 0) != 0;
    if (saved.states.empty()) return;
    const evolve::Parameters& parameters = saved.states.front().parameters;
    const evolve::Rules asked = job_.resumed_rules.value_or(parameters.model.rules);
    if (asked != parameters.model.rules) {
      throw UsageError(concat("the run in ", job_.folder.string(), " follows the rules ",
                              name_of(parameters.model.rules), ", and not ", name_of(asked)));
    }
    if (last_ < generation_) {
      throw UsageError(
          concat("the run is to end at generation ", last_, ", but resumes from ", generation_));
    }
    if (is_first_) announce_resume(progress);
    if (!was_finished_) population_.emplace(executor_for(parameters), saved.states);
  }

  void announce_resume(const std::vector<Index>& progress) const {
    if (was_finished_) {
      reporter_.note(concat("the run in ", job_.folder.string(), " is finished, at generation ",
                            last_, "; to take it further, give -n or a later --until"));
      return;
    }
    reporter_.note(concat("resuming from generation ", generation_, ", to end at ", last_));
    const auto ahead =
        std::ranges::find_if(progress, [&](Index reached) { return reached > last_; });
    if (ahead == progress.end()) return;
    reporter_.note(concat(folders_[ahead - progress.begin()].path.string(),
                          " had reached generation ", *ahead,
                          ", so this adds checkpoints and leaves its results as they are"));
  }

  /// It heeds the stop check only until the run is under way; from then on advance() does.
  Executor executor_for(const evolve::Parameters& parameters) {
    const Ranks& ranks = lockstep_.ranks();
    const bool wants_gpu =
        job_.takes_gpu_if_faster &&
        evolve::gpu_is_faster(parameters, std::ssize(lockstep_.share_of(folders_)),
                              last_ - generation_, exec_.threads());
    const Executor chosen = wants_gpu ? ranks.executor("auto", exec_.threads()) : exec_;
    if (is_first_) {
      reporter_.note(concat("running on ", chosen.describe(),
                            ranks.size() > 1 ? concat(", ", ranks.size(), " ranks") : ""));
      if (ranks.size() > std::ssize(folders_)) {
        reporter_.warn(concat("ranks share replicates, so ", ranks.size() - std::ssize(folders_),
                              " of the ", ranks.size(), " will be idle"));
      }
    }
    return chosen.with_stop_check([this] { return !outputs_ && exec_.stop_requested(); });
  }

  void verify_lock() const {
    if (lock_) lock_->verify();
  }

  void save() {
    if (population_) outputs_->save(*population_, backup_step_);
  }

  /// The first rank sizes each stretch so that it takes about a fifth of a second, and all stop
  /// after the same one.
  void advance() {
    using Clock = std::chrono::steady_clock;
    constexpr Index most_rows = Index{1} << 18;
    const Index first = generation_;
    const Index longest = 1 + most_rows * lockstep_.ranks().size() / std::ssize(folders_);
    bool is_saved = false;
    for (Index stretch = 1;;) {
      const Index to_backup = backup_step_ > 0 ? backup_step_ - generation_ % backup_step_ : last_;
      static_cast<void>(lockstep_.gather(""));
      verify_lock();
      const Index count = lockstep_.broadcast(
          exec_.stop_requested() ? 0 : std::min({stretch, to_backup, last_ - generation_}));
      if (count == 0) break;
      const Clock::time_point before = Clock::now();
      if (population_) {
        const evolve::History history = population_->step(count);
        verify_lock();
        outputs_->append(generation_ + 1, history);
      }
      const double seconds = std::chrono::duration<double>(Clock::now() - before).count();
      stretch =
          std::clamp<Index>(static_cast<Index>(0.2 * static_cast<double>(count) / (seconds + 1e-9)),
                            1, std::min(8 * stretch, longest));
      generation_ += count;
      is_saved = count == to_backup;
      if (is_saved) save();
      if (is_first_) {
        reporter_.progress(
            {generation_ - first,
             static_cast<double>(generation_ - first) / static_cast<double>(last_ - first),
             "generation"});
      }
    }
    if (!is_saved) save();
  }

  const Executor& exec_;
  const EvolutionJob& job_;
  const Reporter& reporter_;
  Lockstep lockstep_;
  bool is_first_;
  std::optional<io::WriteLock> lock_;  ///< On the first rank.
  std::optional<io::OutputFile> genomes_;
  std::vector<RunFolder> folders_;                ///< Of all replicates.
  std::optional<evolve::Population> population_;  ///< Absent on a rank without replicates.
  std::optional<ReplicateOutputs> outputs_;
  Index generation_ = 0;
  Index last_ = 0;
  Index backup_step_ = 0;
  bool is_replay_ = false;  ///< On the first rank: it ends before what every replicate had reached.
  bool was_finished_ = false;
};

}  // namespace

EvolutionJobResult run_evolution(const Executor& exec, const EvolutionJob& job,
                                 const Reporter& reporter, const Ranks& ranks) {
  as_usage([&] { check_evolution_options(job); });
  return EvolutionRun(exec, job, reporter, ranks).run();
}

}  // namespace amorpha::workflow
