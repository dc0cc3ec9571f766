#pragma once

// The including file first defines these for its backend:
//
//   for_each_team(backend, n, body)   calls body(team, i) with a whole team for every i < n
//   for_each_word(backend, n, body)   calls body(i), which draws many random numbers
//   run_generations(backend, world, generations, tallies)

#include "evolve/reduced/kernels.hpp"

namespace amorpha::evolve {

template <class Backend>
void Kernels<Backend>::draw_genomes(Backend backend, const Candidate* candidates, Slots slots,
                                    Index count) {
  const int words = (slots.length + 63) / 64;
  for_each_word(backend, count * words, [=] AMORPHA_HD(Index i) {
    const Candidate start = candidates[i / words];
    const std::uint64_t skipped = start.count + 64 * (i % words);
    Word word = 0;
    for (Word bit = 0; bit < 64; ++bit) {
      InlineStream stream{start.seed, start.number, skipped + bit};
      word |= draw_bit(stream) << bit;
    }
    slots.words_of(i / words)[i % words] = word;
  });
  for_each(backend, count, [=] AMORPHA_HD(Index i) {
    if (slots.length % 64 == 0) slots.words_of(i)[words] = 0;
    close_circle(slots.words_of(i), slots.length);
  });
}

template <class Backend>
void Kernels<Backend>::score_genomes(Backend backend, const Scorer& scorer, Slots slots,
                                     Index first, Index count, double* phenotype) {
  for_each_team(backend, count, [=] AMORPHA_HD(WarpTeam team, Index i) {
    AMORPHA_TEAM_SHARED Curves curves;
    const Score found = score(team, curves, slots.strand(first + i), scorer);
    if (team.rank() == 0) slots.scores[first + i] = found;
    if (phenotype == nullptr) return;
    for (int sample = team.rank(); sample < samples; sample += WarpTeam::size) {
      phenotype[sample] = curves.activation[sample];
    }
  });
}

template <class Backend>
void Kernels<Backend>::list_features(Backend backend, const Scorer& scorer, Strand strand,
                                     Rna* rnas, Protein* proteins) {
  for_each_team(backend, 1, [=] AMORPHA_HD(WarpTeam team, Index) {
    if (team.rank() != 0) return;
    Rna* next_rna = rnas;
    Protein* next_protein = proteins;
    all_promoters(strand, 0, strand.length, [&](int promoter) {
      const Transcript rna = transcribe(strand, scorer.rules, promoter);
      if (rna.length <= 0) return true;
      *next_rna++ = {0, promoter, rna.length, expression_level(strand, promoter),
                     is_coding(strand, rna)};
      for_each_new_protein(strand, scorer.rules, scorer.w_max, rna,
                           [&](const Protein& protein) { *next_protein++ = protein; });
      return true;
    });
  });
}

template <class Backend>
void Kernels<Backend>::gather_genomes(Backend backend, Slots slots, const std::int32_t* listed,
                                      Index count, Word* words) {
  for_each_team(backend, count, [=] AMORPHA_HD(WarpTeam team, Index i) {
    const int size = words_for(slots.length);
    const Word* source = slots.words_of(listed[i]);
    for (int word = team.rank(); word < size; word += WarpTeam::size) {
      words[i * size + word] = source[word];
    }
  });
}

template <class Backend>
void Kernels<Backend>::gather_errors(Backend backend, const World& world, double* errors) {
  const Score* scores = world.slots.scores;
  const std::int32_t* slots = world.parents;
  for_each(backend, world.organism(world.replicates, 0),
           [=] AMORPHA_HD(Index i) { errors[i] = scores[slots[i]].error; });
}

template <class Backend>
void Kernels<Backend>::advance(Backend backend, World& world, int generations,
                               Statistics* statistics) {
  const Index rows = Index{generations} * world.replicates;
  Array<TileTally, 2> tallies(backend.exec, {rows, world.tiles()});
  std::int32_t* last_used = world.last_used;
  if (world.now == 0 || world.now > 1 << 30) {
    for_each(backend, 2 * Index{world.organism(world.replicates, 0)},
             [=] AMORPHA_HD(Index slot) { last_used[slot] = 0; });
    world.now = 1;
  }
  run_generations(backend, world, generations, tallies.data());
  for (int generation = 0; generation < generations; ++generation) world.turn();
  const TileTally* tiles = tallies.data();
  for_each_team(backend, rows, [=] AMORPHA_HD(WarpTeam team, Index row) {
    summarize(team, world, tiles + row * world.tiles(), statistics[row]);
  });
}

}  // namespace amorpha::evolve
