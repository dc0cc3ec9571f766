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
  std::vector<workflow::Request> analyses;
};

/// Given several times, these add to their list.
constexpr std::array growing_lists{"reduce", "rank-correlation", "map-of"};

/// The analyses that --with names, read ahead of the other flags.
std::vector<workflow::MakeAnalysis> named_by_with(std::span<char* const> arguments) {
  std::vector<workflow::MakeAnalysis> others;
  constexpr std::string_view joined = "--with=";
  for (std::size_t k = 1; k < arguments.size() && arguments[k] != std::string_view("--"); ++k) {
    std::string list;
    if (arguments[k - 1] == std::string_view("--with")) list = arguments[k];
    if (std::string_view(arguments[k]).starts_with(joined)) list = arguments[k] + joined.size();
    for (const std::string& name : workflow::split(list))
      others.push_back(workflow::analysis_named(name));
  }
  return others;
}

void run_analysis(JobFlags& flags, Ranks& ranks) {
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
                          .analyses = flags.analyses,
                          .settings = flags.settings,
                          .returns = std::vector<std::string>{},
                          .takes_gpu_if_faster = is_automatic};
  const workflow::JobResult result = workflow::run(exec, job, reporter, ranks);
  if (!result.files.empty()) console.note_end(result.description, result.files);
}

}  // namespace

void add_analyses(CLI::App& app, Ranks& ranks, std::span<char* const> arguments) {
  for (const workflow::MakeAnalysis& make : workflow::registered_analyses()) {
    workflow::Declaration declared = workflow::describe(make);
    const auto flags = std::make_shared<JobFlags>();
    flags->analyses = {{make}};
    if (arguments.size() > 1 && arguments[1] == declared.name && !declared.copies_frames) {
      const std::vector<workflow::MakeAnalysis> others = named_by_with(arguments);
      for (const workflow::MakeAnalysis& other : others) flags->analyses.push_back({other});
      if (!others.empty()) declared = workflow::describe(make, others);
    }
    Options options;
    for (Option option : declared.options.all()) {
      // The runner reads the values, and checks them against each other.
      option.read = [flags, name = option.name](const std::string& text) {
        std::string& setting = flags->settings[name];
        const bool grows = !setting.empty() && std::ranges::count(growing_lists, name) > 0;
        setting = grows ? concat(setting, ",", text) : text;
      };
      option.excluded.clear();
      options.add(std::move(option));
    }
    if (!declared.copies_frames) {
      options.group("Running");
      options.add(
          "with", [](const std::string&) {}, [] { return std::nullopt; }, "LIST",
          "Run these analyses in the same pass; with them, --help shows their flags too. A flag "
          "that starts with a name, as --rdf-output does, is for that analysis alone");
    }
    flags->compute.declare(options, "auto (whichever should finish sooner), cpu, cuda or cuda:N");
    CLI::App* command = app.add_subcommand(declared.name, declared.purpose);
    add_flags(*command, options);
    for (const char* name : growing_lists) {
      if (options.find(name) != nullptr) command->get_option(concat("--", name))->take_all();
    }
    flags->input.add_to(*command, "TRAJ")->required();
    command->footer(concat("Example: amorpha ", declared.name, " ", declared.example));
    command->callback([flags, &ranks] { run_analysis(*flags, ranks); });
  }
}

}  // namespace amorpha::app
