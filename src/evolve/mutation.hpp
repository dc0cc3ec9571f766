#pragma once

// The second half of a generation: mutants get a slot, their flips and a score.

#include "evolve/world.hpp"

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

AMORPHA_HD inline void copy_words(const Word* __restrict from, Word* __restrict to, int count) {
#ifdef __CUDA_ARCH__
#pragma unroll 8
  for (int i = 0; i < count / 2; ++i) {
    reinterpret_cast<uint4*>(to)[i] = reinterpret_cast<const uint4*>(from)[i];
  }
#else
  std::memcpy(to, from, sizeof(Word) * count);
#endif
}

/// Draws and makes one child's flips. Gives its slot if that must be scored anew, or else −1. The
/// search for a free slot starts at `next_slot`, and moves it on.
AMORPHA_HD inline int mutate(const World& world, int replicate, int cell, int& next_slot) {
  const RuleSet& rules = world.scorer.rules;
  const Slots& slots = world.slots;
  const int organism = world.organism(replicate, cell);
  InlineStream stream = world.stream(replicate, mutation_phase, cell);
  const int drawn = world.flip_count(stream);
  world.count(replicate, mutation_phase, cell) =
      stream.count + static_cast<std::uint64_t>(drawn) * rules.draws_per_flip;
  const int flips = world.is_frozen(cell) ? 0 : drawn;
  world.flips[organism] = flips;
  if (flips == 0) return -1;

  const int parent = world.children[organism];
  const int slot = world.claim(replicate, next_slot);
  next_slot = slot + 1;
  world.children[organism] = slot;
  Word* words = slots.words_of(slot);
  copy_words(slots.words_of(parent), words, words_for(slots.length));
  Score score = slots.scores[parent];
  bool is_known = true;
  for (int k = 0; k < flips; ++k) {
    stream.count += rules.draws_per_flip - 1;
    const int position = draw_below(stream, slots.length);
    if (is_known) {
      is_known = flip_and_rescan(words, slots.length, rules, position, score);
    } else {
      flip(words, slots.length, position);
    }
  }
  slots.scores[slot] = score;
  return is_known ? -1 : slot;
}

/// Each lane makes one mutant at a time, and all lanes score those that need it.
AMORPHA_HD inline void mutate_tile(Team team, const World& world, int replicate, int first,
                                   int cells) {
  const std::int32_t* flips = world.flips + world.organism(replicate, first);
  std::int16_t* mutants = team.scratch().mutants.data();
  int count = 0;
  for (int round = 0; round < cells; round += Team::size) {
    const int i = round + team.lane();
    const bool is_mutant = i < cells && flips[i] == undecided;
    const Word lanes = team.vote(is_mutant);
    const int place = count + count_bits(first_bits(lanes, team.lane()));
    // A lone thread spares the branch: its next write covers a wrong one.
    if (is_mutant || Team::size == 1) mutants[place] = static_cast<std::int16_t>(i);
    count += count_bits(lanes);
  }
  team.sync();
  int next_slot = 2 * world.organism(replicate, first);
  for (int round = 0; round < count; round += Team::size) {
    int unscored = -1;
    if (const int i = round + team.lane(); i < count) {
      // A lone thread fills the lowest slots, which stay in its cache. Lanes keep apart.
      if (Team::size > 1) next_slot = 2 * world.organism(replicate, first + mutants[i]);
      unscored = mutate(world, replicate, first + mutants[i], next_slot);
    }
    team.sync();
    for (Word lanes = team.vote(unscored >= 0); lanes != 0; lanes &= lanes - 1) {
      const int slot = team.value_in(lowest_bit(lanes), unscored);
      const Score found = score(team, world.slots.strand(slot), world.scorer);
      if (team.lane() == 0) world.slots.scores[slot] = found;
    }
  }
  team.sync();
}

}  // namespace amorpha::evolve
