#pragma once

// The first half of a generation: each cell chooses its parent.

#include "evolve/world.hpp"

namespace amorpha::evolve {

inline constexpr int neighbors = 9;
using Weights = std::array<double, neighbors>;

/// With a smaller total, a fitness that matters could have lost digits to underflow.
inline constexpr double least_total_fitness = 1e-280;

/// The roulette as it is defined, but the last candidate with any weight takes what rounding
/// leaves over. `u` is in (0, 1).
AMORPHA_HD inline int spin(const Weights& weights, double u) {
  double total = 0.0;
  for (const double weight : weights) total += weight;
  int chosen = 0;
  for (int i = 0; i < neighbors; ++i) {
    if (u > 0.0 && weights[i] > 0.0) {
      chosen = i;
      u -= weights[i] / total;
    }
  }
  return chosen;
}

/// What spin() would give, without a division or a branch; or −1 if `u` is so near a boundary that
/// rounding might decide, or if the weights are too small.
AMORPHA_HD inline Index quick_spin(Weights weights, double u) {
  constexpr double margin = 1e-13;
  for (int i = 1; i < neighbors; ++i) weights[i] += weights[i - 1];
  const double total = weights[neighbors - 1];
  const double low = (u - margin) * total;
  const double high = (u + margin) * total;
  Index surely_passed = 0;
  Index maybe_passed = 0;
  for (int i = 0; i < neighbors - 1; ++i) {
    surely_passed += weights[i] < low ? 1 : 0;
    maybe_passed += weights[i] < high ? 1 : 0;
  }
  // NOLINTNEXTLINE(readability-implicit-bool-conversion): && would keep this from vectorizing.
  const bool is_sure = (surely_passed == maybe_passed) & (u > 0.0) & (total >= least_total_fitness);
  return is_sure ? surely_passed : -1;
}

/// The slot of the i-th organism around (x, y).
AMORPHA_HD inline int neighbor_slot(const World& world, int replicate, int x, int y, int i) {
  const auto around = [](int at, int size) { return at < 0 ? size - 1 : (at == size ? 0 : at); };
  return world.parents[world.organism(replicate, around(x + i / 3 - 1, world.width) * world.height +
                                                     around(y + i % 3 - 1, world.height))];
}

/// Chooses among the neighbours in every case. `u` is the draw just taken from the cell's stream.
AMORPHA_HD inline int careful_spin(const World& world, int replicate, int x, int y, double u) {
  const int cell = x * world.height + y;
  InlineStream stream = world.stream(replicate, selection_phase, cell);
  while (u == 0.0) u = draw_unit(stream);
  world.count(replicate, selection_phase, cell) = stream.count;
  Weights weights;
  Weights errors;
  double total = 0.0;
  double least = 2.0;
  for (int i = 0; i < neighbors; ++i) {
    const Score& candidate = world.slots.scores[neighbor_slot(world, replicate, x, y, i)];
    weights[i] = candidate.fitness;
    errors[i] = candidate.error;
    total += weights[i];
    least = errors[i] < least ? errors[i] : least;
  }
  if (total < least_total_fitness) {
    for (int i = 0; i < neighbors; ++i) {
      weights[i] = errors[i] == least ? 1.0 : random::exp(-world.scorer.k * (errors[i] - least));
    }
  }
  return spin(weights, u);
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
