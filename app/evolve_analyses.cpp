// amorpha evolve lineage, robustness and inspect, each of one organism.

#include "evolve_analyses.hpp"

#include <amorpha/io/table_writer.hpp>
#include <amorpha/io/trajectory.hpp>
#include <amorpha/workflow/evolution_reports.hpp>
#include <set>

#include "console.hpp"

namespace amorpha::app {
namespace {

struct AnalysisFlags {
  SourceFlags source;
  EvolutionChoices choices;
  ComputeFlags compute;
  std::optional<Index> cell;
  std::string output = "-";
  std::string ancestors, robustness, genome;
  std::optional<Index> every, offspring;
  bool overwrite = false;

  [[nodiscard]] std::vector<std::filesystem::path> outputs() const {
    return {output, ancestors, robustness, genome};
  }
};

/// A genome file stands for a checkpoint of one organism.
workflow::SoundCheckpoint read_source(const AnalysisFlags& flags) {
  const std::filesystem::path path = flags.source.file();
  if (io::is_checkpoint(path)) return flags.source.read();
  return {path, {workflow::read_organism(path, flags.choices.rules)}, {}};
}

/// The organism that is analysed, in its population.
class Subject {
 public:
  Subject(const Executor& exec, const AnalysisFlags& flags, Console& console)
      : exec_(exec), flags_(flags), console_(console) {
    auto [path, checkpoint, warnings] = read_source(flags);
    for (const std::string& warning : warnings) console.warn(warning);
    protect_inputs({flags.output, flags.ancestors, flags.robustness, flags.genome},
                   {path, flags.choices.params});
    state_ = std::move(checkpoint.state);
    const Index cells = std::ssize(state_.cells);
    cell_ = flags.cell ? *flags.cell : evolve::best_cell(exec, state_);
    require(cell_ >= 0 && cell_ < cells, "--cell is ", cell_, ", but must be 0 to ", cells - 1);
    if (cells > 1) console.note(concat("took cell ", cell_, " of ", path.string()));
  }

  void trace() const {
    const bool has_robustness = !flags_.robustness.empty();
    require(has_robustness || !(flags_.offspring || flags_.choices.seed),
            "--offspring and --seed are those of --robustness, which is not given");
    require(has_robustness || !flags_.ancestors.empty() || !flags_.every,
            "--every thins --ancestors and --robustness, and neither is given");
    if (has_robustness) {
      workflow::write_robustness(
          flags_.robustness,
          evolve::measure_lineage_robustness(
              exec_, state_, cell_,
              {flags_.every, offspring(), flags_.choices.seed.value_or(evolve::default_seed)}));
    }
    const evolve::Lineage lineage = evolve::trace_lineage(
        exec_, state_, cell_,
        flags_.ancestors.empty() ? evolve::max_generation : flags_.every.value_or(1));
    if (!flags_.ancestors.empty())
      workflow::write_ancestors(exec_.host(), flags_.ancestors, lineage);
    if (!flags_.genome.empty()) workflow::write_genome(flags_.genome, lineage.founder);
    workflow::write_fixed_mutations(flags_.output, lineage);
    console_.note(concat(
        "from the founder to this genome: ", counted(std::ssize(lineage.mutations), "mutation"),
        " in ", counted(state_.generation, "generation")));
  }

  void test_robustness() const {
    const io::EvolutionSettings chosen = settings();
    workflow::write_robustness(
        flags_.output,
        evolve::measure_robustness(exec_, genome(), chosen.parameters, offspring(), chosen.seed));
  }

  void inspect() const {
    const evolve::Evaluation found = evolve::evaluate(exec_, genome(), settings().parameters.model);
    if (!flags_.genome.empty()) workflow::write_genome(flags_.genome, genome());
    workflow::write_features(flags_.output, found);
    console_.note(concat(genome().size(), " bits, ", found.rnas.size(), " RNAs, ",
                         found.proteins.size(), " genes, metabolic error ",
                         io::format_real(found.metabolic_error, 7)));
  }

 private:
  [[nodiscard]] Index offspring() const { return flags_.offspring.value_or(1000); }
  [[nodiscard]] const evolve::Genome& genome() const { return state_.genomes[state_.cells[cell_]]; }

  /// The settings of the organism's generation, with what the flags change.
  [[nodiscard]] io::EvolutionSettings settings() const {
    io::EvolutionSettings found{state_.parameters};
    found.parameters.model = evolve::current_model(state_);
    const evolve::Rules rules = found.parameters.model.rules;
    require(flags_.choices.rules.value_or(rules) == rules, "the run follows the rules ",
            name_of(rules));
    found = workflow::with_choices(std::move(found), flags_.choices);
    for (const std::string& warning : found.warnings) console_.warn(warning);
    return found;
  }

  const Executor& exec_;
  const AnalysisFlags& flags_;
  Console& console_;
  evolve::State state_;
  Index cell_ = 0;
};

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

using Analysis = void (Subject::*)() const;

void run(Analysis analysis, AnalysisFlags& flags, Ranks& ranks) {
  Console console(flags.compute.quiet);
  workflow::require_table_name(flags.output);
  for (const std::string& table : {flags.ancestors, flags.robustness}) {
    if (!table.empty()) workflow::require_table_name(table);
  }
  const Executor exec = start_analysis(flags.compute, ranks);
  if (!ranks.is_first()) return;
  check_analysis_outputs(flags.outputs(), flags.overwrite);
  console.note_start(exec, {});
  std::invoke(analysis, Subject(exec, flags, console));
  console.note_end("", flags.outputs());
}

void add_analysis_flags(CLI::App& command, Analysis analysis, AnalysisFlags& flags) {
  const bool traces = analysis == &Subject::trace;
  Options options;
  flags.source.declare(
      command, options,
      traces ? "A run's folder, or a checkpoint" : "A run's folder, a checkpoint or a genome file");
  options.add("cell", &flags.cell, "C", "Default: the best");
  options.group("The model (default: the source's)");
  if (!traces) declare_model(options, flags.choices);
  if (analysis == &Subject::inspect) declare_rules(options, flags.choices);
  options.group("Output");
  options.add("output", &flags.output, "CSV", "The table; also .txt, .gz or .zst; - for stdout");
  options.add("overwrite", &flags.overwrite, "",
              "Replace the output even if it is a particle trajectory");
  if (traces) {
    options.add("ancestors", &flags.ancestors, "CSV", "Its ancestor in each generation");
    options.add("robustness", &flags.robustness, "CSV", "How its ancestors' offspring fare");
    options.add("every", &flags.every, "N",
                "Generations between the rows of those two (default: 1, and for --robustness the "
                "least power of 10 that makes at most 100 steps)");
    options.add("founder", &flags.genome, "FILE", "The genome that the mutations start from");
  } else if (analysis == &Subject::inspect) {
    options.add("genome", &flags.genome, "FILE", "Its digits, for --wild-type");
  }
  if (analysis != &Subject::inspect) {
    options.add("offspring", &flags.offspring, "N", "For each row of robustness (default 1000)");
    declare_seed(options, flags.choices, "Of their mutations (default 566545665)");
  }
  flags.compute.declare(options, "cpu, cuda or cuda:N; auto is the CPU");
  add_evolve_flags(command, options);
}

}  // namespace

Executor start_analysis(ComputeFlags& compute, Ranks& ranks) {
  if (compute.device == "auto") compute.device = "cpu";
  return compute.start(ranks);
}

Executor start_on_cpu(ComputeFlags& compute, Ranks& ranks, std::string_view work) {
  require(!compute.device.starts_with("cuda"), work, " on the CPU");
  return start_analysis(compute, ranks);
}

void check_analysis_outputs(const std::vector<std::filesystem::path>& outputs, bool overwrite) {
  std::set<std::filesystem::path> seen;
  for (const std::filesystem::path& output : outputs) {
    if (output.empty()) continue;
    require(seen.insert(std::filesystem::absolute(output).lexically_normal()).second,
            "two outputs have the same name");
    workflow::protect_run_files(output);
    if (!overwrite) protect_particles(output);
  }
}

void add_evolve_analyses(CLI::App& evolve, Ranks& ranks) {
  const auto flags = std::make_shared<AnalysisFlags>();
  const auto add = [&](const std::string& name, const std::string& purpose, Analysis analysis,
                       const std::string& example) {
    CLI::App& command = *evolve.add_subcommand(name, purpose);
    add_analysis_flags(command, analysis, *flags);
    command.footer(concat("Example: amorpha evolve ", name, " ", example));
    command.callback([=, &ranks] { workflow::as_usage([&] { run(analysis, *flags, ranks); }); });
  };
  add("lineage", "List the mutations that led to an organism", &Subject::trace,
      "run -o fixed.csv --ancestors ancestors.csv");
  add("robustness", "Count better, neutral and worse offspring, by mutation",
      &Subject::test_robustness, "run --offspring 10000");
  add("inspect", "List a genome's RNAs and genes", &Subject::inspect, "run -o genes.csv");
  add_evolve_genealogy(evolve, ranks);
}

}  // namespace amorpha::app
