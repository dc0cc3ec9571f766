#include <amorpha/io/table_writer.hpp>
#include <amorpha/workflow/evolution_job.hpp>
#include <csignal>
#include <limits>

#include "console.hpp"
#include "flags.hpp"

namespace amorpha::app {
namespace {

struct EvolveFlags {
  workflow::EvolutionJob job;
  ComputeFlags compute;
  std::string rules, resume, folder, final_genomes;
  std::vector<std::string> gaussians;
  Index seed = evolve::default_seed;
};

evolve::Gaussian parse_gaussian(const std::string& text) {
  std::vector<std::optional<double>> parts;
  for (const std::string& item : split(text)) parts.push_back(parse_number<double>(item));
  if (parts.size() == 3 && parts[0] && parts[1] && parts[2])
    return {*parts[0], *parts[1], *parts[2]};
  throw workflow::UsageError(
      concat("--gaussian has '", text, "', but must be three numbers, as in 1.2,0.52,0.12"));
}

Index parse_resume(const std::string& text) {
  if (CLI::detail::to_lower(text) == "last") return workflow::last_checkpoint;
  const Index generation = parse_number<Index>(text).value_or(-1);
  if (generation >= 0) return generation;
  throw workflow::UsageError(concat("--resume has '", text, "', but must be a generation or last"));
}

workflow::EvolutionJob to_job(const EvolveFlags& flags) {
  workflow::EvolutionJob job = flags.job;
  evolve::Model& model = job.parameters.model;
  if (flags.rules.empty() && flags.resume.empty()) {
    throw workflow::UsageError("--rules is required: mini2018 or mini2021");
  }
  if (!flags.rules.empty()) model.rules = evolve::rules_named(flags.rules);
  if (!flags.gaussians.empty()) model.gaussians.clear();
  for (const std::string& text : flags.gaussians) model.gaussians.push_back(parse_gaussian(text));
  if (!flags.resume.empty()) job.resume = parse_resume(flags.resume);
  job.seed = static_cast<std::uint32_t>(flags.seed);
  job.folder = flags.folder;
  job.final_genomes = flags.final_genomes;
  job.takes_gpu_if_faster = flags.compute.device == "auto";
  return job;
}

void run(const EvolveFlags& flags, Context& context) {
  Console console(flags.compute.quiet);
  ComputeFlags compute = flags.compute;
  if (compute.device == "auto") compute.device = "cpu";  // The job knows the size, and decides.
  const Executor exec = compute.start(context);
  // A launcher signals every rank, but each must live to write its checkpoints.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (!context.ranks.is_first()) std::signal(signal, SIG_IGN);
  }
  const auto [first, last, replicates] =
      workflow::run_evolution(exec, to_job(flags), console.reporter(), context.ranks);
  if (!context.ranks.is_first()) return;
  console.note(concat("wrote ", last - first, last - first == 1 ? " generation" : " generations",
                      replicates > 1 ? concat(" of ", replicates, " replicates") : "", " to ",
                      flags.folder, " in ", io::format_real(console.elapsed_seconds(), 3), " s"));
}

/// Gives those that a resumed run takes from its checkpoint.
std::vector<CLI::Option*> add_model_options(Group group, EvolveFlags& flags) {
  evolve::Parameters& run = flags.job.parameters;
  group.choice("--rules", flags.rules, "mini2018|mini2021", "The rule set; required for a new run");
  return {
      group.option("-w,--width", run.width, "W", "Of the grid (default 32)"),
      group.option("-h,--height", run.height, "H", "Of the grid (default 32)"),
      group.option("-g,--genome_size,--genome-size", run.genome_size, "L", "Bits (default 5000)"),
      group.option("-m,--mutation_rate,--mutation-rate", run.mutation_rate, "RATE",
                   "Flips per bit and generation (default 1e-5)"),
      group.option("--w-max", run.model.w_max, "W",
                   "The widest triangle's half-base (default: the rule set's)"),
      group.option("-k,--selection-strength", run.model.k, "K",
                   "Fitness is exp(-K error) (default: the rule set's)"),
      group.option("--gaussian", flags.gaussians, "HEIGHT,CENTER,WIDTH",
                   "A term of the target; repeat it (default: the standard three)"),
      group.option("-s,--seed", flags.seed, "S", "Of 32 bits (default 566545665)")
          ->check(CLI::Range(Index{std::numeric_limits<std::int32_t>::min()},
                             Index{std::numeric_limits<std::uint32_t>::max()})
                      .description("")),
      group.option("--replicates", flags.job.replicates, "R",
                   "Independent populations, with the seeds S, S + 1, ... (default 1)")};
}

}  // namespace

void add_evolve(CLI::App& app, Context& context) {
  const auto flags = std::make_shared<EvolveFlags>();
  CLI::App* parent = app.add_subcommand("evolve", "Simulate evolution with the Aevol model");
  CLI::App* command = parent->require_subcommand(1)->add_subcommand("run", "Start or resume a run");
  command->set_help_flag("-H,--help", "Print this help message and exit");
  std::vector<CLI::Option*> fixed = add_model_options({*command, "The model"}, *flags);

  Group length(*command, "Generations");
  CLI::Option* steps =
      length.option("-n,--nsteps", flags->job.generations, "N", "How many to run (default 1000)");
  length.option("--until", flags->job.until, "T", "Or the last one to run")->excludes(steps);
  length.option("-r,--resume", flags->resume, "T|last",
                "Continue the run in DIR from its checkpoint of generation T, or its last");

  Group output(*command, "Output");
  output.option("-o,--output", flags->folder, "DIR", "Gets stats/ and backup/")->required();
  fixed.push_back(output.option("-b,--backup_step,--backup-step", flags->job.backup_step, "N",
                                "Generations between checkpoints (default 1000)"));
  fixed.push_back(output.flag("--overwrite", flags->job.overwrite, "Replace a run that is in DIR"));
  output.option("--final-genomes", flags->final_genomes, "FILE",
                "A line for each cell; also .gz or .zst; - for stdout");
  flags->compute.add_to(*command);
  command->get_option("--device")
      ->description("auto (the faster for the size), cpu, cuda or cuda:N");
  command->footer("Example: amorpha evolve run --rules mini2021 -n 5000 --replicates 8 -o run");
  command->callback([flags, fixed, &context] {
    for (const CLI::Option* option : fixed) {
      if (flags->resume.empty() || option->count() == 0) continue;
      throw workflow::UsageError(concat(option->get_name(),
                                        " cannot go with --resume, which takes ",
                                        "the run's settings from its checkpoint"));
    }
    run(*flags, context);
  });
}

}  // namespace amorpha::app
