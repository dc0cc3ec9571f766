#pragma once

#include <amorpha/core/array.hpp>
#include <amorpha/evolve/genome.hpp>
#include <amorpha/evolve/model.hpp>
#include <memory>

namespace amorpha::evolve {

/// The most cells in all replicates together.
inline constexpr Index max_organisms = 1'000'000'000;
inline constexpr Index max_generation = 1'000'000'000'000'000;

/// All that defines a run but its seed. Cell (x, y) has the index x · height + y.
struct Parameters {
  Model model;
  Index width = 32;
  Index height = 32;
  Index genome_size = 5000;     ///< In bits.
  double mutation_rate = 1e-5;  ///< Flips for each bit and generation.

  friend bool operator==(const Parameters&, const Parameters&) = default;
};

/// @throws InvalidArgument if a value is out of range.
void validate(const Parameters& parameters, Index replicates = 1);

/// The original programs' seed.
inline constexpr std::uint32_t default_seed = 566545665;

/// One replicate between two generations, on the host. It continues alike on any device.
struct State {
  Parameters parameters;
  std::uint32_t seed = default_seed;
  Index generation = 0;
  std::vector<Genome> genomes;             ///< One for each clone.
  std::vector<std::int32_t> cells;         ///< Each cell's index into `genomes`.
  std::vector<std::uint64_t> draw_counts;  ///< Each cell's for selection, then for mutation.

  friend bool operator==(const State&, const State&) = default;
};

/// @throws InvalidArgument if its parts do not fit together.
void validate(const State& state);

/// Of one organism, or their mean over the cells.
struct Traits {
  double fitness = 0.0;
  double metabolic_error = 0.0;
  double genome_size = 0.0;
  double coding_rnas = 0.0;
  double non_coding_rnas = 0.0;
  double functional_genes = 0.0;
  double non_functional_genes = 0.0;
  double mutations = 0.0;  ///< At birth.

  friend bool operator==(const Traits&, const Traits&) = default;
};

struct Statistics {
  Traits best;  ///< The first cell of those with the lowest error.
  Traits mean;

  friend bool operator==(const Statistics&, const Statistics&) = default;
};

/// Independent replicates of the Aevol model, resident on one device. In each generation, every
/// cell of a toroidal grid takes a mutated copy of one of the nine organisms around it. Results
/// have the same bits on every device, and do not depend on the other replicates.
class Population {
 public:
  /// Replicate r has the seed (seed + r) mod 2³². It starts as clones of the first random genome
  /// that does better than having no genes.
  ///
  /// @throws InvalidArgument for bad parameters, or if the search for that genome gives up.
  Population(const Executor& exec, const Parameters& parameters, std::uint32_t seed = default_seed,
             Index replicates = 1);

  /// Continues replicates that share their parameters and generation.
  Population(const Executor& exec, std::span<const State> states);

  Population(Population&&) noexcept;
  Population& operator=(Population&&) noexcept;
  ~Population();

  /// Runs some generations, and gives their (generations, replicates) statistics on the host.
  ///
  /// @throws Interrupted, and then stands at a whole generation, from which it can go on.
  Array<Statistics, 2> step(Index generations = 1);

  /// With the model completed.
  [[nodiscard]] const Parameters& parameters() const;
  [[nodiscard]] Index replicates() const;
  [[nodiscard]] Index generation() const;

  /// (replicates, width, height), on the host.
  [[nodiscard]] Array<double, 3> metabolic_errors() const;
  /// Several threads may call this at once.
  [[nodiscard]] State state(Index replicate = 0) const;

 private:
  struct Engine;
  std::unique_ptr<Engine> engine_;
};

/// Estimates whether a GPU, with its start-up, would finish sooner than this many CPU threads.
[[nodiscard]] bool gpu_is_faster(const Parameters& parameters, Index replicates, Index generations,
                                 int threads);

}  // namespace amorpha::evolve
