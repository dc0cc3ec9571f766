// amorpha evolve lineage, robustness and inspect, each of one organism.

#include <amorpha/io/table_writer.hpp>
#include <amorpha/io/trajectory.hpp>
#include <amorpha/workflow/evolution_reports.hpp>

#include "console.hpp"
#include "evolve.hpp"

namespace amorpha::app {
namespace {

struct AnalysisFlags {
  SourceFlags source;
  ChoiceFlags model;
  ComputeFlags compute;
  std::optional<Index> cell;
  std::string output = "-";
  std::string ancestors, genome;
  Index offspring = 1000;
  bool overwrite = false;
};

/// The organism that is analysed, in its population.
struct Subject {
  evolve::State state;
  Index cell = 0;

  [[nodiscard]] const evolve::Genome& genome() const { return state.genomes[state.cells[cell]]; }
};

/// A genome file stands for a checkpoint of one organism.
workflow::SoundCheckpoint read_source(const AnalysisFlags& flags) {
  const std::filesystem::path path = flags.source.file();
  if (io::is_checkpoint(path)) return flags.source.read();
  return {path, {workflow::read_organisms(path, flags.model.parsed().rules)}, {}};
}

Subject subject_of(const Executor& exec, const AnalysisFlags& flags, Console& console) {
  auto [path, checkpoint, warnings] = read_source(flags);
  for (const std::string& warning : warnings) console.warn(warning);
  protect_inputs({flags.output, flags.ancestors, flags.genome}, {path, flags.model.params});
  Subject subject{std::move(checkpoint.state)};
  const Index cells = std::ssize(subject.state.cells);
  subject.cell = flags.cell ? *flags.cell : evolve::best_cell(exec, subject.state);
  require(subject.cell >= 0 && subject.cell < cells, "--cell is ", subject.cell,
          ", but must be 0 to ", cells - 1);
  if (cells > 1) console.note(concat("took cell ", subject.cell, " of ", path.string()));
  return subject;
}

/// Those of the subject's generation, with what the flags change.
io::EvolutionSettings settings_for(const Subject& subject, const AnalysisFlags& flags,
                                   Console& console) {
  io::EvolutionSettings settings{subject.state.parameters};
  settings.parameters.model = evolve::current_model(subject.state);
  const workflow::EvolutionChoices choices = flags.model.parsed();
  const evolve::Rules rules = settings.parameters.model.rules;
  require(choices.rules.value_or(rules) == rules, "the run follows the rules ", name_of(rules));
  settings = workflow::with_choices(std::move(settings), choices);
  for (const std::string& warning : settings.warnings) console.warn(warning);
  return settings;
}

void trace(const Executor& exec, const AnalysisFlags& flags, const Subject& subject,
           Console& console) {
  const evolve::Lineage lineage = evolve::trace_lineage(exec, subject.state, subject.cell);
  if (!flags.ancestors.empty()) workflow::write_ancestors(exec, flags.ancestors, lineage);
  if (!flags.genome.empty()) workflow::write_genome(flags.genome, lineage.founder);
  workflow::write_fixed_mutations(flags.output, lineage);
  console.note(concat(
      "from the founder to this genome: ", counted(std::ssize(lineage.mutations), "mutation"),
      " in ", counted(subject.state.generation, "generation")));
}

void test_robustness(const Executor& exec, const AnalysisFlags& flags, const Subject& subject,
                     Console& console) {
  const io::EvolutionSettings settings = settings_for(subject, flags, console);
  workflow::write_robustness(flags.output,
                             evolve::measure_robustness(exec, subject.genome(), settings.parameters,
                                                        flags.offspring, settings.seed));
}

void inspect(const Executor& exec, const AnalysisFlags& flags, const Subject& subject,
             Console& console) {
  const evolve::Evaluation found = evolve::evaluate(
      exec, subject.genome(), settings_for(subject, flags, console).parameters.model);
  if (!flags.genome.empty()) workflow::write_genome(flags.genome, subject.genome());
  workflow::write_features(flags.output, found);
  console.note(concat(subject.genome().size(), " bits, ", found.rnas.size(), " RNAs, ",
                      found.proteins.size(), " genes, metabolic error ",
                      io::format_real(found.metabolic_error, 7)));
}

/// The tables and genomes that are written here do not read as particles.
void protect_particles(const std::string& output) {
  if (!std::filesystem::is_regular_file(output)) return;
  try {
    if (io::Trajectory({output}).header(Executor::cpu(1), 0).value().count == 0) return;
  } catch (const Error&) {
    return;
  }
  throw workflow::UsageError(output + " holds particles, and writing the output would replace " +
                             "it; choose another name, or pass --overwrite");
}

using Analysis = void(const Executor&, const AnalysisFlags&, const Subject&, Console&);

void run(Analysis& analyse, AnalysisFlags flags, Context& context) {
  Console console(flags.compute.quiet);
  workflow::as_usage([&] {
    workflow::require_table_name(flags.output);
    if (!flags.ancestors.empty()) workflow::require_table_name(flags.ancestors);
    require(flags.output != flags.ancestors && flags.output != flags.genome &&
                (flags.genome.empty() || flags.genome != flags.ancestors),
            "two outputs have the same name");
    require(!flags.compute.device.starts_with("cuda"), "the GPU covers only runs of the reduced ",
            "rule sets; one organism is analysed on the CPU");
    if (flags.compute.device == "auto") flags.compute.device = "cpu";
    const Executor exec = flags.compute.start(context);
    if (!context.ranks.is_first()) return;
    for (const std::string& output : {flags.output, flags.ancestors, flags.genome}) {
      if (!flags.overwrite) protect_particles(output);
    }
    console.note_start(exec, {});
    analyse(exec, flags, subject_of(exec, flags, console), console);
    console.note_end("", {flags.output, flags.ancestors, flags.genome});
  });
}

}  // namespace

void add_evolve_analyses(CLI::App& evolve, Context& context) {
  const auto flags = std::make_shared<AnalysisFlags>();
  const auto add = [&](const std::string& name, const std::string& purpose, Analysis& analyse,
                       const std::string& example) {
    CLI::App& command = *evolve.add_subcommand(name, purpose);
    const bool takes_genomes = &analyse != &trace;
    flags->source.add_to(command, takes_genomes ? "A run's folder, a checkpoint or a genome file"
                                                : "A run's folder, or a checkpoint");
    Group(command, "In a run's folder").option("--cell", flags->cell, "C", "Default: the best");
    if (takes_genomes) flags->model.add_to({command, "The model (default: the source's)"});
    Group output(command, "Output");
    output.option("-o,--output", flags->output, "CSV",
                  "The table; also .txt, .gz or .zst (default: stdout)");
    output.flag("--overwrite", flags->overwrite, "Replace a file that holds particles");
    flags->compute.add_to(command);
    command.get_option("--device")->description("auto or cpu");
    command.footer(concat("Example: amorpha evolve ", name, " ", example));
    command.callback([flags, &analyse, &context] { run(analyse, *flags, context); });
    return output;
  };
  Group lineage = add("lineage", "List the mutations that led to an organism", trace,
                      "run -o fixed.csv --ancestors ancestors.csv");
  lineage.option("--ancestors", flags->ancestors, "CSV", "Its ancestor in each generation");
  lineage.option("--founder", flags->genome, "FILE", "The genome that the mutations start from");

  Group robustness = add("robustness", "Count better, neutral and worse offspring, by mutation",
                         test_robustness, "run --offspring 10000");
  robustness.option("--offspring", flags->offspring, "N", "For each row (default 1000)");
  flags->model.add_seed_to(robustness, "Of their mutations (default 566545665)");

  Group features = add("inspect", "List a genome's RNAs and genes", inspect, "run -o genes.csv");
  features.option("--genome", flags->genome, "FILE", "Its digits, for --wild-type");
  flags->model.add_rules_to(
      {*evolve.get_subcommand("inspect"), "The model (default: the source's)"});
}

}  // namespace amorpha::app
