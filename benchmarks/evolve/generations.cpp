// Generations of mini2021 with 5000 bits and statistics, after some to build up diversity.
// Arguments: the grid's side, the replicates, and the mutation rate in millionths.

#include <benchmark/benchmark.h>

#include <amorpha/random/streams.hpp>

#include "evolve/plain.hpp"

namespace amorpha::evolve {
namespace {

constexpr Index warm_up_generations = 500;

Parameters square_grid(const benchmark::State& state) {
  return {.model = {.rules = Rules::mini2021},
          .width = state.range(0),
          .height = state.range(0),
          .mutation_rate = 1e-6 * static_cast<double>(state.range(2))};
}

void count_births(benchmark::State& state, Index each_iteration) {
  const auto generations = static_cast<double>(state.iterations() * each_iteration);
  const auto organisms = static_cast<double>(state.range(0) * state.range(0) * state.range(1));
  state.counters["generations"] = {generations, benchmark::Counter::kIsRate};
  state.counters["births"] = {generations * organisms, benchmark::Counter::kIsRate};
}

bool lacks_gpu(benchmark::State& state, std::string_view device) {
  const bool lacks = device == "cuda" && survey_gpus().gpus.empty();
  if (lacks) state.SkipWithError("no GPU");
  return lacks;
}

void evolution(benchmark::State& state, const char* device, int threads) {
  if (lacks_gpu(state, device)) return;
  constexpr Index batch = 256;
  const std::size_t other_bytes = take_memory_use().current;
  Population population(Executor::from_name(device, threads), square_grid(state), 3,
                        state.range(1));
  population.step(warm_up_generations);
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(population.step(batch));
  count_births(state, batch);
  state.counters["bytes_each"] = static_cast<double>(take_memory_use().peak - other_bytes) /
                                 static_cast<double>(population.metabolic_errors().size());
}

void evolution_plain(benchmark::State& state) {
  const Parameters parameters = square_grid(state);
  const Genome founder = Population(Executor::cpu(1), parameters, 3).state().genomes.front();
  testing::PlainPopulation population(parameters, 3, founder.digits());
  for (Index generation = 0; generation < warm_up_generations; ++generation) population.step();
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(population.step());
  count_births(state, 1);
}

/// Two draws are what every birth must cost.
void evolution_floor(benchmark::State& state, const char* device, int threads) {
  if (lacks_gpu(state, device)) return;
  const Executor exec = Executor::from_name(device, threads);
  random::Streams streams = random::make_streams(exec, 2 * state.range(0) * state.range(0), 3);
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(random::bits(exec, streams, 1));
    exec.synchronize();
  }
  count_births(state, 1);
}

BENCHMARK(evolution_plain)->Args({32, 1, 10})->UseRealTime();
BENCHMARK_CAPTURE(evolution_floor, core, "cpu", 1)->Args({32, 1, 10})->UseRealTime();
BENCHMARK_CAPTURE(evolution_floor, cuda, "cuda", 0)->Args({4096, 1, 10})->UseRealTime();
BENCHMARK_CAPTURE(evolution, core, "cpu", 1)->Args({32, 1, 10})->Args({32, 1, 100})->UseRealTime();
BENCHMARK_CAPTURE(evolution, cpu, "cpu", 0)
    ->Args({32, 1, 10})
    ->Args({32, 16, 10})
    ->Args({256, 1, 10})
    ->UseRealTime();
BENCHMARK_CAPTURE(evolution, cuda, "cuda", 0)
    ->Args({32, 1, 10})
    ->Args({32, 1, 100})
    ->Args({32, 16, 10})
    ->Args({256, 1, 10})
    ->Args({32, 1024, 10})
    ->Args({32, 1024, 100})
    ->Args({1024, 1, 10})
    ->UseRealTime();

}  // namespace
}  // namespace amorpha::evolve
