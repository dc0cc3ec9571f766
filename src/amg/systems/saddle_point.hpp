#pragma once

// A block-triangular preconditioner for K = [[A, G], [B, C]], where the constraints' block C has a
// zero or negligible diagonal, or one of the other sign than A (Murphy, Golub and Wathen, SIAM J.
// Sci. Comput. 21, 1969, 2000). A gets one cycle. With D the diagonal of A, L = B D⁻¹ G − C and Δ
// the diagonal of L, the Schur complement S = B A⁻¹ G − C gets
//
//   S⁻¹ ≈ ω Δ⁻¹ + α L⁻¹ + L⁻¹ (B D⁻¹ N D⁻¹ G) L⁻¹,   N = (A − Aᵀ) / 2,
//
// with one cycle for each L⁻¹. The terms answer to viscosity, to inertia or drag, and to
// convection. ω and α are fitted to what S does to a rough, a smoother and a smooth vector.

#include "amg/levels.hpp"
#include "amg/preconditioner.hpp"
#include "amg/systems/layout.hpp"

namespace amorpha::amg {

/// All matrices are in their real form.
struct SaddlePoint {
  int parts = 1;
  RowMap map;               ///< The rows of A in nodes, and then the constraints.
  Matrix gradient;          ///< G
  Matrix inverse_diagonal;  ///< Δ⁻¹
  Multigrid primal = {};
  Multigrid laplacian = {};  ///< Of L.
  /// D⁻¹ G, N and B D⁻¹, or nothing for a symmetric A.
  std::vector<Matrix> convection = {};
  double omega = 1.0;
  Phase alpha = {0.0, 0.0};
};

struct SaddlePointInput {
  const Matrix& k;  ///< Real or complex, without empty rows.
  const Census& census;
  Grouping constraints;  ///< With the caller's nodes.
  Parts near_null;
  const HierarchyOptions& options;  ///< For A, without near-null vectors or nodes.
  bool is_kept;
};

/// Null if the matrix is no saddle point with these constraints.
[[nodiscard]] std::shared_ptr<SaddlePoint> saddle_point_of(const Executor& exec,
                                                           const SaddlePointInput& input);

/// Finds ω ≥ 0, and α ≥ 0 or a complex α, that minimize Σ |s − S (ω Δ⁻¹ + α L⁻¹) s|² / |s|² over
/// some s = S p, in the norm of Δ⁻¹. Each p is L⁻¹ Δ times the one before.
void fit_weights(const Executor& exec, SaddlePoint& saddle, const Matrix& b, const Matrix& c,
                 const Matrix& diagonal);

/// Writes 1 / √|Δ| on the constraints' rows, so that GMRES weighs them fairly against the others.
void write_constraint_scales(const Executor& exec, const SaddlePoint& saddle, double* scales);

/// It borrows the saddle point.
[[nodiscard]] std::unique_ptr<Preconditioner> block_preconditioner(const Executor& exec,
                                                                   const SaddlePoint& saddle);

void detach(const Executor& exec, SaddlePoint& saddle);

}  // namespace amorpha::amg
