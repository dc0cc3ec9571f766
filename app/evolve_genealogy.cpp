// amorpha evolve genealogy

#include <amorpha/workflow/evolution_reports.hpp>

#include "console.hpp"
#include "evolve_analyses.hpp"

namespace amorpha::app {
namespace {

struct GenealogyFlags {
  SourceFlags source;
  EvolutionChoices choices;
  ComputeFlags compute;
  std::vector<Index> cells;
  std::optional<Index> sample;
  std::string output = "-";
  std::string coalescences;
  bool overwrite = false;
};

std::string common_ancestor_of(const evolve::Genealogy& genealogy) {
  const std::string cells = counted(std::ssize(genealogy.cells), "cell");
  const Index roots = std::ranges::count(genealogy.parents, -1);
  if (roots == 1) {
    const Index age = genealogy.ages.back();
    return concat("the most recent common ancestor of ", cells, " was born in generation ",
                  genealogy.generation - age, ", ", counted(age, "generation"), " ago");
  }
  const Index first = genealogy.generation - genealogy.horizon;
  return concat("the ", cells, " descend from ", roots, " organisms of generation ", first,
                first > 0 ? ", before which the run did not record where lines part" : "",
                "; each has a tree of its own, on its own line");
}

void write_genealogy(GenealogyFlags& flags, Ranks& ranks) {
  Console console(flags.compute.quiet);
  require(flags.cells.empty() || !flags.sample,
          "--cells and --sample both choose the cells; give only one");
  require(flags.sample || !flags.choices.seed, "--seed is that of --sample, which is not given");
  if (!flags.coalescences.empty()) workflow::require_table_name(flags.coalescences);
  static_cast<void>(start_on_cpu(flags.compute, ranks, "a genealogy is read"));
  if (!ranks.is_first()) return;
  check_analysis_outputs({flags.output, flags.coalescences}, flags.overwrite);
  const workflow::SoundCheckpoint source = flags.source.read();
  for (const std::string& warning : source.warnings) console.warn(warning);

  const evolve::State& state = source.content.state;
  if (flags.cells.empty()) {
    flags.cells = evolve::sample_cells(state, flags.sample.value_or(std::ssize(state.cells)),
                                       flags.choices.seed.value_or(evolve::default_seed));
  }
  const evolve::Genealogy genealogy = evolve::trace_genealogy(state, flags.cells);
  if (!flags.coalescences.empty()) workflow::write_coalescences(flags.coalescences, genealogy);
  workflow::write_newick(flags.output, genealogy);
  console.note(common_ancestor_of(genealogy));
  console.note_end("", {flags.output, flags.coalescences});
}

}  // namespace

void add_evolve_genealogy(CLI::App& evolve, Ranks& ranks) {
  const auto flags = std::make_shared<GenealogyFlags>();
  CLI::App& command =
      *evolve.add_subcommand("genealogy", "Write how a population is related, as Newick");
  Options options;
  flags->source.declare(command, options, "A run's folder, or a checkpoint");
  options.group("The tips (default: all cells)");
  options.add("cells", &flags->cells, "C,C,...", "These cells");
  options.add("sample", &flags->sample, "N", "So many random cells");
  declare_seed(options, flags->choices, "Of that sample (default 566545665)");
  options.group("Output");
  options.add("output", &flags->output, "FILE", "Newick, in generations; - for stdout");
  options.add("coalescences", &flags->coalescences, "CSV", "The ancestors at which lines meet");
  options.add("overwrite", &flags->overwrite, "",
              "Replace the output even if it is a particle trajectory");
  flags->compute.declare(options, "auto or cpu");
  add_evolve_flags(command, options);
  command.footer("Example: amorpha evolve genealogy run --sample 50 -o tree.nwk");
  command.callback([=, &ranks] { workflow::as_usage([&] { write_genealogy(*flags, ranks); }); });
}

}  // namespace amorpha::app
