// The heap that aevol5 holds at the rates of Aevol's basic example. The argument is the generation.

#include <benchmark/benchmark.h>
#include <malloc.h>

#include <amorpha/evolve/evaluate.hpp>
#include <amorpha/evolve/population.hpp>
#include <set>

#include "evolve/standard/organism.hpp"

namespace amorpha::evolve {
namespace {

double heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

/// Of the distinct genomes that live, and their genes.
double packed_bytes(const Executor& exec, const State& state) {
  std::set<std::string> seen;
  std::size_t bytes = 0;
  for (const Genome& genome : state.genomes) {
    if (!seen.insert(genome.digits()).second) continue;
    const std::size_t genes = evaluate(exec, genome, state.parameters.model).proteins.size();
    bytes += genome.words().size_bytes() + genes * sizeof(standard::Gene);
  }
  return static_cast<double>(bytes);
}

void standard_memory(benchmark::State& state) {
  const Executor exec = Executor::cpu(1);
  const Parameters parameters{.model = {.rules = Rules::aevol5},
                              .standard = {.rates = {1e-6, 1e-6, 1e-6}}};
  for ([[maybe_unused]] auto iteration : state) {
    const double before = heap_bytes();
    Population population(exec, parameters, 7250909);
    population.step(state.range(0));
    const double held = heap_bytes() - before;
    state.counters["megabytes"] = held / 1e6;
    state.counters["over_packed"] = held / packed_bytes(exec, population.state());
  }
}

BENCHMARK(standard_memory)->Arg(200)->Arg(10'000)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace amorpha::evolve
