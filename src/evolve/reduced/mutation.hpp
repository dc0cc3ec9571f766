#pragma once

// The second half of a generation: mutants get a slot, their flips and a score.

#include "evolve/reduced/world.hpp"

namespace amorpha::evolve {

/// Flips a bit and brings `score` up to date, unless a coding RNA is involved: then it says that
/// the genome must be scored anew. A flip reaches only the RNAs that start after the last
/// terminator before it, which leaves about 50 promoter positions to test.
AMORPHA_HD inline bool flip_and_rescan(Word* words, int length, const RuleSet& rules, int position,
                                       Score& score) {
  const Strand strand{words, length};
  const int behind = terminator_behind(strand, position - terminator_size);
  const int count = behind + terminator_size + promoter_size;
  const auto recount = [&](int place) {  // Before the flip and after it, which it then undoes.
    bool is_silent = true;
    for (int sign = -1; sign <= 1; sign += 2) {
      if (mismatches(strand, place) <= most_mismatches) {
        const Transcript rna = transcribe(strand, rules, place);
        if (rna.length > 0) score.non_coding_rnas += sign;
        is_silent = is_silent && !is_coding(strand, rna);
      }
      flip(words, length, position);
    }
    return is_silent;
  };
  const bool is_known = behind >= 0 && count <= length &&
                        all_promoters<true>(strand, position - count + 1, count, recount);
  flip(words, length, position);
  return is_known;
}

/// A child on its way from its parent's slot to one of its own.
struct Mutant {
  int flips = 0;  ///< With none, the rest means nothing.
  int parent = 0;
  int slot = 0;
  InlineStream positions{};
};

/// Draws a child's number of flips. The search for its slot starts at `next_slot`, and moves it on.
AMORPHA_HD inline Mutant conceive(const World& world, int replicate, int cell, int& next_slot) {
  const int organism = world.organism(replicate, cell);
  InlineStream stream = world.stream(replicate, mutation_phase, cell);
  const int drawn = world.flip_count(stream);
  world.count(replicate, mutation_phase, cell) =
      stream.count + static_cast<std::uint64_t>(drawn) * world.scorer.rules.draws_per_flip;
  const int flips = world.is_frozen(cell) ? 0 : drawn;
  world.flips[organism] = flips;
  if (flips == 0) return {};
  const Mutant mutant{flips, world.children[organism], world.claim(replicate, next_slot), stream};
  next_slot = mutant.slot + 1;
  world.children[organism] = mutant.slot;
  return mutant;
}

/// Copies the genomes of the first `lanes` lanes' parents.
AMORPHA_HD inline void copy_parents([[maybe_unused]] WarpTeam team, const Slots& slots,
                                    const Mutant& mutant, [[maybe_unused]] int lanes) {
#ifdef __CUDA_ARCH__
  // All lanes share all the copies, so that accesses coalesce, with several loads under way.
  constexpr int depth = 6;
  const int pairs = words_for(slots.length) / 2;
  for (int done = 0; done < lanes * pairs; done += depth * WarpTeam::size) {
    std::array<uint4, depth> values;
    std::array<uint4*, depth> places;
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      const int i = done + k * WarpTeam::size + team.rank();
      const int owner = i / pairs;
      const int from = team.value_in(owner, mutant.flips > 0 ? mutant.parent : -1);
      const int to = team.value_in(owner, mutant.slot);
      places[k] = nullptr;
      if (owner >= lanes || from < 0) continue;
      values[k] = reinterpret_cast<const uint4*>(slots.words_of(from))[i - owner * pairs];
      places[k] = reinterpret_cast<uint4*>(slots.words_of(to)) + (i - owner * pairs);
    }
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      if (places[k] != nullptr) *places[k] = values[k];
    }
  }
  team.sync();
#else
  if (mutant.flips == 0) return;
  std::memcpy(slots.words_of(mutant.slot), slots.words_of(mutant.parent),
              sizeof(Word) * words_for(slots.length));
#endif
}

/// Makes a mutant's flips, and says whether its score could be brought up to date.
AMORPHA_HD inline bool make_flips(const Slots& slots, const RuleSet& rules, Mutant mutant) {
  Word* words = slots.words_of(mutant.slot);
  Score score = slots.scores[mutant.parent];
  bool is_known = true;
  for (int k = 0; k < mutant.flips; ++k) {
    mutant.positions.count += rules.draws_per_flip - 1;
    const int position = draw_below(mutant.positions, slots.length);
    if (is_known) {
      is_known = flip_and_rescan(words, slots.length, rules, position, score);
    } else {
      flip(words, slots.length, position);
    }
  }
  slots.scores[mutant.slot] = score;
  return is_known;
}

/// Each lane makes one mutant at a time, and calls `rescore(slot)` if it must be scored anew.
template <class Rescore>
AMORPHA_HD void mutate_tile(WarpTeam team, const World& world, Tile tile, Rescore rescore) {
  AMORPHA_TEAM_SHARED std::array<std::int16_t, tile_cells> mutants;
  const int first = world.organism(tile.replicate, tile.first);
  int count = 0;
  for (int round = 0; round < tile.cells; round += WarpTeam::size) {
    const int i = round + team.rank();
    const bool is_mutant = i < tile.cells && world.flips[first + i] == undecided;
    const Word lanes = team.vote(is_mutant);
    const int place = count + count_bits(first_bits(lanes, team.rank()));
    // A lone thread spares the branch: its next write covers a wrong one.
    if (is_mutant || WarpTeam::size == 1) mutants[place] = static_cast<std::int16_t>(i);
    count += WarpTeam::size == 1 ? static_cast<int>(lanes) : count_bits(lanes);
  }
  team.sync();
  int next_slot = 2 * first;
  for (int round = 0; round < count; round += WarpTeam::size) {
    Mutant mutant;
    if (const int i = round + team.rank(); i < count) {
      // A lone thread fills the lowest slots, which stay in its cache. Lanes keep apart.
      if (WarpTeam::size > 1) next_slot = 2 * (first + mutants[i]);
      mutant = conceive(world, tile.replicate, tile.first + mutants[i], next_slot);
    }
    copy_parents(team, world.slots, mutant,
                 count - round < WarpTeam::size ? count - round : WarpTeam::size);
    if (mutant.flips > 0 && !make_flips(world.slots, world.scorer.rules, mutant)) {
      rescore(mutant.slot);
    }
  }
}

}  // namespace amorpha::evolve
