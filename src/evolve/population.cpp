#include <algorithm>
#include <numeric>

#include "evolve/founders.hpp"
#include "evolve/pace.hpp"
#include "evolve/slot_store.hpp"

namespace amorpha::evolve {
namespace {

Parameters with_completed_model(Parameters parameters) {
  parameters.model = completed(std::move(parameters.model));
  return parameters;
}

}  // namespace

void validate(const Parameters& parameters, Index replicates) {
  static_cast<void>(completed(parameters.model));
  require_genome_size(parameters.genome_size);
  const auto& [model, width, height, size, rate] = parameters;
  require(rate >= 0.0 && rate <= 1.0, "evolve: the mutation rate is ", rate,
          ", but must be 0 to 1");
  require(width > 0 && height > 0, "evolve: the grid is ", width, " by ", height,
          ", but each side must be at least 1");
  require(replicates > 0, "evolve: there are ", replicates,
          " replicates, but there must be at least 1");
  require(replicates <= max_organisms / width / height, "evolve: ", replicates, " × ", width, " × ",
          height, " organisms are more than the limit of ", max_organisms);
}

void validate(const State& state) {
  validate(state.parameters);
  const Index cells = state.parameters.width * state.parameters.height;
  require(state.generation >= 0 && state.generation <= max_generation, "evolve: the generation is ",
          state.generation, ", but must be 0 to ", max_generation);
  require(std::ssize(state.cells) == cells && std::ssize(state.draw_counts) == phases * cells &&
              std::ssize(state.genomes) <= cells,
          "evolve: there are ", state.cells.size(), " cells, ", state.genomes.size(),
          " genomes and ", state.draw_counts.size(), " draw counts, but the grid has ", cells,
          " cells, each with one genome and ", phases, " counts");
  for (const std::int32_t genome : state.cells) {
    require(genome >= 0 && genome < std::ssize(state.genomes), "evolve: a cell holds genome ",
            genome, ", but there are ", state.genomes.size(), ", numbered from 0");
  }
  for (const Genome& genome : state.genomes) {
    require(genome.size() == state.parameters.genome_size, "evolve: a genome has ", genome.size(),
            " bits, but the genome size is ", state.parameters.genome_size);
  }
}

struct Population::Engine {
  Executor stoppable;
  Executor exec;  ///< Without the stop check, which would end a generation half way.
  Parameters parameters;
  std::vector<std::uint32_t> seeds;
  Index cells = parameters.width * parameters.height;
  Index organisms = cells * std::ssize(seeds);
  Index generation = 0;

  SlotStore store{exec, 2 * organisms, parameters.genome_size};
  Array<double, 1> target = uploaded(exec, parameters.model.target);
  Array<std::uint32_t, 1> placed_seeds = uploaded(exec, seeds);
  Array<std::int32_t, 2> last_used{exec, {2, organisms}};
  Array<std::int32_t, 2> occupants{exec, {2, organisms}};
  Array<std::int32_t, 1> flips{exec, {organisms}};
  Array<std::uint64_t, 2> counts{exec, {phases, organisms}};
  World world{.scorer = scorer_for(parameters.model, target.data()),
              .flip_count = {static_cast<int>(parameters.genome_size), parameters.mutation_rate},
              .width = static_cast<int>(parameters.width),
              .height = static_cast<int>(parameters.height),
              .replicates = static_cast<int>(seeds.size()),
              .seeds = placed_seeds.data(),
              .slots = store.slots(),
              .last_used = last_used.data(),
              .now = 0,
              .parents = occupants.data(),
              .children = occupants.data() + organisms,
              .flips = flips.data(),
              .counts = counts.data()};

  Engine(const Executor& executor, Parameters chosen, std::vector<std::uint32_t> chosen_seeds)
      : stoppable(executor),
        exec(executor.with_stop_check({})),
        parameters(std::move(chosen)),
        seeds(std::move(chosen_seeds)) {}

  void load(Index replicate, std::span<const Genome> genomes, std::vector<std::int32_t> slots,
            std::span<const std::uint64_t> draw_counts) {
    const auto first = static_cast<std::int32_t>(2 * replicate * cells);
    store.put(stoppable, world.scorer, genomes, first);
    for (std::int32_t& slot : slots) slot += first;
    upload<std::int32_t>(exec, slots, world.parents + replicate * cells);
    upload(exec, draw_counts, world.counts + replicate * phases * cells);
  }

  /// Generations between two looks at the stop check; their tallies take little memory.
  [[nodiscard]] Index batch() const {
    constexpr double seconds = 0.1;
    const double each = exec.is_cuda()
                            ? gpu_generation_seconds(parameters, world.replicates)
                            : cpu_generation_seconds(parameters, world.replicates, exec.threads());
    return static_cast<Index>(
        std::clamp(seconds / each, 1.0, std::min(256.0, 2.0 * world.cells())));
  }
};

Population::Population(const Executor& exec, const Parameters& parameters, std::uint32_t seed,
                       Index replicates) {
  validate(parameters, replicates);
  std::vector<std::uint32_t> seeds(static_cast<std::size_t>(replicates));
  std::iota(seeds.begin(), seeds.end(), seed);
  engine_ = std::make_unique<Engine>(exec, with_completed_model(parameters), seeds);
  const std::vector<Founder> founders = find_founders(exec, engine_->parameters, seeds);
  const auto cells = static_cast<std::size_t>(engine_->cells);
  std::vector<std::uint64_t> counts(phases * cells);
  for (Index replicate = 0; replicate < replicates; ++replicate) {
    counts[mutation_phase * cells] = founders[replicate].draws;
    engine_->load(replicate, {&founders[replicate].genome, 1}, std::vector<std::int32_t>(cells),
                  counts);
  }
}

Population::Population(const Executor& exec, std::span<const State> states) {
  require(!states.empty(), "evolve: there is no state to continue");
  validate(states[0].parameters, std::ssize(states));
  const Parameters shared = with_completed_model(states[0].parameters);
  std::vector<std::uint32_t> seeds;
  for (const State& state : states) {
    validate(state);
    require(with_completed_model(state.parameters) == shared &&
                state.generation == states[0].generation,
            "evolve: replicate ", seeds.size(),
            " differs from replicate 0 in its parameters or its generation");
    seeds.push_back(state.seed);
  }
  engine_ = std::make_unique<Engine>(exec, shared, std::move(seeds));
  engine_->generation = states[0].generation;
  for (Index replicate = 0; replicate < std::ssize(states); ++replicate) {
    const State& state = states[replicate];
    engine_->load(replicate, state.genomes, state.cells, state.draw_counts);
  }
}

Population::Population(Population&&) noexcept = default;
Population& Population::operator=(Population&&) noexcept = default;
Population::~Population() = default;

const Parameters& Population::parameters() const { return engine_->parameters; }
Index Population::replicates() const { return engine_->world.replicates; }
Index Population::generation() const { return engine_->generation; }

Array<Statistics, 2> Population::step(Index generations) {
  Engine& engine = *engine_;
  const Executor& exec = engine.exec;
  require(generations >= 0 && generations <= max_generation - engine.generation,
          "evolve: the number of generations is ", generations, ", but must be 0 to ",
          max_generation - engine.generation);
  Array<Statistics, 2> statistics(exec.host(), {generations, replicates()});
  Array<Statistics, 2> placed(exec, {std::min(engine.batch(), generations), replicates()});
  for (Index done = 0; done < generations; done += placed.extent(0)) {
    if (engine.stoppable.stop_requested()) throw Interrupted();
    const Index count = std::min(placed.extent(0), generations - done);
    with_kernels(exec, [&](auto kernels, auto backend) {
      kernels.advance(backend, engine.world, static_cast<int>(count), placed.data());
    });
    engine.generation += count;
    copy_bytes(exec, placed.data(), exec.device(), &statistics(done, 0), Device{},
               static_cast<std::size_t>(count * replicates()) * sizeof(Statistics));
  }
  return statistics;
}

Array<double, 3> Population::metabolic_errors() const {
  const World& world = engine_->world;
  Array<double, 3> errors(engine_->exec, {world.replicates, world.width, world.height});
  with_kernels(engine_->exec, [&](auto kernels, auto backend) {
    kernels.gather_errors(backend, world, errors.data());
  });
  return to_host(engine_->exec, std::move(errors));
}

State Population::state(Index replicate) const {
  const Engine& engine = *engine_;
  require(replicate >= 0 && replicate < replicates(), "evolve: there is no replicate ", replicate,
          "; there are ", replicates(), ", numbered from 0");
  const Index cells = engine.cells;
  State state{.parameters = engine.parameters,
              .seed = engine.seeds[replicate],
              .generation = engine.generation,
              .genomes = {},
              .cells = downloaded(engine.exec, engine.world.parents + replicate * cells, cells),
              .draw_counts = downloaded(
                  engine.exec, engine.world.counts + replicate * phases * cells, phases * cells)};
  // Clones are numbered as they first appear, so that the state does not depend on their slots.
  std::vector<std::int32_t> numbers(static_cast<std::size_t>(2 * cells), -1);
  std::vector<std::int32_t> slots;
  for (std::int32_t& cell : state.cells) {
    std::int32_t& number = numbers[cell - 2 * replicate * cells];
    if (number < 0) {
      number = static_cast<std::int32_t>(slots.size());
      slots.push_back(cell);
    }
    cell = number;
  }
  state.genomes = engine.store.get(engine.exec, slots);
  return state;
}

}  // namespace amorpha::evolve
