#pragma once

// The harmonics of one degree l, summed over a particle's bonds, and their invariants.
//
// For a unit bond they are Cₘ = pₘ(z) (x + iy)ᵐ with m from 0 to l, scaled so that the |Cₘ|² of −l
// to l add up to 1. The polynomials pₘ follow from the constant pₗ by a recurrence that is stable
// downwards. Two dimensions have only Cₗ = (x + iy)ˡ.

#include <amorpha/particles/order.hpp>
#include <numbers>
#include <vector>

#include "core/small_matrix.hpp"
#include "core/unroll.hpp"

namespace amorpha::particles {

struct Complex {
  double re;
  double im;
};

AMORPHA_HD inline Complex product(const Complex& a, const Complex& b) {
  return {std::fma(a.re, b.re, -a.im * b.im), std::fma(a.re, b.im, a.im * b.re)};
}

/// arg z, with the same bits on every device: four halvings, and then the series of arctan.
AMORPHA_HD inline double argument_of(const Complex& z) {
  const double length = std::sqrt(std::fma(z.re, z.re, z.im * z.im));
  if (length == 0.0) return 0.0;
  double tangent = z.im / (length + std::abs(z.re));
  for (int k = 0; k < 3; ++k) tangent /= 1.0 + std::sqrt(std::fma(tangent, tangent, 1.0));
  double series = 0.0;
  AMORPHA_UNROLL
  for (int k = 15; k > 0; k -= 2) series = std::fma(series, -tangent * tangent, 1.0 / k);
  const double angle = 16.0 * tangent * series;
  if (z.re >= 0.0) return angle;
  return (z.im < 0.0 ? -std::numbers::pi : std::numbers::pi) - angle;
}

/// A term of wₗ: factor · Re(C_first C_second C*_(first + second)).
struct Triad {
  std::int32_t first;
  std::int32_t second;
  double factor;
};

struct Degree {
  int l = 0;
  double top = 1.0;  ///< pₗ
  /// pₘ₋₁ = rise[m] z pₘ − fall[m] (1 − z²) pₘ₊₁
  std::array<double, max_order_degree + 1> rise{};
  std::array<double, max_order_degree + 1> fall{};
  const Triad* triads = nullptr;
  int triad_count = 0;
};

[[nodiscard]] Degree make_degree(int l);

/// Empty for an odd degree, whose wₗ is 0.
[[nodiscard]] std::vector<Triad> make_triads(int l);

template <std::size_t D>
class Harmonics {
 public:
  AMORPHA_HD explicit Harmonics(const Degree& degree) : degree_(degree) {
    for (int m = 0; m < size(); ++m) sums_[m] = {0.0, 0.0};
  }

  [[nodiscard]] AMORPHA_HD int size() const { return D == 2 ? 1 : degree_.l + 1; }
  AMORPHA_HD Complex& operator[](int m) { return sums_[m]; }

  /// The bond is not zero.
  AMORPHA_HD void add(const Vector<D>& bond, double weight) {
    for (std::size_t a = 0; a < D; ++a) bonds_[a][waiting_] = bond[a];
    weights_[waiting_] = weight;
    if (++waiting_ == lanes) add_waiting();
  }

  /// Ends the sum.
  AMORPHA_HD void scale(double factor) {
    while (waiting_ > 0) add({1.0}, 0.0);
    for (int m = 0; m < size(); ++m) sums_[m] = {factor * sums_[m].re, factor * sums_[m].im};
  }

  [[nodiscard]] AMORPHA_HD double magnitude() const {
    double square = 0.0;
    for (int m = size() - 1; m >= 0; --m) {
      if (m == 0) square *= 2.0;  // For the negative orders.
      square = std::fma(sums_[m].re, sums_[m].re, std::fma(sums_[m].im, sums_[m].im, square));
    }
    return std::sqrt(square);
  }

  /// wₗ, or the angle. It is 0 where the magnitude is mere rounding, as q₄ of an icosahedron is.
  [[nodiscard]] AMORPHA_HD double shape(double magnitude) const {
    if (magnitude < 1e-10) return 0.0;
    if (D == 2) return argument_of(sums_[0]);
    double sum = 0.0;
    for (int k = 0; k < degree_.triad_count; ++k) {
      const Triad triad = degree_.triads[k];
      const Complex pair = product(sums_[triad.first], sums_[triad.second]);
      const Complex third = sums_[triad.first + triad.second];
      sum = std::fma(triad.factor, std::fma(pair.re, third.re, pair.im * third.im), sum);
    }
    return sum / (magnitude * magnitude * magnitude);
  }

 private:
  /// Bonds go side by side, for the CPU's vectors and for the GPU's latency.
  static constexpr int lanes = 4;
  using Lanes = std::array<double, lanes>;

  AMORPHA_HD static double total(const Lanes& terms) {
    return (terms[0] + terms[2]) + (terms[1] + terms[3]);
  }

  AMORPHA_HD void add_waiting() {
    waiting_ = 0;
    std::array<Lanes, D> unit{};
    for (int lane = 0; lane < lanes; ++lane) {
      double square = 0.0;
      for (std::size_t a = 0; a < D; ++a)
        square = std::fma(bonds_[a][lane], bonds_[a][lane], square);
      const double per_length = 1.0 / std::sqrt(square);
      for (std::size_t a = 0; a < D; ++a) unit[a][lane] = per_length * bonds_[a][lane];
    }
    std::array<Lanes, D == 2 ? 1 : max_order_degree + 1> p;  // NOLINT(*-member-init)
    if constexpr (D == 3) {
      Lanes above{};
      Lanes here{degree_.top, degree_.top, degree_.top, degree_.top};
      for (int m = degree_.l; m >= 0; --m) {
        p[m] = here;
        for (int lane = 0; lane < lanes; ++lane) {
          const double z = unit[2][lane];
          const double lower = degree_.fall[m] * std::fma(z, z, -1.0) * above[lane];
          above[lane] = here[lane];
          here[lane] = std::fma(degree_.rise[m] * z, here[lane], lower);
        }
      }
    }
    Lanes re = weights_;
    Lanes im{};
    for (int m = 0;; ++m) {
      if (D == 3 || m == degree_.l) {
        Lanes real_terms = re;
        Lanes imaginary_terms = im;
        for (int lane = 0; lane < lanes && D == 3; ++lane) {
          real_terms[lane] *= p[m][lane];
          imaginary_terms[lane] *= p[m][lane];
        }
        sums_[D == 3 ? m : 0].re += total(real_terms);
        sums_[D == 3 ? m : 0].im += total(imaginary_terms);
      }
      if (m == degree_.l) return;
      for (int lane = 0; lane < lanes; ++lane) {
        const Complex power = product({re[lane], im[lane]}, {unit[0][lane], unit[1][lane]});
        re[lane] = power.re;
        im[lane] = power.im;
      }
    }
  }

  const Degree& degree_;
  std::array<Complex, D == 2 ? 1 : max_order_degree + 1> sums_;
  std::array<Lanes, D> bonds_{};
  Lanes weights_{};
  int waiting_ = 0;
};

}  // namespace amorpha::particles
