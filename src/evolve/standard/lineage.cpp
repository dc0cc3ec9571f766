#include <amorpha/evolve/lineage.hpp>
#include <amorpha/random/elementary.hpp>

#include "evolve/standard/breeder.hpp"
#include "evolve/standard/census.hpp"
#include "evolve/standard/drift.hpp"

namespace amorpha::evolve {

Lineage trace_lineage(const Executor& exec, const State& state, Index cell) {
  using namespace standard;
  validate(state);
  const Parameters parameters = completed(state.parameters);
  require(parameters.standard.record_tree,
          "lineage: the run has no tree; under aevol5, start or branch it with ",
          "--record-tree, record_tree=True or RECORD_TREE true");
  require(cell >= 0 && cell < std::ssize(state.cells), "lineage: there is no cell ", cell,
          "; there are ", state.cells.size(), ", numbered from 0");
  std::vector<const Ancestor*> line;  // The founder is last.
  for (Index at = state.ancestry.clones[state.cells[cell]]; at >= 0; at = line.back()->parent) {
    line.push_back(&state.ancestry.ancestors[at]);
  }

  Lineage lineage{line.back()->genome, {}, {}, {}};
  line.pop_back();
  lineage.traits.reserve(static_cast<std::size_t>(state.generation) + 1);
  lineage.details.reserve(lineage.traits.capacity());
  const double w_max = *parameters.model.w_max;
  const bool varies = parameters.standard.variation.of != Variation::Of::nothing;
  Breeder breeder;
  Drift drift = state.ancestry.drift;
  Target target(drifted(parameters, drift));
  Scored ancestor = breeder.create(Bits(lineage.founder), w_max, target);
  Outside outside = outside_of(ancestor.organism);
  for (Index generation = 0; generation <= state.generation; ++generation) {
    if (generation % 256 == 0 && exec.stop_requested()) throw Interrupted();
    Record record{.parent_error = generation > 0 ? ancestor.error : 0.0, .census = {}};
    if (varies && generation > 0) {
      drift = advanced(parameters, std::move(drift));
      target = Target(drifted(parameters, drift));
      ancestor.error = breeder.rescore(ancestor.organism, target);
    }
    if (!line.empty() && line.back()->generation == generation) {
      for (const Mutation& mutation : line.back()->mutations) {
        const int length = ancestor.organism.bits.length;
        check_mutation(mutation, length);
        Scored child = breeder.breed(ancestor, {&mutation, 1}, w_max, target);
        lineage.mutations.push_back({generation, mutation, length, child.error - ancestor.error});
        ancestor = std::move(child);
        ++record.events[static_cast<std::size_t>(mutation.kind)];
      }
      outside = outside_of(ancestor.organism);
      line.pop_back();
    }
    record.error = ancestor.error;
    record.fitness = random::exp(-*parameters.model.k * ancestor.error);
    record.genome_size = ancestor.organism.bits.length;
    record.census = census_of(ancestor.organism.features);
    lineage.traits.push_back(record.traits());
    lineage.details.push_back(record.details(outside));
  }
  require(ancestor.organism.bits.genome() == state.genomes[state.cells[cell]],
          "lineage: the tree does not lead to the genome in cell ", cell);
  return lineage;
}

}  // namespace amorpha::evolve
