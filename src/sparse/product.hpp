#pragma once

// C = A B, row by row. A number of C takes its terms in order of A's column on both devices, so the
// bits are the same.

#include "sparse/csr.hpp"

namespace amorpha::sparse {

/// BinaryOperations, in product.cpp and product.cu.
[[nodiscard]] std::optional<Matrix> multiply_matrices(Cpu backend, const Matrix& a,
                                                      const Matrix& b);
[[nodiscard]] std::optional<Matrix> multiply_matrices(Cuda backend, const Matrix& a,
                                                      const Matrix& b);

/// What a triple product leaves for the next with the same patterns.
struct TriplePatterns {
  std::shared_ptr<const Pattern> inner;  ///< Of A P; only a GPU forms that.
  std::shared_ptr<const Pattern> outer;
};

/// R A P, for float64 matrices with 32-bit indices and blocks that fit. It gives up, within a
/// few times their memory, if there are over `most` entries. The devices multiply in different
/// orders.
[[nodiscard]] std::optional<Matrix> multiply_three(Cpu backend, const Matrix& r, const Matrix& a,
                                                   const Matrix& p, Index most,
                                                   TriplePatterns& patterns);
[[nodiscard]] std::optional<Matrix> multiply_three(Cuda backend, const Matrix& r, const Matrix& a,
                                                   const Matrix& p, Index most,
                                                   TriplePatterns& patterns);

/// Adds the product of an entry of each matrix to a block of the result.
template <class T, class I>
AMORPHA_HD void add_product(const Csr<T, I>& a, Index left, const Csr<T, I>& b, Index right,
                            T* sums) {
  for (int i = 0; i < a.height; ++i) {
    for (int j = 0; j < b.width; ++j) {
      T sum = sums[i * b.width + j];
      for (int k = 0; k < a.width; ++k) {
        sum += a.block(left)[i * a.width + k] * b.block(right)[k * b.width + j];
      }
      sums[i * b.width + j] = sum;
    }
  }
}

/// Where a column starts looking in a table of 2^bits slots. Fibonacci hashing spreads the regular
/// strides of a mesh.
template <class I>
AMORPHA_HD std::size_t first_slot(I column, int bits) {
  if constexpr (sizeof(I) == 4) {
    return static_cast<std::uint32_t>(column) * 0x9E3779B1U >> (32 - bits);
  } else {
    return static_cast<std::uint64_t>(column) * 0x9E3779B97F4A7C15U >> (64 - bits);
  }
}

}  // namespace amorpha::sparse
