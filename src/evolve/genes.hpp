#pragma once

// The RNAs and genes of one strand. Nothing is stored: whatever an RNA or a gene needs
// to know lies between the terminators around it.

#include "evolve/rule_set.hpp"
#include "evolve/translation.hpp"

namespace amorpha::evolve {

/// Shorter transcripts are not translated.
inline constexpr int shortest_translated = 22;

/// The length of a transcript whose terminator starts `reach` bits into it; not positive if there
/// is no RNA. One that wraps keeps at most 10 bits, so it is never translated.
AMORPHA_HD inline int transcript_length(Strand strand, const RuleSet& rules, int reach) {
  if (reach < 0) return 0;
  return strand.wrapped(reach + terminator_size + rules.transcript_origin) -
         rules.transcript_origin;
}

/// The codons before the first stop codon within `room` bits; 0 if there is none.
template <class AnyStrand>
AMORPHA_HD int codons_before_stop(AnyStrand strand, int position, int room) {
  constexpr Word every_third = 0x1249249249249249;  // 21 codons.
  for (int offset = 0; offset + 3 <= room; offset += 63) {
    const Window w = strand.at(position + offset);
    const Word stops = ~(w.from(0) | w.from(1)) & w.from(2) & every_third;
    const Word inside = first_bits(stops, room - offset - 2);
    if (inside != 0) return (offset + lowest_bit(inside)) / 3;
  }
  return 0;
}

struct Transcript {
  int promoter;
  int length;
};

AMORPHA_HD inline Transcript transcribe(Strand strand, const RuleSet& rules, int promoter) {
  return {promoter,
          transcript_length(strand, rules, terminator_ahead(strand, promoter + promoter_size))};
}

/// Calls `visit(offset, codons)` on the genes within `length` bits from `begin`, in order, while it
/// returns true. Says whether it always did.
template <class AnyStrand, class Visit>
AMORPHA_HD bool all_genes_within(AnyStrand strand, int begin, int length, Visit visit) {
  const int starts = length - start_size;
  for (int done = 0; done < starts; done += 64) {
    Word found = first_bits(translation_starts(strand.at(begin + done)), starts - done);
    for (; found != 0; found &= found - 1) {
      const int offset = done + lowest_bit(found);
      const int codons = codons_before_stop(strand, begin + offset + start_size, starts - offset);
      if (codons > 0 && !visit(offset, codons)) return false;
    }
  }
  return true;
}

template <class Visit>
AMORPHA_HD bool all_genes(Strand strand, Transcript rna, Visit visit) {
  return rna.length < shortest_translated ||
         all_genes_within(strand, rna.promoter + promoter_size, rna.length, visit);
}

AMORPHA_HD inline bool is_coding(Strand strand, Transcript rna) {
  return !all_genes(strand, rna, [](int, int) { return false; });
}

/// The summed expression of the RNAs that carry the gene at `offset` in this one, or 0 if one of
/// them comes before this one. They all start after the terminator that precedes the gene.
AMORPHA_HD inline double concentration(Strand strand, const RuleSet& rules, Transcript rna,
                                       int offset) {
  const int latest = rna.promoter + offset;  // Its transcript would start at the gene.
  const int ahead = rna.length - terminator_size - offset;
  const int count = terminator_behind(strand, latest + promoter_size);
  const int first = strand.wrapped(latest - count + 1);
  double sum = 0.0;
  const auto add = [&](int promoter) {
    const int reach = strand.wrapped(latest - promoter) + ahead;
    if (transcript_length(strand, rules, reach) < shortest_translated) return true;
    sum += expression_level(strand, promoter);
    return promoter >= rna.promoter;
  };
  const int past_origin = first + count > strand.length ? first + count - strand.length : 0;
  return all_promoters(strand, 0, past_origin, add) &&
                 all_promoters(strand, first, count - past_origin, add)
             ? sum
             : 0.0;
}

/// Calls `visit(protein)` on the genes of which this RNA is the first carrier.
template <class Visit>
AMORPHA_HD void for_each_new_protein(Strand strand, const RuleSet& rules, double w_max,
                                     Transcript rna, Visit visit) {
  all_genes(strand, rna, [&](int offset, int codons) {
    const double level = concentration(strand, rules, rna, offset);
    if (level == 0.0) return true;
    Protein protein = translate(strand, strand.wrapped(rna.promoter + promoter_size + offset),
                                codons < rules.max_codons ? codons : rules.max_codons, w_max);
    protein.concentration = level;
    visit(protein);
    return true;
  });
}

}  // namespace amorpha::evolve
