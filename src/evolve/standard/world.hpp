#pragma once

// The cells of all replicates, as kernels see them. Pointers are to the device's memory, and an
// array by cell goes through the replicates in turn. Order i of a generation's brood is cell i's.

#include "evolve/standard/birth.hpp"
#include "evolve/standard/brood.hpp"
#include "evolve/standard/record.hpp"

namespace amorpha::evolve::standard {

struct Replicate {
  std::uint32_t seed;
  std::int32_t condition;
};

struct Occupant {
  const Organism* organism;
};

/// One generation's arrays, by cell. All but the occupants and the draws are copies, which spare
/// selection a step.
struct Generation {
  Occupant* occupants;
  double* fitness;
  double* errors;
  std::int32_t* lengths;
  std::uint64_t* mutation_draws;

  AMORPHA_HD void seat(Index cell, const Organism& organism) const {
    occupants[cell] = {&organism};
    fitness[cell] = organism.fitness;
    errors[cell] = organism.error;
    lengths[cell] = organism.length;
  }
};

/// The statistics add up so many cells in order, and then those sums.
inline constexpr int tile_cells = 4096;

struct TileSum {
  Record sum;
  Index best;  ///< The first of its cells with the lowest error.
};

struct Tally {
  Record best;
  Record sum;
};

struct World {
  int replicates;
  int width;
  int height;
  Index generation;  ///< That of the living.
  const Replicate* about;
  /// Less the generation, as selection makes one draw in each.
  const std::uint64_t* selection_draws;
  Generation living;
  Generation next;
  TileSum* tile_sums;
  Tally* tallies;  ///< By replicate, for the generation that is made.

  // These are by cell, and null if no replicate needs them.
  std::uint64_t* running_weights;  ///< Under global proportionate selection.
  const std::int32_t* by_rank;     ///< Under global ranked selection: the cells, from the worst.
  std::int32_t* birthplaces;       ///< With mixing.
  Birth* births;

  [[nodiscard]] AMORPHA_HD int cells() const { return width * height; }
  [[nodiscard]] AMORPHA_HD int tiles() const { return (cells() + tile_cells - 1) / tile_cells; }
};

[[nodiscard]] AMORPHA_HD inline InlineStream mutation_stream(std::uint32_t seed,
                                                             std::uint32_t mutation_seed, int cell,
                                                             int cells, std::uint64_t count) {
  return {std::uint64_t{mutation_seed} << 32 | seed,
          random::stream_number(cell, mutation_phase, cells), count};
}

}  // namespace amorpha::evolve::standard
