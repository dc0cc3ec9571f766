#pragma once

// Samplers for host and device code. `stream()` gives 64 random bits. They do not check their
// arguments; the functions of streams.hpp do.

#include <amorpha/random/elementary.hpp>

namespace amorpha::random {

inline constexpr Index max_trials = 1'000'000'000'000'000;

/// A uniform multiple of 2⁻⁵³ in [0, 1).
template <class Bits>
AMORPHA_HD double uniform(Bits& stream) {
  return static_cast<double>(static_cast<std::int64_t>(stream() >> 11)) * 0x1p-53;
}

namespace detail {

/// ⌊a b / 2⁶⁴⌋, from halves, which vectorize.
AMORPHA_HD inline std::uint64_t high_product(std::uint64_t a, std::uint64_t b) {
  constexpr std::uint64_t half = 0xFFFFFFFF;
  const std::uint64_t middle = (a >> 32) * (b & half) + ((a & half) * (b & half) >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) +
         (((a & half) * (b >> 32) + (middle & half)) >> 32);
}

}  // namespace detail

/// An integer in [0, bound), without bias, by Lemire's method. `bound` is positive.
template <class Bits>
AMORPHA_HD std::uint64_t below(Bits& stream, std::uint64_t bound) {
  for (;;) {
    const std::uint64_t bits = stream();
    const std::uint64_t low = bits * bound;  // Values of it under 2⁶⁴ mod bound are the surplus.
    if (low >= bound || low >= (0 - bound) % bound) return detail::high_product(bits, bound);
  }
}

/// A standard normal number from two words, by the Box-Muller transform.
template <class Bits>
AMORPHA_HD double normal(Bits& stream) {
  const double radius = std::sqrt(-2.0 * log(1.0 - uniform(stream)));
  return radius * sin_pi(uniform(stream) - 0.5);
}

/// An index below n, with a chance in proportion to its weight. `running_sums` are those of the
/// weights, and end with a positive total. An index of weight 0 is never drawn.
template <class Bits>
AMORPHA_HD Index roulette(Bits& stream, const double* running_sums, Index n) {
  const double mark = (1.0 - uniform(stream)) * running_sums[n - 1];
  Index low = 0;
  for (Index high = n - 1; low < high;) {
    const Index middle = low + (high - low) / 2;
    if (running_sums[middle] >= mark && running_sums[middle] > 0.0) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

namespace detail {

/// ln k! − ((k + ½) ln(k + 1) − (k + 1) + ½ ln 2π).
AMORPHA_HD inline double stirling_rest(double k) {
  const double x = k + 1.0;
  if (k >= 16.0) {
    return polynomial(-1.0 / (x * x), 1 / 12.0, 1 / 360.0, 1 / 1260.0, 1 / 1680.0, 1 / 1188.0) / x;
  }
  double factorial = 1.0;
  for (int factor = 2; factor <= k; ++factor) factorial *= factor;
  return log(factorial) - (k + 0.5) * log(x) + x - 0.91893853320467274;
}

}  // namespace detail

/// The successes in up to `max_trials` trials of probability p. No regime is approximated, and the
/// expected time is bounded. Keep one for many draws.
class Binomial {
 public:
  AMORPHA_HD Binomial(Index trials, double p)
      : n_(static_cast<double>(trials)), p_(p > 0.5 ? 1.0 - p : p), counts_failures_(p > 0.5) {
    if (n_ * p_ < 10.0) {
      chance_of_none_ = exp(n_ * log1p(-p_));
      return;
    }
    const double deviation = std::sqrt(n_ * p_ * (1.0 - p_));
    b_ = 1.15 + 2.53 * deviation;
    a_ = -0.0873 + 0.0248 * b_ + 0.01 * p_;
    alpha_ = (2.83 + 5.1 / b_) * deviation;
    surely_below_ = 0.92 - 4.2 / b_;
    mode_ = std::floor((n_ + 1.0) * p_);
    rests_at_mode_ = detail::stirling_rest(mode_) + detail::stirling_rest(n_ - mode_);
  }

  template <class Bits>
  AMORPHA_HD Index operator()(Bits& stream) const {
    const double count = chance_of_none_ > 0.0 ? by_inversion(stream) : by_rejection(stream);
    return static_cast<Index>(counts_failures_ ? n_ - count : count);
  }

 private:
  /// Walks up the distribution function from 0.
  template <class Bits>
  AMORPHA_HD double by_inversion(Bits& stream) const {
    for (;;) {  // Rounding can leave the masses' sum just short of the draw.
      double rest = uniform(stream);
      double mass = chance_of_none_;
      for (int k = 0; mass > 0.0; ++k) {
        if (rest < mass) return k;
        rest -= mass;
        mass *= p_ * (n_ - k) / ((1.0 - p_) * (k + 1));
      }
    }
  }

  /// Hörmann's transformed rejection, BTRS (1993), for np ≥ 10.
  template <class Bits>
  AMORPHA_HD double by_rejection(Bits& stream) const {
    const double m = mode_;
    for (;;) {
      const double u = uniform(stream) - 0.5;
      const double v = 1.0 - uniform(stream);
      const double margin = 0.5 - std::fabs(u);
      const double k = m + std::floor((2.0 * a_ / margin + b_) * u + (n_ * p_ - m + 0.5));
      if (!(k >= 0.0 && k <= n_)) continue;
      if (margin >= 0.07 && v <= surely_below_) return k;
      // ln(P(k) / P(m)), arranged so that no term is much larger than |k − m|.
      const double log_ratio = (m + 0.5) * log1p((m - k) / (k + 1.0)) +
                               (n_ - m + 0.5) * log1p((k - m) / (n_ - k + 1.0)) +
                               (k - m) * log(p_ * (n_ - k + 1.0) / ((1.0 - p_) * (k + 1.0))) +
                               rests_at_mode_ - detail::stirling_rest(k) -
                               detail::stirling_rest(n_ - k);
      if (log(v * alpha_ / (a_ / (margin * margin) + b_)) <= log_ratio) return k;
    }
  }

  double n_;
  double p_;  ///< At most ½.
  bool counts_failures_;
  double chance_of_none_ = 0.0;  ///< For inversion; the rest are for rejection.
  double a_ = 0.0;
  double b_ = 0.0;
  double alpha_ = 0.0;
  double surely_below_ = 0.0;
  double mode_ = 0.0;
  double rests_at_mode_ = 0.0;
};

}  // namespace amorpha::random
