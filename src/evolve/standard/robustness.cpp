#include <amorpha/evolve/robustness.hpp>

#include "core/cpu_backend.hpp"
#include "evolve/rule_set.hpp"
#include "evolve/standard/breeder.hpp"
#include "evolve/standard/mutator.hpp"

namespace amorpha::evolve {

Robustness measure_robustness(const Executor& exec, const Genome& genome,
                              const Parameters& parameters, Index offspring, std::uint32_t seed) {
  using namespace standard;
  const Model model = completed(parameters).model;
  require(model.rules == Rules::aevol5, "robustness: the rules are ", name_of(model.rules),
          ", but must be aevol5");
  if (exec.is_cuda()) require_gpu_rules(model.rules);
  require_genome_size(model.rules, genome.size());
  require(offspring >= 1 && offspring <= max_offspring, "robustness: there are ", offspring,
          " offspring, but there must be 1 to ", max_offspring);
  const Target target(model);
  const Mutator mutator(parameters);
  const Scored parent = Breeder::of_this_thread().create(Bits(genome), *model.w_max, target);

  // Each child has its own stream. The kind after the last stands for a whole replication.
  const auto count_child = [&](int kind, Index child, Outcomes& counts) {
    InlineStream stream{seed, random::stream_number(child, kind, max_offspring)};
    std::vector<Mutation> events;
    int length = parent.organism.bits.length;
    if (kind == mutation_kinds) {
      mutator.replicate(length, stream, events);
    } else {
      mutator.draw(static_cast<MutationKind>(kind), length, stream, events);
    }
    double change = 0.0;
    if (events.empty()) {
      ++counts.unmutated;
    } else {
      change = Breeder::of_this_thread().breed(parent, events, *model.w_max, target).error -
               parent.error;
    }
    ++(std::abs(change) <= neutral_margin ? counts.neutral
                                          : (change < 0.0 ? counts.better : counts.worse));
    counts.mean_error_change += change;
  };
  const auto outcomes_of = [&](int kind) {
    constexpr Index chunk = 64;
    std::vector<Outcomes> parts(static_cast<std::size_t>(offspring / chunk + 1));
    for_each_chunk(Cpu{exec}, offspring, chunk, [&](Index begin, Index end) {
      for (Index child = begin; child < end; ++child)
        count_child(kind, child, parts[begin / chunk]);
    });
    Outcomes shares;
    for (const auto share : {&Outcomes::better, &Outcomes::neutral, &Outcomes::worse,
                             &Outcomes::unmutated, &Outcomes::mean_error_change}) {
      for (const Outcomes& part : parts) shares.*share += part.*share;
      shares.*share /= static_cast<double>(offspring);
    }
    return shares;
  };
  Robustness robustness{outcomes_of(mutation_kinds), {}};
  for (int kind = 0; kind < mutation_kinds; ++kind) robustness.by_kind[kind] = outcomes_of(kind);
  return robustness;
}

}  // namespace amorpha::evolve
