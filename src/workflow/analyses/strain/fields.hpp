#pragma once

// The fields and scalars that follow from a frame's local strain.

#include <amorpha/particles/strain.hpp>
#include <amorpha/workflow/analysis.hpp>

#include "workflow/analyses/leading_strain.hpp"

namespace amorpha::workflow {

[[nodiscard]] std::vector<Field> strain_fields(bool has_clusters);

/// Adds those of the fields that need only the fit, and are wanted.
void add_strain_fields(const Executor& exec, const std::set<std::string>& wanted,
                       particles::LocalStrain&& strain, Results& results);

/// In the current frame's rows; NaN for a particle that the reference lacks.
[[nodiscard]] Array<double, 2> reference_positions(const Executor& exec, const Frames& frames,
                                                   bool by_row);

[[nodiscard]] Array<double, 1> negated(const Executor& exec, View<const double, 1> values);

}  // namespace amorpha::workflow
