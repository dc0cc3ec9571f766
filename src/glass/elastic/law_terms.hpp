#pragma once

// Potentials as kernels evaluate them. A law gives a pair's cutoff and its terms, for two slots.

#include <amorpha/core/config.hpp>
#include <cstdint>

namespace amorpha::glass {

struct PairTerms {
  double energy;
  double tension;       ///< t = φ′/r
  double stiffness;     ///< φ″
  double gained = 0.0;  ///< Between embedded atoms, f′/r of the density that j gives to i.
  double given = 0.0;   ///< The same from i to j.
};

/// F, F′ and F″ at an atom's density.
struct Embedding {
  double energy;
  double slope;
  double curvature;
};

/// What laws know of the particles, by slot.
struct Traits {
  const std::uint8_t* kinds = nullptr;  ///< Null if all are of one kind.
  const double* diameters = nullptr;
  const Embedding* embeddings = nullptr;
};

/// A record for each pair of kinds.
template <class Record>
struct ByKinds {
  const Record* records = nullptr;
  int count = 1;

  AMORPHA_HD const Record& operator()(const Traits& traits, int i, int j) const {
    return records[traits.kinds == nullptr ? 0 : traits.kinds[i] * count + traits.kinds[j]];
  }
};

}  // namespace amorpha::glass
