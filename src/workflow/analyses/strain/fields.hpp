#pragma once

// The fields and scalars that follow from a frame's local strain.

#include <amorpha/particles/strain.hpp>
#include <amorpha/workflow/analysis.hpp>

namespace amorpha::workflow {

[[nodiscard]] std::vector<Field> strain_fields(bool has_clusters);

/// Adds those of the fields that need only the fit, and are wanted.
void add_strain_fields(const Executor& exec, const std::set<std::string>& wanted,
                       particles::LocalStrain&& strain, Results& results);

/// In the current frame's rows; NaN for a particle that the reference lacks.
[[nodiscard]] Array<double, 2> reference_positions(const Executor& exec, const Frames& frames,
                                                   bool by_row);

[[nodiscard]] Array<double, 1> negated(const Executor& exec, View<const double, 1> values);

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
