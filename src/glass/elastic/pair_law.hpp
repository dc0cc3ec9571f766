#pragma once

// The laws of pair potentials, and the choice among all laws.

#include <amorpha/glass/potential.hpp>
#include <amorpha/particles/neighbors.hpp>
#include <cmath>
#include <limits>

#include "core/algorithms.hpp"
#include "glass/elastic/embedded_law.hpp"

namespace amorpha::glass {

/// x to a fixed power. Multiples of ½ take only operations that round alike on all devices.
struct Power {
  double exponent = 0.0;

  AMORPHA_HD double operator()(double x) const {
    const int halves = static_cast<int>(2.0 * exponent);
    if (halves < 0 || halves != 2.0 * exponent) return std::pow(x, exponent);
    double product = halves % 2 == 1 ? std::sqrt(x) : 1.0;
    for (int bits = halves / 2; bits > 0; bits /= 2, x *= x) {
      if (bits % 2 == 1) product *= x;
    }
    return product;
  }
};

struct LennardJonesLaw {
  struct Record {
    double cutoff;
    double four_epsilon;
    double sigma_squared;
    double energy_at_cutoff;
    double slope_at_cutoff;
  };
  ByKinds<Record> pairs;

  [[nodiscard]] AMORPHA_HD static PairTerms evaluate(const Record& pair, double r_squared) {
    const double r = std::sqrt(r_squared);
    const double inverse = 1.0 / r_squared;
    const double second = pair.sigma_squared * inverse;
    const double sixth = second * second * second;
    const double scale = pair.four_epsilon * sixth;
    return {
        scale * (sixth - 1.0) - pair.energy_at_cutoff - (r - pair.cutoff) * pair.slope_at_cutoff,
        (scale * (6.0 - 12.0 * sixth) - r * pair.slope_at_cutoff) * inverse,
        scale * (156.0 * sixth - 42.0) * inverse};
  }
  [[nodiscard]] AMORPHA_HD double cutoff(const Traits& traits, int i, int j) const {
    return pairs(traits, i, j).cutoff;
  }
  [[nodiscard]] AMORPHA_HD PairTerms terms(const Traits& traits, int i, int j,
                                           double r_squared) const {
    return evaluate(pairs(traits, i, j), r_squared);
  }
};

struct SoftSphereLaw {
  double epsilon;
  double alpha;

  [[nodiscard]] AMORPHA_HD static double cutoff(const Traits& traits, int i, int j) {
    return 0.5 * (traits.diameters[i] + traits.diameters[j]);
  }
  [[nodiscard]] AMORPHA_HD PairTerms terms(const Traits& traits, int i, int j,
                                           double r_squared) const {
    const double s = cutoff(traits, i, j);
    const double r = std::sqrt(r_squared);
    const double inverse = 1.0 / (s * r);
    // Apart, they get the least overlap that rounding allows, which takes no branch.
    const double overlap = Greatest{}(0x1p-54, (s - r) * r * inverse);
    const double bend = epsilon * Power{alpha - 2.0}(overlap);
    return {bend * overlap * overlap / alpha, -bend * overlap * inverse,
            bend * (alpha - 1.0) / (s * s)};
  }
};

struct InversePowerLaw {
  double epsilon;
  double exponent;
  double reduced_cutoff;
  double nonadditivity;
  int order;
  std::array<double, max_smoothing_order + 1> coefficients;

  [[nodiscard]] AMORPHA_HD double size(const Traits& traits, int i, int j) const {
    const double a = traits.diameters[i];
    const double b = traits.diameters[j];
    return 0.5 * (a + b) * (1.0 - nonadditivity * std::abs(a - b));
  }
  [[nodiscard]] AMORPHA_HD double cutoff(const Traits& traits, int i, int j) const {
    return reduced_cutoff * size(traits, i, j);
  }
  [[nodiscard]] AMORPHA_HD PairTerms terms(const Traits& traits, int i, int j,
                                           double r_squared) const {
    const double s = size(traits, i, j);
    const double inverse = 1.0 / r_squared;
    const double x_squared = r_squared / (s * s);
    // The value, and its first two derivatives times x and x².
    double value = Power{exponent / 2.0}(s * s * inverse);
    double first = -exponent * value;
    double second = exponent * (exponent + 1.0) * value;
    double power = 1.0;
    for (int k = 0; k <= order; ++k, power *= x_squared) {
      const double term = coefficients[k] * power;
      value += term;
      first += 2 * k * term;
      second += 2 * k * (2 * k - 1) * term;
    }
    return {epsilon * value, epsilon * first * inverse, epsilon * second * inverse};
  }
};

struct TableLaw {
  /// Cubics in the distance from a knot.
  struct Piece {
    std::array<double, 4> energy;
    std::array<double, 4> force;
  };
  struct Record {
    double cutoff;
    Index first;  ///< Its knots and pieces start here; the last knot has no piece.
    Index last;
  };
  ByKinds<Record> pairs;
  const double* knots;
  const Piece* pieces;

  [[nodiscard]] AMORPHA_HD double cutoff(const Traits& traits, int i, int j) const {
    return pairs(traits, i, j).cutoff;
  }
  /// NaN below the table.
  [[nodiscard]] AMORPHA_HD PairTerms terms(const Traits& traits, int i, int j,
                                           double r_squared) const {
    const Record& pair = pairs(traits, i, j);
    const double r = std::sqrt(r_squared);
    const Index piece = piece_of(pair, r);
    const double u =
        r < knots[pair.first] ? std::numeric_limits<double>::quiet_NaN() : r - knots[piece];
    const auto& [e, f] = pieces[piece];
    return {e[0] + u * (e[1] + u * (e[2] + u * e[3])),
            -(f[0] + u * (f[1] + u * (f[2] + u * f[3]))) / r,
            -(f[1] + u * (2.0 * f[2] + u * 3.0 * f[3]))};
  }

 private:
  /// Tries the place that even knots would give, before it searches.
  [[nodiscard]] AMORPHA_HD Index piece_of(const Record& pair, double r) const {
    const double share = (r - knots[pair.first]) / (knots[pair.last] - knots[pair.first]);
    if (!(share > 0.0)) return pair.first;
    if (share >= 1.0) return pair.last - 1;
    const Index guess =
        pair.first + static_cast<Index>(share * static_cast<double>(pair.last - pair.first));
    if (guess < pair.last && knots[guess] <= r && r <= knots[guess + 1]) return guess;
    return lower_bound(knots, pair.first + 1, pair.last, r) - 1;
  }
};

/// Any of the laws, for one set of slots.
struct AnyLaw {
  enum class Style : std::uint8_t { lennard_jones, soft_spheres, inverse_power, table, embedded };
  Style style{};
  LennardJonesLaw lennard_jones{};
  SoftSphereLaw soft_spheres{};
  InversePowerLaw inverse_power{};
  TableLaw table{};
  EmbeddedLaw embedded{};
  Traits traits{};

  /// Calls `run` with the law in use.
  template <class Run>
  AMORPHA_HD auto visit(const Run& run) const {  // NOLINT(modernize-use-nodiscard): may be void
    if (style == Style::embedded) return run(embedded);
    if (style == Style::lennard_jones) return run(lennard_jones);
    if (style == Style::soft_spheres) return run(soft_spheres);
    return style == Style::inverse_power ? run(inverse_power) : run(table);
  }
  [[nodiscard]] AMORPHA_HD double cutoff(int i, int j) const {
    return visit([&](const auto& law) { return law.cutoff(traits, i, j); });
  }
  [[nodiscard]] AMORPHA_HD PairTerms terms(int i, int j, double r_squared) const {
    return visit([&](const auto& law) { return law.terms(traits, i, j, r_squared); });
  }
};

/// A potential on the executor's device, for particles whose diameters span a range.
struct PairLaw {
  AnyLaw law;                         ///< Without traits.
  particles::NeighborOptions search;  ///< Finds at least the pairs within their cutoff.
  double shortest = 0.0;              ///< No cutoff is below it.
  Range<double> diameters{1.0, 1.0};  ///< The lengths that `search.cutoff` is a multiple of.
  bool force_may_jump = false;        ///< At the cutoff.
  Array<double, 1> masses;            ///< By kind, if the potential has any.

  Array<LennardJonesLaw::Record, 1> parameters;  ///< This and the rest back `law`.
  Array<TableLaw::Record, 1> tables;
  Array<double, 1> knots;
  Array<TableLaw::Piece, 1> pieces;
  EmbeddedTables embedded;
};

/// `potential` is valid. @throws InvalidArgument if the frame lacks what it needs.
[[nodiscard]] PairLaw make_law(const Executor& exec, const Potential& potential, bool has_types,
                               Range<double> diameters);

}  // namespace amorpha::glass
