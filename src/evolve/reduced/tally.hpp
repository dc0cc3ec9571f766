#pragma once

// Statistics: tiles are summed as they are born, and replicates after a batch of generations.

#include <amorpha/evolve/statistics.hpp>

#include "evolve/reduced/world.hpp"

namespace amorpha::evolve {

struct Sums {
  double fitness = 0.0;
  double error = 0.0;
  Index coding_rnas = 0;
  Index non_coding_rnas = 0;
  Index functional_genes = 0;
  Index non_functional_genes = 0;
  Index flips = 0;
  double least_error = 2.0;  ///< No error exceeds 1.
  Index best_cell = 0;

  AMORPHA_HD void merge(const Sums& other) {
    fitness += other.fitness;
    error += other.error;
    coding_rnas += other.coding_rnas;
    non_coding_rnas += other.non_coding_rnas;
    functional_genes += other.functional_genes;
    non_functional_genes += other.non_functional_genes;
    flips += other.flips;
    if (other.least_error < least_error ||
        (other.least_error == least_error && other.best_cell < best_cell)) {
      least_error = other.least_error;
      best_cell = other.best_cell;
    }
  }

  [[nodiscard]] AMORPHA_HD Traits mean(int cells, int genome_size) const {
    const auto share = [=](auto sum) { return static_cast<double>(sum) / cells; };
    return {share(fitness),
            share(error),
            static_cast<double>(genome_size),
            share(coding_rnas),
            share(non_coding_rnas),
            share(functional_genes),
            share(non_functional_genes),
            share(flips)};
  }
};

struct TileTally {
  Sums all;
  Sums best;
};

AMORPHA_HD inline void tally_tile(WarpTeam team, const World& world, Tile tile, TileTally& tally) {
  const int first = tile.first;
  const std::int32_t* children = world.children + world.organism(tile.replicate, first);
  const std::int32_t* flips = world.flips + world.organism(tile.replicate, first);
  const Score* scores = world.slots.scores;
  const auto child = [=](int i) {
    const Score score = scores[children[i]];
    return Sums{score.fitness,
                score.error,
                score.coding_rnas,
                score.non_coding_rnas,
                score.functional_genes,
                score.non_functional_genes,
                flips[i],
                score.error,
                first + i};
  };
  const Sums all = team.fold<Sums>(tile.cells, child);
  if (team.rank() == 0) tally = {all, child(static_cast<int>(all.best_cell) - first)};
}

/// From the tiles of one replicate in one generation.
AMORPHA_HD inline void summarize(WarpTeam team, const World& world, const TileTally* tiles,
                                 Statistics& statistics) {
  const Sums all = team.fold<Sums>(world.tiles(), [=](int tile) { return tiles[tile].all; });
  if (team.rank() != 0) return;
  statistics = {tiles[all.best_cell / tile_cells].best.mean(1, world.slots.length),
                all.mean(world.cells(), world.slots.length)};
}

}  // namespace amorpha::evolve
