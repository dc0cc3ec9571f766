#pragma once

// The pairs of a configuration, and their forces. Particles are in slots, sorted by place.

#include <string_view>

#include "core/small_matrix.hpp"
#include "glass/elastic/pair_law.hpp"

namespace amorpha::glass {

/// A checked frame, which it borrows, and its potential.
struct Interactions {
  Interactions(const Executor& exec, const particles::Frame& given, const Potential& potential,
               std::string_view name);

  /// "particle 7" by its id, or "row 6".
  [[nodiscard]] std::string name_row(const Executor& exec, Index row) const;

  std::string_view operation;
  particles::Frame frame;
  int dimension;
  Index size;
  double volume = 0.0;
  double extent = 0.0;  ///< The largest coordinate or edge, which sets the rounding of a bond.
  PairLaw law;
};

/// Each pair once from each end.
struct Bonds {
  int dimension = 0;
  Array<std::int32_t, 1> rows;  ///< By slot, as are the next three.
  Array<double, 2> positions;   ///< Wrapped.
  Array<std::uint8_t, 1> kinds;
  Array<double, 1> diameters;
  AnyLaw law;

  Array<Index, 1> offsets;           ///< (slots + 1)
  Array<std::int32_t, 1> neighbors;  ///< (bonds)
  Array<std::uint16_t, 1> images;    ///< (bonds): a row of `shifts`.
  Array<double, 2> shifts;

  [[nodiscard]] Index slots() const { return rows.size(); }
};

/// The pairs at these positions that are within their cutoff plus `skin`.
[[nodiscard]] Bonds find_bonds(const Executor& exec, const Interactions& system,
                               const particles::Positions& positions, double skin = 0.0);

/// Sums over all pairs, and how far their forces are from cancelling.
struct Balance {
  double energy = 0.0;
  std::vector<double> stress;
  double max_force = 0.0;  ///< Of a component.
  Index max_force_row = 0;
  double pair_force = 0.0;  ///< The root mean square.
  double stiffness = 0.0;   ///< The most that a particle's pairs have together.
  double rounding = 0.0;    ///< About the force that one rounding of the positions gives.

  /// See ElasticOptions and RelaxOptions.
  [[nodiscard]] double tolerated_force() const {
    return std::max(1e-6 * pair_force, 64.0 * rounding);
  }
  [[nodiscard]] double relaxed_force() const {
    return std::max(1e-10 * pair_force, 2.0 * rounding);
  }
};

/// @throws InvalidArgument, naming the pair, where the potential has no finite value.
[[nodiscard]] Balance balance_of(const Executor& exec, const Interactions& system,
                                 const Bonds& bonds);

/// A particle's neighbour.
struct Partner {
  Index slot = -1;  ///< −1 if there is none.
  Index row = -1;
  Vector<3> bond{};
};

/// The nearest neighbour, or the nearest image of the one in `row`.
[[nodiscard]] Partner nearest_partner(const Executor& exec, const Bonds& bonds, Index slot,
                                      Index row = -1);

[[nodiscard]] Index slot_of(const Executor& exec, const Bonds& bonds, Index row);

}  // namespace amorpha::glass
