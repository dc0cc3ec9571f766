#pragma once

#include <amorpha/evolve/state.hpp>
#include <amorpha/evolve/statistics.hpp>
#include <memory>

namespace amorpha::evolve {

class Engine;

/// Independent replicates of the Aevol model, resident on one device. In each generation, every
/// cell of a toroidal grid takes a mutated copy of an organism from its scope. Results
/// have the same bits on every device, and do not depend on the other replicates.
class Population {
 public:
  /// Replicate r has the seed (seed + r) mod 2³². It starts as clones of the first random genome
  /// that does better than having no genes.
  ///
  /// @throws InvalidArgument for bad parameters, or if the search for that genome gives up.
  Population(const Executor& exec, const Parameters& parameters, std::uint32_t seed = default_seed,
             Index replicates = 1);

  /// Replicates that all start as `origin`, with those seeds.
  Population(const Executor& exec, State origin, std::uint32_t seed, Index replicates);

  /// Continues replicates of one generation, whose parameters can_run_together().
  /// @throws InvalidArgument if there is no state, or they differ in generation or cannot run
  ///   together.
  Population(const Executor& exec, std::span<const State> states);

  Population(Population&&) noexcept;
  Population& operator=(Population&&) noexcept;
  ~Population();

  /// Runs some generations, and gives their statistics.
  /// @throws Interrupted or OutOfMemory, and then stands at a whole generation, from which it can
  ///   go on.
  History step(Index generations = 1);

  /// As step(), but if memory runs out after the first, it gives the rows of those that it has run.
  History step_while_memory_lasts(Index generations);

  /// The row that aevol5 reports for generation 0; no row at another, or under other rules.
  [[nodiscard]] History starting_history() const;

  /// A replicate's parameters, with their defaults filled in.
  /// @throws InvalidArgument if there is no such replicate.
  [[nodiscard]] const Parameters& parameters(Index replicate = 0) const;
  [[nodiscard]] Index replicates() const;
  [[nodiscard]] Index generation() const;

  /// The error of each cell's organism: (replicates, width, height), on the host.
  [[nodiscard]] Array<double, 3> metabolic_errors() const;
  /// Copies a replicate to the host, to be saved or continued. Several threads may call this at
  /// once.
  [[nodiscard]] State state(Index replicate = 0) const;

 private:
  std::unique_ptr<Engine> engine_;
};

/// Whether one Population can hold both. Under aevol5 they need only the same grid, and under the
/// reduced rule sets they must be equal.
[[nodiscard]] bool can_run_together(const Parameters& first, const Parameters& second);

/// The first cell among those with the lowest error.
[[nodiscard]] Index best_cell(const Executor& exec, const State& state);

/// Estimates whether a GPU, with its start-up, would finish sooner than this many CPU threads.
[[nodiscard]] bool gpu_is_faster(const Parameters& parameters, Index replicates, Index generations,
                                 int threads);

}  // namespace amorpha::evolve
