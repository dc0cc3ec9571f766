#pragma once

// The signals of a strand, sought at 64 positions at once: bit i of a result says whether the
// signal starts at bit i of the window.

#include "evolve/strand.hpp"

namespace amorpha::evolve {

inline constexpr int promoter_size = 22;
inline constexpr Word promoter_motif = 0b0110100100111001101010;  // Its first bit is the lowest.
inline constexpr int most_mismatches = 4;
inline constexpr int terminator_size = 11;
inline constexpr int start_size = 13;

/// Adds two bits to `sum` in each of 64 columns, and gives the carries.
AMORPHA_HD inline Word add_bits(Word& sum, Word a, Word b) {
  const Word odd = a ^ b;
  const Word carry = (a & b) | (sum & odd);
  sum ^= odd;
  return carry;
}

/// At most four mismatches with the motif, counted in binary with a word for each digit; or five,
/// for the places that one flip could make promoters.
template <bool OrOneFlipAway = false>
AMORPHA_HD inline Word promoters(Window window) {
  const auto mismatch = [=](int i) { return window.from(i) ^ (0 - ((promoter_motif >> i) & 1)); };
  Word ones = 0;
  Word twos = add_bits(ones, mismatch(0), mismatch(1));
  Word fours = 0;
  Word eights = 0;
  const auto add_four = [&](int i) {
    const Word first = add_bits(ones, mismatch(i), mismatch(i + 1));
    const Word second = add_bits(ones, mismatch(i + 2), mismatch(i + 3));
    const Word carry = add_bits(twos, first, second);
    eights |= fours & carry;
    fours |= carry;
  };
  add_four(2);  // Written out, so that every shift is a constant.
  add_four(6);
  add_four(10);
  add_four(14);
  add_four(18);
  return ~(eights | (fours & (OrOneFlipAway ? twos : ones | twos)));
}

/// Hairpins with a stem of four bits and a loop of three.
AMORPHA_HD inline Word terminators(Window w) {
  return (w.from(0) ^ w.from(10)) & (w.from(1) ^ w.from(9)) & (w.from(2) ^ w.from(8)) &
         (w.from(3) ^ w.from(7));
}

/// The Shine-Dalgarno motif 011011, any four bits, and the start codon 000.
AMORPHA_HD inline Word translation_starts(Window w) {
  return w.from(1) & w.from(2) & w.from(4) & w.from(5) &
         ~(w.from(0) | w.from(3) | w.from(10) | w.from(11) | w.from(12));
}

template <class AnyStrand>
AMORPHA_HD int mismatches(AnyStrand strand, int position) {
  return count_bits(first_bits(strand.at(position).low ^ promoter_motif, promoter_size));
}

AMORPHA_HD inline double expression_level(Strand strand, int promoter) {
  return 1.0 - mismatches(strand, promoter) / 5.0;
}

/// How far after `position` the next terminator starts, from 0; −1 if the strand has none.
template <class AnyStrand>
AMORPHA_HD int terminator_ahead(AnyStrand strand, int position) {
  for (int distance = 0; distance < strand.length; distance += 64) {
    const Word found = terminators(strand.at(position + distance));
    if (found != 0) return distance + lowest_bit(found);
  }
  return -1;
}

/// The same, going backwards.
template <class AnyStrand>
AMORPHA_HD int terminator_behind(AnyStrand strand, int position) {
  for (int distance = 0; distance < strand.length; distance += 64) {
    const Word found = terminators(strand.at(position - distance - 63));
    if (found != 0) return distance + leading_zeros(found);
  }
  return -1;
}

/// Calls `visit(position)` on the promoters among `count` positions from `first`, in order, while
/// it returns true. Says whether it always did.
template <bool OrOneFlipAway = false, class AnyStrand, class Visit>
AMORPHA_HD bool all_promoters(AnyStrand strand, int first, int count, Visit visit) {
  for (int done = 0; done < count; done += 64) {
    Word found = first_bits(promoters<OrOneFlipAway>(strand.at(first + done)), count - done);
    for (; found != 0; found &= found - 1) {
      if (!visit(strand.wrapped(first + done + lowest_bit(found)))) return false;
    }
  }
  return true;
}

}  // namespace amorpha::evolve
