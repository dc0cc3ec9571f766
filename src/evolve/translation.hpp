#pragma once

// From the codons of a gene to its triangle.

#include <algorithm>
#include <amorpha/evolve/evaluate.hpp>
#include <amorpha/random/elementary.hpp>
#include <limits>

#include "evolve/signals.hpp"

namespace amorpha::evolve {

/// Decodes q digits of a Gray code, most significant first, to v / (2^q − 1). Both parts are held
/// over 2^q, which rounds alike and cannot overflow.
class GrayFraction {
 public:
  /// Takes up to 21 digits, of which the first is the highest bit.
  AMORPHA_HD void take(std::uint32_t digits, int count) {
    for (int shift = 1; shift < 32; shift *= 2) digits ^= digits >> shift;
    digits ^= (0 - bit_) & ((1U << count) - 1);
    bit_ = count > 0 ? digits & 1 : bit_;
    count_ += count;
    if (count_ <= std::numeric_limits<double>::digits) {  // Nothing rounds.
      weight_ *= random::detail::power_of_two(-count);
      value_ += weight_ * static_cast<std::int32_t>(digits);
      return;
    }
    while (count-- > 0) {
      weight_ *= 0.5;
      value_ += weight_ * static_cast<std::int32_t>((digits >> count) & 1);
    }
  }
  [[nodiscard]] AMORPHA_HD bool empty() const { return count_ == 0; }
  [[nodiscard]] AMORPHA_HD double value_or(double fallback) const {
    return empty() ? fallback : value_ / (1.0 - weight_);
  }

 private:
  std::uint32_t bit_ = 0;
  int count_ = 0;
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
    // Each kind's digits so far, after a leading 1.
    std::uint32_t of_m = 1;
    std::uint32_t of_w = 1;
    std::uint32_t of_h = 1;
    for (int k = std::min(codons - done, +word_codons); k > 0; --k, bits >>= 3) {
      const auto codon = static_cast<std::uint32_t>(bits & 7);
      const std::uint32_t digit = codon >> 2;
      const auto offer = [=](std::uint32_t& digits, bool is_mine) {
        digits += (digits + digit) & (0 - static_cast<std::uint32_t>(is_mine));
      };
      offer(of_m, (codon & 3) == 1);        // 10x
      offer(of_w, (codon & 3) == 2);        // 01x
      offer(of_h, ((codon + 1) & 2) == 0);  // 11x, and the start codon as H0
    }
    const auto hand_over = [](std::uint32_t digits, GrayFraction& fraction) {
      const int count = 63 - leading_zeros(Word{digits});
      fraction.take(digits ^ (1U << count), count);
    };
    hand_over(of_m, m);
    hand_over(of_w, w);
    hand_over(of_h, h);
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
