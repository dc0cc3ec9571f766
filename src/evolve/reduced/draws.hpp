#pragma once

// The samplers of the original programs, draw for draw. New code should use those of `random`:
// these have 48 bits, and the binomial is a Poisson when its mean is below 1.

#include <amorpha/random/elementary.hpp>

#include "random/threefry.hpp"

namespace amorpha::evolve {

using random::InlineStream;

/// The low 48 bits over 2⁴⁸. They are put in the mantissa of 1, as AVX2 cannot convert them.
AMORPHA_HD inline double draw_unit(InlineStream& stream) {
  constexpr std::uint64_t one = std::uint64_t{1023} << 52;
  return random::detail::reinterpreted<double>((stream() << 16 >> 12) | one) - 1.0;
}

AMORPHA_HD inline int draw_below(InlineStream& stream, int bound) {
  return static_cast<int>(draw_unit(stream) * bound);
}

/// The same as draw_below(stream, 2).
AMORPHA_HD inline std::uint64_t draw_bit(InlineStream& stream) { return (stream() >> 47) & 1; }

/// The number of flips in a genome.
class FlipCount {
 public:
  FlipCount(int bits, double rate)
      : bits_(bits),
        counts_others_(rate > 0.5),
        p_(counts_others_ ? 1.0 - rate : rate),
        mean_(bits * p_),
        poisson_zero_(random::exp(-mean_)),
        spread_(std::sqrt(2 * mean_ * (1.0 - p_))),
        log_factorial_(log_gamma(bits + 1.0)),
        log_p_(mean_ < 1.0 ? 0.0 : random::log(p_)),
        log_q_(random::log(1.0 - p_)) {}

  /// A first draw below this is the only one, and means no flip.
  [[nodiscard]] AMORPHA_HD double surely_none_below() const {
    return !counts_others_ && bits_ >= few_bits && mean_ < 1.0 ? poisson_zero_ : 0.0;
  }

  AMORPHA_HD int operator()(InlineStream& stream) const {
    int count = 0;
    if (bits_ < few_bits) {
      for (int bit = 0; bit < bits_; ++bit) count += draw_unit(stream) < p_ ? 1 : 0;
    } else if (mean_ < 1.0) {
      for (double product = 1.0; (product *= draw_unit(stream)) >= poisson_zero_;) ++count;
      count = count < bits_ ? count : bits_;
    } else {
      count = under_lorentzian(stream);
    }
    return counts_others_ ? bits_ - count : count;
  }

 private:
  static constexpr int few_bits = 25;

  /// Lanczos's series with six terms.
  AMORPHA_HD static double log_gamma(double x) {
    const double series = 1.000000000190015 + 76.18009172947146 / (x + 1) -
                          86.50532032941677 / (x + 2) + 24.01409824083091 / (x + 3) -
                          1.231739572450155 / (x + 4) + 0.1208650973866179e-2 / (x + 5) -
                          0.5395239384953e-5 / (x + 6);
    return -((x + 5.5) - (x + 0.5) * random::log(x + 5.5)) +
           random::log(2.5066282746310005 * series / x);
  }

  AMORPHA_HD int under_lorentzian(InlineStream& stream) const {
    const double n = bits_;
    for (;;) {
      const double y = random::tan_pi(draw_unit(stream));
      const double z = std::floor(spread_ * y + mean_);
      if (!(z >= 0.0 && z <= n)) continue;
      const double mass = random::exp(log_factorial_ - log_gamma(z + 1) - log_gamma(n - z + 1) +
                                      z * log_p_ + (n - z) * log_q_);
      if (draw_unit(stream) <= 1.2 * spread_ * (1 + y * y) * mass) return static_cast<int>(z);
    }
  }

  int bits_;
  bool counts_others_;
  double p_;
  double mean_;
  double poisson_zero_;
  double spread_;
  double log_factorial_;
  double log_p_;
  double log_q_;
};

}  // namespace amorpha::evolve
