#pragma once

// A population as kernels see it. Clones share a slot, which holds a genome and its score. Each
// replicate has two slots for each cell: enough for all parents and all their mutants. Which slot
// a mutant gets depends on timing, and no result depends on it.

#include "core/atomic.hpp"
#include "evolve/reduced/draws.hpp"
#include "evolve/reduced/score.hpp"
#include "evolve/roulette.hpp"

namespace amorpha::evolve {

/// Genomes of one length in a row, with their scores.
struct Slots {
  int length;
  Word* words;
  Score* scores;

  [[nodiscard]] AMORPHA_HD Word* words_of(Index slot) const {
    return words + slot * words_for(length);
  }
  [[nodiscard]] AMORPHA_HD Strand strand(Index slot) const { return {words_of(slot), length}; }
};

inline constexpr int tile_cells = 256;

/// Consecutive cells of one replicate, which one team mutates and tallies.
struct Tile {
  int replicate;
  int first;
  int cells;
};

/// In `flips`, for a child whose mutations are yet to be drawn.
inline constexpr int undecided = -1;

struct World {
  Scorer scorer;
  FlipCount flip_count;
  int width;
  int height;
  int replicates;
  const std::uint32_t* seeds;  ///< (replicates)
  Slots slots;                 ///< (replicates, 2 cells)
  std::int32_t* last_used;     ///< (replicates, 2 cells): a slot is free unless this is `now`.
  std::int32_t now;
  std::int32_t* parents;   ///< (replicates, cells): the slots of the last generation.
  std::int32_t* children;  ///< The same for the one being born.
  std::int32_t* flips;     ///< (replicates, cells)
  std::uint64_t* counts;   ///< (replicates, phases, cells)

  [[nodiscard]] AMORPHA_HD int cells() const { return width * height; }
  [[nodiscard]] AMORPHA_HD int tiles() const { return (cells() + tile_cells - 1) / tile_cells; }
  [[nodiscard]] AMORPHA_HD Tile tile(int replicate, int number) const {
    const int rest = cells() - number * tile_cells;
    return {replicate, number * tile_cells, rest < tile_cells ? rest : tile_cells};
  }
  [[nodiscard]] AMORPHA_HD int organism(int replicate, int cell) const {
    return replicate * cells() + cell;
  }
  [[nodiscard]] AMORPHA_HD std::uint64_t& count(int replicate, int phase, int cell) const {
    return counts[(replicate * phases + phase) * cells() + cell];
  }
  [[nodiscard]] AMORPHA_HD InlineStream stream(int replicate, int phase, int cell) const {
    return {seeds[replicate], random::stream_number(cell, phase, cells()),
            count(replicate, phase, cell)};
  }
  [[nodiscard]] AMORPHA_HD bool is_frozen(int cell) const {
    return cell == 0 && scorer.rules.freezes_first_cell;
  }

  AMORPHA_HD void keep(int slot) const {
#ifdef __CUDA_ARCH__
    if (atomic_load(last_used + slot) == now) return;  // A large clone's stores would queue up.
#endif
    atomic_store(last_used + slot, now);
  }

  /// Takes the replicate's first free slot from `slot` on, once all parents have been kept.
  [[nodiscard]] AMORPHA_HD int claim(int replicate, int slot) const {
    for (;; ++slot) {
      if (slot == 2 * organism(replicate + 1, 0)) slot = 2 * organism(replicate, 0);
      const std::int32_t seen = atomic_load(last_used + slot);
      if (seen != now && compare_and_swap(last_used + slot, seen, now)) return slot;
    }
  }

  /// The children become the parents.
  void turn() {
    std::swap(parents, children);
    ++now;
  }
};

}  // namespace amorpha::evolve
