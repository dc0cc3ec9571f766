#pragma once

// The neighbour rules, each reduced to "r² is below the pair's squared reach".

#include <amorpha/particles/neighbors.hpp>
#include <cstdint>
#include <vector>

namespace amorpha::particles {

/// Indexed by slot of a cell list.
struct Reach {
  double longest = 0.0;  ///< Of any pair but far bonds; under the fixed rule, the cutoff.
  /// Diameter rules: a pair's reach is the sum of two radii.
  const double* radii = nullptr;
  /// Cutoffs by type: the squared reach is table[kinds[i] · kind_count + kinds[j]].
  const std::uint8_t* kinds = nullptr;
  const double* table = nullptr;
  int kind_count = 0;

  [[nodiscard]] AMORPHA_HD bool is_fixed() const { return radii == nullptr && kinds == nullptr; }

  [[nodiscard]] AMORPHA_HD double squared(int i, int j) const {
    if (radii != nullptr) {
      const double sum = radii[i] + radii[j];
      return sum > 0.0 ? sum * sum : 0.0;
    }
    return kinds != nullptr ? table[kinds[i] * kind_count + kinds[j]] : longest * longest;
  }

  /// No neighbour of i is further away.
  [[nodiscard]] AMORPHA_HD double from(int i) const {
    if (radii == nullptr) return longest;
    const double sum = radii[i] + 0.5 * longest;
    return sum > 0.0 ? sum : 0.0;
  }
};

/// The radius that makes a diameter rule "r < radiusᵢ + radiusⱼ".
AMORPHA_HD inline double radius_under(DiameterRule rule, double cutoff, double diameter) {
  return 0.5 * (rule == DiameterRule::scale ? cutoff * diameter : (cutoff - 1.0) + diameter);
}

/// Checks the options alone.
void validate(const NeighborOptions& options);

/// The types that `pair_cutoffs` names, sorted. A type's kind is its place here; all other types
/// share the kind after the last.
[[nodiscard]] std::vector<std::int32_t> named_types(const NeighborOptions& options);

struct PairTable {
  std::vector<double> squared;  ///< (kinds, kinds)
  double longest = 0.0;
};

/// Tabulates the cutoffs of the kinds whose bits are set in `present`. `other_type` is a type
/// that occurs but is not named, if there is one.
///
/// @throws InvalidArgument if such a pair has no cutoff.
[[nodiscard]] PairTable tabulate_pairs(const NeighborOptions& options, std::uint64_t present,
                                       std::int32_t other_type);

}  // namespace amorpha::particles
