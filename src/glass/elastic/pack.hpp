#pragma once

// Kernels on several vectors at once give each work item a pack of them: a SIMD register's worth on
// the CPU, and one on the GPU, where neighbouring threads take the others. Lanes never mix, so the
// bits do not depend on the pack.

#include <cmath>

#include "core/backend.hpp"
#include "core/unroll.hpp"

namespace amorpha::glass {

/// The CPU as a backend with packs of 2, 4 (AVX2) or 8 (AVX-512) lanes; see wide_backend.hpp.
template <int Lanes>
struct Wide {
  const Executor& exec;
};

/// That of the GPU, which also serves the CPU for a single vector.
template <class Backend>
struct Pack {
  static constexpr int lanes = 1;
  double value;

  AMORPHA_HD void load(const double* from) { value = *from; }
  AMORPHA_HD void store(double* to) const { *to = value; }
  AMORPHA_HD void add_product(double a, const Pack& b) { value = std::fma(a, b.value, value); }
};

}  // namespace amorpha::glass
