#pragma once

// The pairs of a configuration. Particles are in slots, sorted by place.

#include <memory>
#include <string_view>

#include "core/small_matrix.hpp"
#include "glass/elastic/energy_model.hpp"
#include "glass/elastic/pair_law.hpp"

namespace amorpha::glass {

/// A checked frame, which it borrows, and its potential.
struct Interactions {
  Interactions(const Executor& exec, const particles::Frame& given, const Potential& potential,
               std::string_view name);

  /// "particle 7" by its id, or "row 6".
  [[nodiscard]] std::string name_row(const Executor& exec, Index row) const;

  std::string operation;
  particles::Frame frame;
  int dimension;
  Index size;
  double volume = 0.0;  ///< 0 if the cell has no extent along an open axis.
  double extent = 0.0;  ///< The largest coordinate or edge, which sets the rounding of a bond.
  PairLaw law;
  std::unique_ptr<const EnergyModel> model;
};

/// Each pair once from each end.
struct Bonds {
  int dimension = 0;
  Array<std::int32_t, 1> rows;  ///< By slot, as are the next three.
  Array<double, 2> positions;   ///< Wrapped.
  Array<std::uint8_t, 1> kinds;
  Array<double, 1> diameters;
  AnyLaw law;

  Array<Embedding, 1> embeddings;  ///< By slot. An embedded-atom model keeps this and the next.
  Array<double, 1> given;          ///< By bond: PairTerms::given.

  Array<Index, 1> offsets;           ///< (slots + 1)
  Array<std::int32_t, 1> neighbors;  ///< (bonds)
  Array<std::uint16_t, 1> images;    ///< (bonds): a row of `shifts`.
  Array<double, 2> shifts;

  [[nodiscard]] Index slots() const { return rows.size(); }
};

/// The pairs at these positions that are within their cutoff plus `skin`.
[[nodiscard]] Bonds find_bonds(const Executor& exec, const Interactions& system,
                               const particles::Positions& positions, double skin = 0.0);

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
