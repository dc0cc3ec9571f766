// amorpha evolve run and branch.

#include <amorpha/workflow/evolution_job.hpp>
#include <csignal>

#include "console.hpp"
#include "evolve.hpp"
#include "group.hpp"
#include "heap.hpp"

namespace amorpha::app {
namespace {

struct EvolveFlags {
  workflow::EvolutionJob job;
  ChoiceFlags model;
  SourceFlags source;
  ComputeFlags compute;
  std::string wild_type, resume, folder, final_genomes;
};

Index parse_resume(const std::string& text) {
  if (CLI::detail::to_lower(text) == "last") return workflow::last_checkpoint;
  const Index generation = parse_number<Index>(text).value_or(-1);
  if (generation >= 0) return generation;
  throw workflow::UsageError(concat("--resume has '", text, "', but must be a generation or last"));
}

workflow::EvolutionSetup setup_of_branch(const EvolveFlags& flags,
                                         const workflow::EvolutionChoices& choices) {
  const std::filesystem::path path = flags.source.file();
  require(io::is_checkpoint(path), path.string(),
          " is not a checkpoint; to start from a genome, use evolve run --wild-type");
  const std::filesystem::path backup = std::filesystem::canonical(path).parent_path();
  if (const std::filesystem::path run = backup.parent_path(); backup.filename() == "backup") {
    const bool is_replicate = run.filename().string().starts_with("replicate_");
    protect_inputs({flags.folder}, {run, is_replicate ? run.parent_path() : run});
  }
  const Index replicates = workflow::count_replicates(flags.source.path);
  require(replicates == 1 || flags.source.replicate.has_value(), flags.source.path,
          ": the run has ", replicates,
          " replicates, and a branch starts from one; choose it with --replicate R. ",
          "To continue them all, branch each with --replicate R -o ",
          (std::filesystem::path(flags.folder) / "replicate_R").string());
  workflow::SoundCheckpoint source = flags.source.read();
  protect_inputs({flags.final_genomes}, {source.path});
  const Index generation = source.content.state.generation;
  const std::optional<Index> planned = workflow::planned_end(backup.parent_path());
  if (planned > generation && !flags.source.generation &&
      std::filesystem::is_directory(flags.source.path)) {
    source.warnings.push_back(concat(flags.source.path, " is unfinished: the branch starts from ",
                                     "its generation ", generation, ", of ", *planned));
  }
  workflow::EvolutionSetup setup = workflow::branch_setup(choices, std::move(source.content));
  std::ranges::copy(source.warnings, std::back_inserter(setup.settings.warnings));
  return setup;
}

workflow::EvolutionJob to_job(const EvolveFlags& flags) {
  workflow::EvolutionJob job = flags.job;
  const workflow::EvolutionChoices choices = flags.model.parsed();
  protect_inputs({flags.final_genomes}, {flags.wild_type, choices.params});
  if (!flags.resume.empty()) {
    job.resume = parse_resume(flags.resume);
    job.resumed_rules = choices.rules;
  } else if (!flags.source.path.empty()) {
    job.setup = setup_of_branch(flags, choices);
  } else if (!flags.wild_type.empty()) {
    job.setup = workflow::new_setup(choices, io::read_genome(flags.wild_type));
  } else {
    job.setup = workflow::new_setup(choices);
  }
  if (!job.resume && flags.compute.device.starts_with("cuda")) {
    evolve::require_gpu_rules(job.setup.settings.parameters.model.rules);
  }
  job.folder = flags.folder;
  job.final_genomes = flags.final_genomes;
  job.takes_gpu_if_faster = flags.compute.device == "auto";
  return job;
}

void run(const EvolveFlags& flags, Context& context) {
  Console console(flags.compute.quiet);
  const workflow::EvolutionJob job = workflow::as_usage([&] { return to_job(flags); });
  ComputeFlags compute = flags.compute;
  if (compute.device == "auto") compute.device = "cpu";  // The job knows the size, and decides.
  give_threads_their_own_heaps();
  const Executor exec = compute.start(context);
  // A launcher signals every rank, but each must live to write its checkpoints.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (!context.ranks.is_first()) std::signal(signal, SIG_IGN);
  }
  if (context.ranks.is_first() && !flags.source.path.empty()) {
    console.note(concat("branching with seed ", job.setup.settings.seed));
  }
  const auto [first, last, replicates, was_finished] =
      workflow::run_evolution(exec, job, console.reporter(), context.ranks);
  if (!context.ranks.is_first() || was_finished) return;
  console.note_end(concat(counted(last - first, "generation"),
                          replicates > 1 ? concat(" of ", replicates, " replicates") : ""),
                   {flags.folder});
}

constexpr const char* settings_group = "The run's settings";

/// In the original programs, -h is the height.
CLI::App* add_job_command(CLI::App& evolve, const std::string& name, const std::string& purpose) {
  CLI::App* command = evolve.add_subcommand(name, purpose);
  command->set_help_flag("-H,--help", "Print this help message and exit");
  return command;
}

void add_job_options(CLI::App& command, EvolveFlags& flags, const std::string& seed_help) {
  Group settings(command, settings_group);
  flags.model.add_to(settings);
  flags.model.add_seed_to(settings, seed_help);
  settings.option("--replicates", flags.job.replicates, "R",
                  "Independent populations, with the seeds S, S + 1, ... (default 1)");
  settings.flag("--record-tree", flags.model.record_tree, "Keep the ancestry, for evolve lineage");
  settings.option("-b,--backup_step,--backup-step", flags.model.choices.backup_step, "N",
                  "Generations between checkpoints (default 1000)");
  settings.flag("--overwrite", flags.job.overwrite, "Replace a run that is in DIR");

  Group length(command, "Generations");
  CLI::Option* steps =
      length.option("-n,--nsteps", flags.job.generations, "N", "How many to run (default 1000)");
  length.option("--until", flags.job.until, "T", "Or the last one to run")->excludes(steps);

  Group output(command, "Output");
  output.option("-o,--output", flags.folder, "DIR", "Gets stats/ and backup/")->required();
  output.option("--final-genomes", flags.final_genomes, "FILE",
                "A line for each cell; also .gz or .zst; - for stdout");
  flags.compute.add_to(command);
  command.get_option("--device")
      ->description("auto (the faster for the size), cpu, cuda or cuda:N");
}

void add_new_run(CLI::App& evolve, Context& context) {
  const auto flags = std::make_shared<EvolveFlags>();
  CLI::App* command = add_job_command(evolve, "run", "Start or resume a run");
  workflow::EvolutionChoices& choices = flags->model.choices;
  Group settings(*command, settings_group);
  flags->model.add_rules_to(settings);
  settings.option("-w,--width", choices.width, "W", "Of the grid (default 32)");
  settings.option("-h,--height", choices.height, "H", "Of the grid (default 32)");
  settings.option("-g,--genome_size,--genome-size", choices.genome_size, "L",
                  "Bits of the founder (default 5000)");
  settings.option("--wild-type", flags->wild_type, "FILE", "Or the founder itself, as 0 and 1");
  add_job_options(*command, *flags, "Of 32 bits (default 566545665)");
  Group(*command, "Generations")
      .option("-r,--resume", flags->resume, "T|last",
              "Continue the run in DIR from a checkpoint; by default to its own end");
  command->footer("Example: amorpha evolve run --params param.in -n 5000 --replicates 8 -o run");
  command->callback([flags, command, &context] {
    for (const CLI::Option* option : command->parse_order()) {
      const bool is_fixed =
          option->get_group() == settings_group && option->get_name() != "--rules";
      if (flags->resume.empty() || !is_fixed) continue;
      throw workflow::UsageError(
          concat(option->get_name(), " cannot go with --resume, which takes ",
                 "the run's settings from its checkpoint; to change them, ", "use evolve branch"));
    }
    run(*flags, context);
  });
}

void add_branch(CLI::App& evolve, Context& context) {
  const auto flags = std::make_shared<EvolveFlags>();
  CLI::App* command = add_job_command(
      evolve, "branch", "Start a run from another's population. Settings default to the source's");
  flags->source.add_to(*command, "A run's folder, or a checkpoint");
  add_job_options(*command, *flags, "Of 32 bits (default: a new one, drawn from the source's)");
  command->footer("Example: amorpha evolve branch wild -m 1e-4 --replicates 5 -n 5000 -o fast");
  command->callback([flags, &context] { run(*flags, context); });
}

}  // namespace

void add_evolve_runs(CLI::App& evolve, Context& context) {
  add_new_run(evolve, context);
  add_branch(evolve, context);
}

}  // namespace amorpha::app
