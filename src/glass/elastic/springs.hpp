#pragma once

// The Hessian without its matrix. A pair's block is k n nᵀ + t 1 = ± w wᵀ + t 1, and a bond stores
// w and t. The sign is that of k, by which each particle's bonds are grouped.

#include "glass/elastic/panels.hpp"

namespace amorpha::glass {

/// How many bonds ahead the CPU announces its reads. `records` has as many spare rows.
inline constexpr Index spring_lookahead = 128;

struct Springs {
  Springs() = default;
  /// With room for the bonds that `starts` lay out.
  Springs(const Executor& exec, int axes, Array<Index, 1> starts, Index bonds);

  int dimension = 0;
  Array<Index, 1> offsets;           ///< (slots + 1)
  Array<Index, 1> splits;            ///< (slots): the first bond with k < 0.
  Array<std::int32_t, 1> neighbors;  ///< (bonds)
  Array<double, 2> records;          ///< (bonds, dim + 1): w and t; zero with a rattler.

  /// Embedded atoms add Σᵢ F″ᵢ ∇ρᵢ ∇ρᵢᵀ. This has each bond's PairTerms::gained and given, times
  /// ±|R|/|w| with the sign of k.
  Array<double, 2> couplings;
  Array<double, 1> curvatures;  ///< (slots): F″; empty without embedding.

  [[nodiscard]] Index slots() const { return splits.size(); }
  [[nodiscard]] Index lines() const { return slots() * dimension; }
};

/// y = H x
void apply(const Executor& exec, const Springs& springs, const Panels& x, const Panels& y);

/// out = of_x · x + of_out · out + of_update · D⁻¹ (r − H x), for one panel. Without x, it is
/// of_update · D⁻¹ r.
struct JacobiStep {
  Panels r;
  const double* inverses = nullptr;  ///< (slots, dim, dim): D⁻¹
  const double* x = nullptr;
  double of_x = 0.0;
  double of_out = 0.0;  ///< If it is 0, `out` is not read.
  double of_update = 1.0;
};

void jacobi_step(const Executor& exec, const Springs& springs, const JacobiStep& step,
                 const Panels& out);

}  // namespace amorpha::glass
