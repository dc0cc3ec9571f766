#pragma once

// The tables and notes of `dynamics`.

#include <amorpha/particles/dynamics.hpp>

#include "workflow/analyses/types.hpp"

namespace amorpha::workflow {

/// "dynamics", "relaxation" and "van_hove".
[[nodiscard]] std::vector<Table> dynamics_tables(const particles::Dynamics& found,
                                                 const particles::DynamicsOptions& options,
                                                 const Partials& partials);

/// Says what a lag is, which lags are missing, and the relaxation times.
void report_dynamics(const particles::Dynamics& found, const particles::DynamicsOptions& options,
                     const Partials& partials, const Reporter& reporter);

}  // namespace amorpha::workflow
