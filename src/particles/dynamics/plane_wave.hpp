#pragma once

// The mean of cos(q · u) over all directions of q. Libraries differ in their last digits and do not
// vectorise, so these are Chebyshev fits in fused steps, without a branch. Their error is below
// 2 × 10⁻¹⁴, besides that of rounding q|u|.

#include <bit>
#include <cstdint>
#include <numbers>

#include "core/small_matrix.hpp"

namespace amorpha::particles {
namespace waves {

/// The highest power's coefficient comes first.
template <class... Rest>
AMORPHA_HD double polynomial(double x, double sum, Rest... rest) {
  ((sum = std::fma(sum, x, rest)), ...);
  return sum;
}

/// sin(πt)/π for |t| < 2⁵¹.
AMORPHA_HD inline double half_turn_sine(double t) {
  constexpr double shift = 0x1.8p52;  // Adding it rounds, and leaves the parity in the last bit.
  const double shifted = t + shift;
  const double rest = t - (shifted - shift);
  const double z = rest * rest;
  // The even and odd powers go side by side, as one chain of them would leave the processor idle.
  const double even =
      polynomial(z * z, 0.0001483541897874164, 0.02614784670910962, 0.8117424252826327, 1.0);
  const double odd = polynomial(z * z, -6.757754482624002e-06, -0.002346068349526444,
                                -0.1907518240759297, -1.6449340668482246);
  const double sine = rest * std::fma(odd, z, even);
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(sine) ^
                               (std::bit_cast<std::uint64_t>(shifted) << 63U));
}

AMORPHA_HD inline double half_turn_sinc(double t) { return half_turn_sine(t) / t; }

/// `a` if x is negative and else `b`, by the bits, so that neither is computed in a branch.
AMORPHA_HD inline double if_negative(double x, double a, double b) {
  const std::uint64_t mask = 0U - (std::bit_cast<std::uint64_t>(x) >> 63U);
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(a) & mask) |
                               (std::bit_cast<std::uint64_t>(b) & ~mask));
}

/// J₀ has a power series up to here, and beyond it a modulus and a phase.
inline constexpr double series_end = 64.0 / (std::numbers::pi * std::numbers::pi);

/// J₀(πt) for t² up to `series_end`.
AMORPHA_HD inline double near_bessel(double t_squared) {
  return polynomial(std::fma(t_squared, 2.0 / series_end, -1.0), 3.378461691123284e-10,
                    -7.961946165485796e-09, 1.595588389241493e-07, -2.7176792902532026e-06,
                    3.847319957632489e-05, -0.00044354597585135756, 0.004058078988437189,
                    -0.028472718589028875, 0.14598884856774044, -0.507468045851689,
                    1.0383794611437074, -0.8080888076692623, -0.6484692830871833,
                    0.9303012472958457, 0.04582966485981377);
}

AMORPHA_HD inline double far_bessel(double t_squared) {
  const double t = std::sqrt(t_squared);
  const double inverse = std::numbers::inv_pi / t;
  const double w = 64.0 * inverse * inverse;
  const double modulus =
      polynomial(w, 1.0892930585288064e-09, -7.101666667589942e-09, 2.489543863915377e-08,
                 -7.488455884166857e-08, 2.7676571031010116e-07, -1.652006815353521e-06,
                 2.016441018163366e-05, -0.0007791841405609786, 0.7978845608028602);
  const double phase =
      polynomial(w, -2.6720161965098372e-09, 1.680073112140422e-08, -5.5006888974659876e-08,
                 1.4599110570918245e-07, -4.4153931258815047e-07, 1.988344253568083e-06,
                 -1.6286143064052053e-05, 0.00032380155833142306, -0.039788735772959584);
  return std::numbers::pi * modulus * std::sqrt(inverse) *
         half_turn_sine(t + std::fma(phase, inverse, 0.25));
}

}  // namespace waves

/// (q|u|/π)², from u² and (q/π)². It is never 0.
AMORPHA_HD inline double half_turns_squared(double square, double scale) {
  return std::fma(square, scale, 1e-200);
}

/// sin(πt)/(πt) in three dimensions, and J₀(πt) in two.
template <std::size_t D>
AMORPHA_HD double mean_plane_wave(double t_squared) {
  if constexpr (D == 3) {
    return waves::half_turn_sinc(std::sqrt(t_squared));
  } else {
    return waves::if_negative(t_squared - waves::series_end, waves::near_bessel(t_squared),
                              waves::far_bessel(t_squared));
  }
}

}  // namespace amorpha::particles
