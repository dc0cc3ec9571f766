#pragma once

// Samplers for host and device code. `stream()` gives 64 random bits. They do not check their
// arguments; the functions of streams.hpp do.

#include <amorpha/random/elementary.hpp>

namespace amorpha::random {

inline constexpr Index max_trials = 1'000'000'000'000'000;

/// A multiple of 2⁻⁵³ in [0, 1).
template <class Bits>
AMORPHA_HD double uniform(Bits& stream) {
  return static_cast<double>(static_cast<std::int64_t>(stream() >> 11)) * 0x1p-53;
}

/// An integer in [0, bound), without bias. `bound` is positive.
template <class Bits>
AMORPHA_HD std::uint64_t below(Bits& stream, std::uint64_t bound) {
  for (;;) {
    const std::uint64_t bits = stream();
    const std::uint64_t rest = bits % bound;
    if (bits - rest <= 0 - bound) return rest;  // Else 2⁶⁴ cuts this run of values short.
  }
}

/// A standard normal number, by Marsaglia's polar method.
template <class Bits>
AMORPHA_HD double normal(Bits& stream) {
  for (;;) {
    const double x = 2.0 * uniform(stream) - 1.0;
    const double y = 2.0 * uniform(stream) - 1.0;
    const double square = x * x + y * y;
    if (square > 0.0 && square < 1.0) return x * std::sqrt(-2.0 * log(square) / square);
  }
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

/// Walks up the distribution function from 0.
template <class Bits>
AMORPHA_HD double binomial_by_inversion(Bits& stream, double n, double p) {
  const double none = exp(n * log1p(-p));
  const double odds = p / (1.0 - p);
  for (;;) {  // Rounding can leave the masses' sum just short of the draw.
    double rest = uniform(stream);
    double mass = none;
    for (int k = 0; mass > 0.0; ++k) {
      if (rest < mass) return k;
      rest -= mass;
      mass *= odds * (n - k) / (k + 1);
    }
  }
}

/// Hörmann's transformed rejection, BTRS (J. Stat. Comput. Simul. 46, 101, 1993), for np ≥ 10.
template <class Bits>
AMORPHA_HD double binomial_by_rejection(Bits& stream, double n, double p) {
  const double deviation = std::sqrt(n * p * (1.0 - p));
  const double b = 1.15 + 2.53 * deviation;
  const double a = -0.0873 + 0.0248 * b + 0.01 * p;
  const double m = std::floor((n + 1.0) * p);
  for (;;) {
    const double u = uniform(stream) - 0.5;
    const double v = 1.0 - uniform(stream);
    const double margin = 0.5 - std::fabs(u);
    const double k = m + std::floor((2.0 * a / margin + b) * u + (n * p + 0.5 - m));
    if (!(k >= 0.0 && k <= n)) continue;
    if (margin >= 0.07 && v <= 0.92 - 4.2 / b) return k;
    // ln(P(k) / P(m)), arranged so that no term is much larger than |k − m|.
    const double log_ratio =
        (m + 0.5) * log1p((m - k) / (k + 1.0)) + (n - m + 0.5) * log1p((k - m) / (n - k + 1.0)) +
        (k - m) * log(p * (n - k + 1.0) / ((1.0 - p) * (k + 1.0))) + stirling_rest(m) +
        stirling_rest(n - m) - stirling_rest(k) - stirling_rest(n - k);
    if (log(v * (2.83 + 5.1 / b) * deviation / (a / (margin * margin) + b)) <= log_ratio) return k;
  }
}

}  // namespace detail

/// The successes in up to `max_trials` trials of probability p. No regime is approximated, and the
/// expected time is bounded.
template <class Bits>
AMORPHA_HD Index binomial(Bits& stream, Index trials, double p) {
  const auto n = static_cast<double>(trials);
  const double rarer = p > 0.5 ? 1.0 - p : p;
  const auto count =
      static_cast<Index>(n * rarer < 10.0 ? detail::binomial_by_inversion(stream, n, rarer)
                                          : detail::binomial_by_rejection(stream, n, rarer));
  return p > 0.5 ? trials - count : count;
}

}  // namespace amorpha::random
