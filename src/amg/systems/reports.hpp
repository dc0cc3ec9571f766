#pragma once

#include <amorpha/amg/solve.hpp>

#include "amg/systems/rows.hpp"

namespace amorpha::amg {

/// One report for each column of a complex b, from those of its real and its imaginary part.
[[nodiscard]] std::vector<Convergence> joined_parts(const Executor& exec, Parts b,
                                                    const std::vector<Convergence>& parts,
                                                    double rtol);

}  // namespace amorpha::amg
