#include <algorithm>
#include <amorpha/workflow/evolution_folder.hpp>
#include <amorpha/workflow/evolution_job.hpp>
#include <cerrno>
#include <chrono>

#include "core/gpu_files.hpp"
#include "workflow/evolution/cohorts.hpp"
#include "workflow/evolution/conditions_file.hpp"
#include "workflow/evolution/final_genomes.hpp"
#include "workflow/evolution/job_plan.hpp"
#include "workflow/evolution/resume.hpp"

namespace amorpha::workflow {
namespace {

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
    plan_ = job_.resume ? plan_resumed_job(exec_.host(), job_, lockstep_, reporter_)
                        : plan_new_job(job_, lockstep_.ranks(), reporter_);
    generation_ = plan_.first;
    if (!plan_.was_finished) evolve_to_end();
    const std::vector<std::string> shortages =
        lockstep_.gather(cohorts_ ? cohorts_->shortage() : "");
    lockstep_.meet();
    if (is_first_ && generation_ < plan_.last) {
      const std::string way_on =
          concat("saved generation ", generation_, "; continue with -r ",
                 plan_.is_replay ? concat(generation_, " --until ", plan_.last) : "last");
      if (!shortages.empty()) throw OutOfMemory(concat(shortages.front(), "; ", way_on));
      reporter_.note(way_on);
      throw Interrupted();
    }
    // The first rank ends the others. Were they in MPI's shutdown by then, Open MPI could hang.
    if (generation_ < plan_.last) lockstep_.meet();
    cohorts_.reset();
    if (genomes_) {
      write_genomes(exec_.host(), plan_.folders, plan_.last, *genomes_,
                    io::is_fasta_name(job_.final_genomes));
    }
    return {plan_.first, plan_.last, std::ssize(plan_.folders), plan_.was_finished};
  }

 private:
  void claim_outputs() {
    if (job_.resume && !std::filesystem::is_directory(job_.folder)) {
      throw FileError(job_.folder.string() + ": there is no such folder to resume", ENOENT);
    }
    if (!job_.resume) require_no_single_run_around(job_.folder);
    lock_ = lock_folder(job_.folder, job_.sweep);
    if (!job_.resume && !job_.overwrite) require_no_results(job_.folder, job_.sweep);
    if (job_.final_genomes.empty()) return;
    if (is_name_of_job_file(job_.final_genomes.filename())) {
      throw UsageError(job_.final_genomes.string() +
                       ": a run gives that name to a file of its own; choose another");
    }
    protect_run_files(job_.final_genomes);
    if (!job_.overwrite &&
        !(job_.resume && holds_genomes_of(job_.final_genomes, all_runs(folders_in(job_.folder))))) {
      require_new_file(job_.final_genomes);
    }
    genomes_.emplace(job_.final_genomes);
  }

  /// Evolves to the last generation, or until the stop check fires, or memory runs out.
  void evolve_to_end() {
    const int ranks = lockstep_.ranks().size();
    if (const Index idle = ranks - std::ssize(plan_.folders); is_first_ && idle > 0) {
      reporter_.warn(
          concat("ranks share replicates, so ", idle, " of the ", ranks, " will be idle"));
    }
    cohorts_.emplace(exec_, std::move(plan_.runs),
                     [this](const evolve::Parameters& parameters, Index replicates) {
                       return executor_for(parameters, replicates);
                     });
    is_under_way_ = true;
    if (!job_.resume) replace_older_job();
    for (const std::string& gap : lockstep_.gather(cohorts_->begin(job_, plan_.last))) {
      reporter_.warn(gap);
    }
    if (!job_.resume) {
      lockstep_.meet();  // Every replicate has its folder before any has a checkpoint.
      cohorts_->save();
    }
    advance();
    cohorts_->wait();
    if (generation_ == plan_.last) cohorts_->commit();
  }

  void replace_older_job() {
    lockstep_.meet();  // An older run goes only once every founder is found.
    verify_lock();
    if (is_first_) {
      clear_job(job_.folder, job_.sweep);
      if (!job_.sweep.conditions.empty()) write_conditions(job_.folder, job_.sweep);
    }
    lockstep_.meet();
  }

  /// It heeds the stop check only until the run is under way; from then on advance() does.
  Executor executor_for(const evolve::Parameters& parameters, Index replicates) {
    const Ranks& ranks = lockstep_.ranks();
    const bool wants_gpu =
        job_.takes_gpu_if_faster &&
        (lacks_gpu_code() ||
         evolve::gpu_is_faster(parameters, replicates, plan_.last - plan_.first, exec_.threads()));
    const Executor chosen = wants_gpu ? ranks.executor("auto", exec_.threads()) : exec_;
    if (is_first_ && devices_.insert(chosen.describe()).second) {
      reporter_.note(concat("running on ", chosen.describe(),
                            ranks.size() > 1 ? concat(", ", ranks.size(), " ranks") : ""));
    }
    return chosen.with_stop_check([this] { return !is_under_way_ && exec_.stop_requested(); });
  }

  void verify_lock() const {
    if (lock_) lock_->verify();
  }

  /// The first rank sizes each stretch so that it takes about a fifth of a second, and all stop
  /// after the same one. All runs save whenever one does, so that they can resume together.
  void advance() {
    using Timer = std::chrono::steady_clock;
    const Index longest = 1 + most_rows * lockstep_.ranks().size() / std::ssize(plan_.folders);
    Index saved = generation_;
    Index backup = lockstep_.least(cohorts_->next_backup(generation_));
    for (Index stretch = 1;;) {
      verify_lock();
      const Index target = lockstep_.broadcast(
          exec_.stop_requested() ? generation_
                                 : std::min({generation_ + stretch, backup, plan_.last}));
      const auto count = static_cast<double>(target - generation_);
      if (target == generation_) break;
      const Timer::time_point before = Timer::now();
      generation_ = lockstep_.least(cohorts_->advance(target));
      verify_lock();
      if (generation_ < target) {
        if (generation_ > saved) cohorts_->save_earlier(generation_, saved);
        return;
      }
      const double seconds = std::chrono::duration<double>(Timer::now() - before).count();
      stretch = std::clamp<Index>(static_cast<Index>(0.2 * count / (seconds + 1e-9)), 1,
                                  std::min(8 * stretch, longest));
      if (generation_ == backup) {
        cohorts_->save();
        saved = generation_;
        backup = lockstep_.least(cohorts_->next_backup(generation_));
      }
      if (is_first_) report_progress();
    }
    // A resumed job that takes no step still needs the best genomes, which come with a save.
    if (generation_ > saved || (job_.resume && saved == plan_.first)) cohorts_->save();
  }

  void report_progress() const {
    const Index done = generation_ - plan_.first;
    reporter_.progress({done,
                        static_cast<double>(done) / static_cast<double>(plan_.last - plan_.first),
                        "generation"});
  }

  const Executor& exec_;
  const EvolutionJob& job_;
  const Reporter& reporter_;
  Lockstep lockstep_;
  bool is_first_;
  std::optional<io::WriteLock> lock_;  ///< On the first rank.
  std::optional<io::OutputFile> genomes_;
  JobPlan plan_;
  std::set<std::string> devices_;  ///< Those that were announced.
  bool is_under_way_ = false;
  std::optional<Cohorts> cohorts_;
  Index generation_ = 0;
};

}  // namespace

EvolutionJobResult run_evolution(const Executor& exec, const EvolutionJob& job,
                                 const Reporter& reporter, const Ranks& ranks) {
  as_usage([&] { check_evolution_options(job); });
  return EvolutionRun(exec, job, reporter, ranks).run();
}

}  // namespace amorpha::workflow
