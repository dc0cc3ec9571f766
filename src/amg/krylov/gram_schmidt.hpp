#pragma once

// The two passes of GMRES over its basis, each of which reads every vector once. See Panels.

#include "amg/krylov/panels.hpp"

namespace amorpha::amg::krylov {

std::vector<Projection> project(Cpu backend, Layout layout, const Basis& basis, const double* first,
                                const double* second);
std::vector<Projection> project(Cuda backend, Layout layout, const Basis& basis,
                                const double* first, const double* second);

/// `scratch` is that of reduce_lanes().
Numbers accumulate(Cpu backend, Layout layout, double* scratch, const Basis& basis,
                   std::span<const PerColumn<Complex>> coefficients, const double* x, double* out);
Numbers accumulate(Cuda backend, Layout layout, double* scratch, const Basis& basis,
                   std::span<const PerColumn<Complex>> coefficients, const double* x, double* out);

/// From the real products (vectors, terms, width). The terms are those with W² first and W² second,
/// and if they are complex those with i times each: Im ⟨v, w⟩ = −v · (i w).
[[nodiscard]] std::vector<Projection> projections_of(const std::vector<double>& products,
                                                     const Basis& basis, int width);

}  // namespace amorpha::amg::krylov
