#pragma once

// From the codons of a gene to its triangle.

#include <amorpha/evolve/evaluate.hpp>

#include "evolve/signals.hpp"

namespace amorpha::evolve {

/// Decodes q digits of a Gray code, most significant first, to v / (2^q − 1). Both parts are held
/// over 2^q, which rounds alike and cannot overflow.
class GrayFraction {
 public:
  /// Takes the digit if `is_mine` is 1, and not if it is 0.
  AMORPHA_HD void offer(int digit, int is_mine) {
    bit_ ^= digit & is_mine;
    weight_ *= 1.0 - 0.5 * is_mine;
    value_ += weight_ * (bit_ & is_mine);
  }
  [[nodiscard]] AMORPHA_HD bool empty() const { return weight_ == 1.0; }
  [[nodiscard]] AMORPHA_HD double value_or(double fallback) const {
    return empty() ? fallback : value_ / (1.0 - weight_);
  }

 private:
  int bit_ = 0;
  double value_ = 0.0;
  double weight_ = 1.0;
};

template <class AnyStrand>
AMORPHA_HD Protein translate(AnyStrand strand, int position, int codons, double w_max) {
  constexpr int word_codons = 21;
  GrayFraction m;
  GrayFraction w;
  GrayFraction h;
  for (int done = 0; done < codons; done += word_codons) {
    Word bits = strand.at(position + start_size + 3 * done).low;
    for (int k = done; k < codons && k < done + word_codons; ++k, bits >>= 3) {
      const auto first = static_cast<int>(bits & 1);
      const auto second = static_cast<int>((bits >> 1) & 1);
      const auto digit = static_cast<int>((bits >> 2) & 1);
      m.offer(digit, first & ~second);     // 10x
      w.offer(digit, second & ~first);     // 01x
      h.offer(digit, 1 ^ first ^ second);  // 11x, and the start codon as H0
    }
  }
  Protein protein{.position = position,
                  .codons = codons,
                  .m = m.value_or(0.5),
                  .w = w_max * w.value_or(0.0),
                  .h = 2 * h.value_or(0.5) - 1};
  protein.functional = !m.empty() && protein.w != 0.0 && protein.h != 0.0;
  return protein;
}

}  // namespace amorpha::evolve
