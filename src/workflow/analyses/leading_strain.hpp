#pragma once

#include <amorpha/particles/cell.hpp>
#include <cstddef>

namespace amorpha::workflow {

/// The entry of F − I that is largest in size, with its sign: γ in simple shear, ε in tension.
struct LeadingStrain {
  double value = 0.0;
  std::size_t row = 0;
  std::size_t column = 0;
  bool is_isotropic = false;  ///< Every axis stretches by as much.
};

/// Motion along an open axis is left out, as a shrink-wrapped bound follows any stray atom.
[[nodiscard]] LeadingStrain leading_strain(particles::Cell from, const particles::Cell& to);

}  // namespace amorpha::workflow
