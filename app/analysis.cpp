// Makes a subcommand of an analysis, from its declaration alone.

#include <amorpha/workflow/job.hpp>
#include <cstdlib>

#include "console.hpp"
#include "heap.hpp"
#include "trajectory_flags.hpp"

namespace amorpha::app {
namespace {

struct JobFlags {
  TrajectoryFlags input;
  ComputeFlags compute;
  workflow::Settings settings;
};

void run_analysis(const workflow::MakeAnalysis& make, JobFlags& flags, Ranks& ranks) {
  Console console(flags.compute.quiet);
  const bool is_automatic = flags.compute.device == "auto";
  if (is_automatic) flags.compute.device = "cpu";  // The job knows the size, and decides.
  // With more threads than this, small frames would spend their time queueing for one heap.
  constexpr int most_on_one_heap = 4;
  if (Executor::cpu(flags.compute.threads).threads() > most_on_one_heap)
    give_threads_their_own_heaps();
  // Each of the driver's eight queues adds some 20 ms to a process, and more than two gain nothing.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0);
  const Executor exec = flags.compute.start(ranks);
  workflow::Reporter reporter = ranks.is_first() ? console.reporter() : workflow::Reporter{};
  reporter.start = [&](const Executor& chosen) { console.note_start(chosen, ranks); };
  const workflow::Job job{.source = {.paths = flags.input.files(reporter)},
                          .analyses = {{make}},
                          .settings = flags.settings,
                          .returns = std::vector<std::string>{},
                          .takes_gpu_if_faster = is_automatic};
  const workflow::JobResult result = workflow::run(exec, job, reporter, ranks);
  if (!result.files.empty()) console.note_end(result.description, result.files);
}

}  // namespace

void add_analyses(CLI::App& app, Ranks& ranks) {
  for (const workflow::MakeAnalysis& make : workflow::registered_analyses()) {
    const workflow::Declaration declared = workflow::describe(make);
    const auto flags = std::make_shared<JobFlags>();
    Options options;
    for (Option option : declared.options.all()) {
      // The runner reads the values, and checks them against each other.
      option.read = [flags, name = option.name](const std::string& text) {
        flags->settings[name] = text;
      };
      option.excluded.clear();
      options.add(std::move(option));
    }
    flags->compute.declare(options, "auto (whichever should finish sooner), cpu, cuda or cuda:N");
    CLI::App* command = app.add_subcommand(declared.name, declared.purpose);
    add_flags(*command, options);
    flags->input.add_to(*command, "TRAJ")->required();
    command->footer(concat("Example: amorpha ", declared.name, " ", declared.example));
    command->callback([make, flags, &ranks] { run_analysis(make, *flags, ranks); });
  }
}

}  // namespace amorpha::app
