#pragma once

// The kernels of classical coarsening, as kernels.cpp and kernels.cu compile them.

#include "amg/classical/interpolation_impl.hpp"
#include "amg/classical/lifting_impl.hpp"

// `linkage` is `extern` or nothing.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define AMORPHA_CLASSICAL_KERNELS(linkage, Backend)      \
  linkage template struct CouplingKernels<Backend>;      \
  linkage template struct InterpolationKernels<Backend>; \
  linkage template struct LiftingKernels<Backend>;       \
  linkage template struct SplittingKernels<Backend>
// NOLINTEND(bugprone-macro-parentheses)

namespace amorpha::amg {

AMORPHA_CLASSICAL_KERNELS(extern, Cpu);
AMORPHA_CLASSICAL_KERNELS(extern, Cuda);

}  // namespace amorpha::amg
