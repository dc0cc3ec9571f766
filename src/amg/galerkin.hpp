#pragma once

#include "amg/blocks.hpp"
#include "sparse/product.hpp"

namespace amorpha::amg {

/// As sparse::multiply_three(). Without blocks, a GPU makes one pass for each product.
[[nodiscard]] std::optional<Matrix> coarse_matrix(Cuda backend, const Matrix& r, const Matrix& a,
                                                  const Matrix& p, Index most,
                                                  sparse::TriplePatterns& patterns);

[[nodiscard]] inline std::optional<Matrix> coarse_matrix(Cpu backend, const Matrix& r,
                                                         const Matrix& a, const Matrix& p,
                                                         Index most,
                                                         sparse::TriplePatterns& patterns) {
  return sparse::multiply_three(backend, r, a, p, most, patterns);
}

/// R A Q without blocks, where each node has one number `q` in the column of its aggregate, and R
/// has the pattern of Qᵀ. It hides the cache misses of a graph without geometry.
[[nodiscard]] Matrix aggregated_matrix(Cpu backend, const Matrix& restrictor, const Matrix& matrix,
                                       const Node* aggregates, const double* q);

}  // namespace amorpha::amg
