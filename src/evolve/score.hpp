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

/// Evaluates a whole genome. The lanes each transcribe the promoters of one word; then all go
/// through the coding RNAs together, since the order of the proteins decides the rounding.
AMORPHA_HD inline Score score(Team team, Strand strand, const Scorer& scorer) {
  Score result;
  SampledPhenotype phenotype(team);
  for (int round = 0; round < strand.length; round += 64 * Team::size) {
    const int first = round + 64 * team.lane();
    Word found = 0;
    if (first < strand.length) {
      const Word* near = strand.words + first / 64;
      found = first_bits(promoters({near[0], near[1]}), strand.length - first);
    }
    Word coding = 0;
    for (; found != 0; found &= found - 1) {
      const Transcript rna = transcribe(strand, scorer.rules, first + lowest_bit(found));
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
        const Transcript rna =
            transcribe(strand, scorer.rules, round + 64 * lane + lowest_bit(rest));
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
  result.non_coding_rnas = team.sum(result.non_coding_rnas);
  result.error = phenotype.finish(scorer.target, scorer.rules);
  result.fitness = random::exp(-scorer.k * result.error);
  return result;
}

}  // namespace amorpha::evolve
