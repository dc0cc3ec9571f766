#pragma once

// The first half of a generation: each cell chooses its parent.

#include "evolve/reduced/world.hpp"

namespace amorpha::evolve {

/// The slot of the i-th organism around (x, y).
AMORPHA_HD inline int neighbor_slot(const World& world, int replicate, int x, int y, int i) {
  return world
      .parents[world.organism(replicate, neighbor_cell(world.width, world.height, x, y, i))];
}

/// Chooses among the neighbours in every case. `u` is the draw just taken from the cell's stream.
AMORPHA_HD inline int careful_spin(const World& world, int replicate, int x, int y, double u) {
  const int cell = x * world.height + y;
  InlineStream stream = world.stream(replicate, selection_phase, cell);
  while (u == 0.0) u = draw_unit(stream);
  world.count(replicate, selection_phase, cell) = stream.count;
  Weights fitness;
  Weights errors;
  for (int i = 0; i < neighbors; ++i) {
    const Score& candidate = world.slots.scores[neighbor_slot(world, replicate, x, y, i)];
    fitness[i] = candidate.fitness;
    errors[i] = candidate.error;
  }
  return spin(proportionate(fitness, errors, world.scorer.k), u);
}

/// Says whether a child may have mutations. If not, its one draw is spent; most children end here.
AMORPHA_HD inline int screen_for_flips(InlineStream stream, double surely_none_below,
                                       std::uint64_t& count) {
  const bool has_none = draw_unit(stream) < surely_none_below;
  count = stream.count - (has_none ? 0 : 1);
  return has_none ? 0 : undecided;
}

/// Makes a cell's child a clone of the chosen parent.
AMORPHA_HD inline void adopt(const World& world, int replicate, int cell, int slot) {
  const int organism = world.organism(replicate, cell);
  if (world.is_frozen(cell)) slot = world.parents[organism];
  world.children[organism] = slot;
  world.keep(slot);
}

AMORPHA_HD inline void select(const World& world, int replicate, int cell) {
  const int x = cell / world.height;
  const int y = cell % world.height;
  Weights weights;
  for (int i = 0; i < neighbors; ++i) {
    weights[i] = world.slots.scores[neighbor_slot(world, replicate, x, y, i)].fitness;
  }
  InlineStream stream = world.stream(replicate, selection_phase, cell);
  const double u = draw_unit(stream);
  world.count(replicate, selection_phase, cell) = stream.count;
  auto chosen = static_cast<int>(quick_spin(weights, u));
  if (chosen < 0) chosen = careful_spin(world, replicate, x, y, u);
  adopt(world, replicate, cell, neighbor_slot(world, replicate, x, y, chosen));
  world.flips[world.organism(replicate, cell)] = screen_for_flips(
      world.stream(replicate, mutation_phase, cell), world.flip_count.surely_none_below(),
      world.count(replicate, mutation_phase, cell));
}

}  // namespace amorpha::evolve
