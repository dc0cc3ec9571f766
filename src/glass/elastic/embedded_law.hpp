#pragma once

// At fixed F′, embedded atoms have the forces of the pair potential φ + F′ᵢ f + F′ⱼ f. That is the
// law which kernels over pairs see; embedded_model_impl.hpp adds what the change of F′ gives.

#include <amorpha/core/array.hpp>
#include <amorpha/glass/potential.hpp>
#include <array>
#include <cmath>

#include "glass/elastic/law_terms.hpp"

namespace amorpha::glass {

/// A cubic in the share u of a table's step.
struct Cubic {
  std::array<double, 4> c;

  [[nodiscard]] AMORPHA_HD double value(double u) const {
    return std::fma(std::fma(std::fma(c[3], u, c[2]), u, c[1]), u, c[0]);
  }
  [[nodiscard]] AMORPHA_HD double slope(double u) const {
    return std::fma(std::fma(1.5 * c[3], u, c[2]), 2.0 * u, c[1]);
  }
  [[nodiscard]] AMORPHA_HD double curvature(double u) const {
    return std::fma(6.0 * c[3], u, 2.0 * c[2]);
  }
};

/// The even steps of a table. Past its end, as in LAMMPS, the last value and slope hold.
struct Steps {
  double per_unit;
  int last;  ///< Of the pieces.

  struct Place {
    int piece;
    double u;
    double bend;  ///< Turns a cubic's curvature into the table's.
  };

  [[nodiscard]] AMORPHA_HD Place operator()(double x) const {
    const double steps = x * per_unit;
    if (!(steps < last + 1.0)) return {last, 1.0, 0.0};
    const int piece = steps > 0.0 ? static_cast<int>(steps) : 0;
    return {piece, steps - piece, per_unit * per_unit};
  }
};

struct EmbeddedLaw {
  /// All that a pair reads lies together, and both of its ends read the same.
  struct Piece {
    Cubic pair;  ///< r φ
    std::array<Cubic, 2> densities;
  };
  struct Record {
    const Piece* pieces;
    const Cubic* embedding;  ///< That of i.
    int side;                ///< Which of the densities i gains.
  };

  ByKinds<Record> pairs;
  double range;
  Steps distances;
  Steps densities;
  double straight_from;

  [[nodiscard]] AMORPHA_HD double cutoff(const Traits& /*traits*/, int /*i*/, int /*j*/) const {
    return range;
  }

  /// Where a pair's distance lies in its tables.
  struct Spot {
    const Piece* piece;
    double u;
    double inverse;  ///< 1/r
    int side;
  };

  [[nodiscard]] AMORPHA_HD Spot locate(const Traits& traits, int i, int j, double r_squared) const {
    const Record& record = pairs(traits, i, j);
    const double r = std::sqrt(r_squared);
    const Steps::Place place = distances(r);
    return {record.pieces + place.piece, place.u, 1.0 / r, record.side};
  }

  /// The terms of φ alone, and without its stiffness. They need no embeddings.
  [[nodiscard]] AMORPHA_HD PairTerms bare_terms(const Spot& spot) const {
    const auto& [piece, u, inverse, side] = spot;
    const double scale = distances.per_unit * inverse;
    const double energy = piece->pair.value(u) * inverse;
    return {energy, (piece->pair.slope(u) * scale - energy * inverse) * inverse, 0.0,
            piece->densities[side].slope(u) * scale, piece->densities[1 - side].slope(u) * scale};
  }

  [[nodiscard]] AMORPHA_HD PairTerms terms(const Traits& traits, int i, int j,
                                           double r_squared) const {
    const Spot spot = locate(traits, i, j, r_squared);
    const auto& [piece, u, inverse, side] = spot;
    const double bend = distances(std::sqrt(r_squared)).bend;
    PairTerms pair = bare_terms(spot);
    const double own = traits.embeddings[i].slope;
    const double other = traits.embeddings[j].slope;
    // The sums in brackets round alike from both ends.
    const double embedded =
        own * piece->densities[side].curvature(u) + other * piece->densities[1 - side].curvature(u);
    pair.stiffness = bend * (piece->pair.curvature(u) * inverse + embedded) - 2.0 * pair.tension;
    pair.tension += (own * pair.gained + other * pair.given);
    return pair;
  }

  [[nodiscard]] AMORPHA_HD Embedding embed(const Traits& traits, int i, double density) const {
    const auto [index, u, bend] = densities(density);
    const Cubic& cubic = pairs(traits, i, i).embedding[index];
    const double slope = cubic.slope(u) * densities.per_unit;
    return {cubic.value(u) + slope * std::fmax(density - straight_from, 0.0), slope,
            cubic.curvature(u) * bend};
  }
};

/// Backs an EmbeddedLaw on the executor's device.
struct EmbeddedTables {
  Array<EmbeddedLaw::Record, 1> records;
  Array<EmbeddedLaw::Piece, 1> pieces;
  Array<Cubic, 1> embeddings;
};

/// For a valid potential. Kind k is its type k + 1.
[[nodiscard]] EmbeddedLaw make_embedded_law(const Executor& exec, const EmbeddedAtom& potential,
                                            EmbeddedTables& tables);

}  // namespace amorpha::glass
