// amorpha evolve run and branch.

#include <amorpha/workflow/evolution_job.hpp>
#include <sstream>

#include "console.hpp"
#include "evolve.hpp"
#include "heap.hpp"

namespace amorpha::app {
namespace {

Index parse_resume(const std::string& text) {
  if (CLI::detail::to_lower(text) == "last") return workflow::last_checkpoint;
  std::istringstream stream(text);
  Index generation = 0;
  require(stream >> generation && stream.eof() && generation >= 0, "--resume has '", text,
          "', but must be a generation or last");
  return generation;
}

void add_run_flags(CLI::App& command, EvolveFlags& flags) {
  Options options;
  declare_founding(options, flags);
  declare_job(options, flags, "Of 32 bits (default 566545665)");
  declare_resume(options, flags);
  add_evolve_flags(command, options);
  command.footer("Example: amorpha evolve run --params param.in -n 5000 --replicates 8 -o run");
}

void add_branch_flags(CLI::App& command, EvolveFlags& flags) {
  Options options;
  flags.source.declare(command, options, "A run's folder, or a checkpoint", "each");
  command.add_option("MORE", flags.further_sources, "Further sources")->type_name("");
  options.group(settings_group);
  options.add("width", &flags.choices.width, "W", "Of the grid; another size is resampled");
  options.add("height", &flags.choices.height, "H", "Of the grid");
  declare_job(options, flags, "Of 32 bits (default: a new one, drawn from the source's)");
  for (const char* inherited :
       {"mutation_rate", "w-max", "selection-strength", "gaussian", "backup_step", "stats-step"}) {
    std::string& help = options.find(inherited)->help;
    help = help.substr(0, help.rfind("(default")) + "(default: the source's)";
  }
  add_evolve_flags(command, options);
  command.footer("Example: amorpha evolve branch wild -m 1e-4 --replicates 5 -n 5000 -o fast");
}

void refuse_settings(const CLI::App& resumed, const workflow::EvolutionJob& job) {
  for (const CLI::Option* option : resumed.parse_order()) {
    const bool is_setting = option->get_group() == settings_group || option->get_positional();
    if (!is_setting || option->get_name() == "--rules") continue;
    if (option->get_name() == "--overwrite" && !job.final_genomes.empty()) continue;
    throw workflow::UsageError(
        concat(option->get_name(), " cannot go with --resume, which takes ",
               "the run's settings from its checkpoint; to change them, use evolve branch"));
  }
}

}  // namespace

void declare_founding(Options& options, EvolveFlags& flags) {
  EvolutionChoices& choices = flags.choices;
  options.group(settings_group);
  declare_rules(options, choices);
  options.add("width", &choices.width, "W", "Of the grid (default 32)");
  options.add("height", &choices.height, "H", "Of the grid (default 32)");
  options.add("genome_size", &choices.genome_size, "L", "Bits of the founder (default 5000)");
  options.add("wild-type", &flags.wild_type, "FILE", "Or the founder itself, as 0 and 1");
  options.add("population", &flags.population, "FASTA",
              "Or all organisms, as evolve export writes them");
}

void declare_job(Options& options, EvolveFlags& flags, const std::string& seed_help) {
  workflow::EvolutionJob& job = flags.job;
  declare_model(options, flags.choices);
  declare_seed(options, flags.choices, seed_help);
  const auto set_replicates = [&flags](Index count) {
    flags.replicates = flags.job.replicates = count;
  };
  add_handler<Index>(options, "replicates", set_replicates, "R",
                     "Independent populations, with the seeds S, S + 1, ... (default 1, or one for "
                     "each that is continued)");
  options.add("record-tree", &flags.choices.record_tree, "",
              "Keep the ancestry, for evolve lineage");
  options.add("backup_step", &flags.choices.backup_step, "N",
              "Generations between checkpoints (default 1000)");
  options
      .add("stats-step", &flags.choices.stats_step, "N",
           "Generations between rows of statistics; 0 for none (default 1)")
      .at_least(0);
  options.add("overwrite", &job.overwrite, "",
              "Replace a run that is in DIR, and the file of --final-genomes");
  options.group("Generations");
  options.add("nsteps", &job.generations, "N", "How many to run (default 1000)");
  options.add("until", &job.until, "T", "Or the last one to run").excludes("nsteps");
  options.group("Output");
  options.add("output", &job.folder, "DIR", "Gets stats/ and backup/").required();
  options.add("final-genomes", &job.final_genomes, "FILE",
              "A line for each cell, or FASTA if so named; also .gz or .zst; - for stdout");
  flags.compute.declare(options, "auto (the faster for the size), cpu, cuda or cuda:N");
}

void declare_resume(Options& options, EvolveFlags& flags) {
  options.group("Generations");
  const auto resume = [&](const std::string& text) { flags.job.resume = parse_resume(text); };
  add_handler<std::string>(options, "resume", resume, "T|last",
                           "Continue the run in DIR from a checkpoint; by default to its own end");
}

void run_job(const CLI::App& command, EvolveFlags& flags, Ranks& ranks,
             const std::function<void()>& set_up) {
  if (flags.job.resume) refuse_settings(command, flags.job);
  Console console(flags.compute.quiet);
  workflow::EvolutionJob& job = flags.job;
  std::string& device = flags.compute.device;
  job.resumed_rules = flags.choices.rules;
  workflow::as_usage([&] {
    if (!job.resume) set_up();
  });
  job.takes_gpu_if_faster = device == "auto";
  if (device == "auto") device = "cpu";  // The job knows the size, and decides.
  give_threads_their_own_heaps();
  const Executor exec = flags.compute.start(ranks);
  if (ranks.is_first() && !flags.source.path.empty() && job.sweep.conditions.empty()) {
    console.note(concat("branching with seed ", job.setup.settings.seed));
  }
  const auto [first, last, replicates, was_finished] =
      workflow::run_evolution(exec, job, console.reporter(), ranks);
  if (!ranks.is_first() || was_finished) return;
  console.note_end(concat(counted(last - first, "generation"),
                          replicates > 1 ? concat(" of ", replicates, " replicates") : ""),
                   {job.folder});
}

void add_evolve_runs(CLI::App& evolve, Ranks& ranks) {
  const auto flags = std::make_shared<EvolveFlags>();
  const auto add = [&](const std::string& name, const std::string& purpose) -> CLI::App& {
    CLI::App& command = *evolve.add_subcommand(name, purpose);
    // In the original programs, -h is the height.
    command.set_help_flag("-H,--help", "Print this help message and exit");
    return *command.callback([flags, &command, &ranks] {
      run_job(command, *flags, ranks, [&] { set_up_job(*flags); });
    });
  };
  add_run_flags(add("run", "Start or resume a run"), *flags);
  add_branch_flags(
      add("branch", "Start a run from other runs' populations. Settings default to the source's"),
      *flags);
}

}  // namespace amorpha::app
