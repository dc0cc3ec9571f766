#pragma once

#include <amorpha/random/elementary.hpp>

#include "evolve/phenotype.hpp"

namespace amorpha::evolve {

/// A completed model, as kernels take it.
struct Scorer {
  RuleSet rules;
  double w_max;
  double k;
  const double* target;  ///< On the kernel's device.
};

inline Scorer scorer_for(const Model& model, const double* target) {
  return {rule_set(model.rules), *model.w_max, *model.k, target};
}

/// All that selection and the statistics need to know of a genome.
struct alignas(16) Score {
  double fitness = 0.0;
  double error = 0.0;
  int coding_rnas = 0;
  int non_coding_rnas = 0;
  int functional_genes = 0;
  int non_functional_genes = 0;
};

/// Adds to a score and a phenotype the RNAs of some promoters; each lane has those of one word,
/// and lane 0's starts at `first`. All lanes go through the coding RNAs together, since the order
/// of the proteins decides the rounding. Each counts only its own non-coding RNAs.
AMORPHA_HD inline void express(WarpTeam team, Strand strand, const Scorer& scorer, int first,
                               Word found, Score& result, SampledPhenotype& phenotype) {
  Word coding = 0;
  for (; found != 0; found &= found - 1) {
    const int promoter = first + 64 * team.rank() + lowest_bit(found);
    const Transcript rna = transcribe(strand, scorer.rules, promoter);
    if (is_coding(strand, rna)) {
      coding |= Word{1} << lowest_bit(found);
    } else if (rna.length > 0) {
      ++result.non_coding_rnas;
    }
  }
  for (Word lanes = team.vote(coding != 0); lanes != 0; lanes &= lanes - 1) {
    const int lane = lowest_bit(lanes);
    for (Word rest = team.value_in(lane, coding); rest != 0; rest &= rest - 1) {
      ++result.coding_rnas;
      const Transcript rna = transcribe(strand, scorer.rules, first + 64 * lane + lowest_bit(rest));
      for_each_new_protein(strand, scorer.rules, scorer.w_max, rna, [&](const Protein& protein) {
        if (protein.functional) {
          ++result.functional_genes;
          phenotype.add(protein, scorer.rules);
        } else {
          ++result.non_functional_genes;
        }
      });
    }
  }
}

/// Evaluates a whole genome. Promoters are sought in 32 words at a time, by lanes or by vectors.
AMORPHA_HD inline Score score(WarpTeam team, Curves& curves, Strand strand, const Scorer& scorer) {
  constexpr int own_words = 32 / WarpTeam::size;
  Score result;
  SampledPhenotype phenotype(team, curves);
  const int words = (strand.length + 63) / 64;
  for (int round = 0; round < words; round += 32) {
    const int word = round + team.rank();
    const int count = words - word < own_words ? words - word : own_words;
    std::array<Word, own_words> found{};
    for (int k = 0; k < count; ++k) {
      found[k] = promoters({strand.words[word + k], strand.words[word + k + 1]});
    }
    for (int k = 0; k < own_words && round + k < words; ++k) {
      const int room = strand.length - 64 * (word + k);
      express(team, strand, scorer, 64 * (round + k), room > 0 ? first_bits(found[k], room) : 0,
              result, phenotype);
    }
  }
  result.non_coding_rnas = team.sum(result.non_coding_rnas);
  result.error = phenotype.finish(scorer.target, scorer.rules);
  result.fitness = random::exp(-scorer.k * result.error);
  return result;
}

}  // namespace amorpha::evolve
