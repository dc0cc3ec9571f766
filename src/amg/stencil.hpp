#pragma once

// A matrix from a regular grid has its entries on a few diagonals. Stored by those, a product on
// the CPU is whole vectors times whole vectors, and reads no column.

#include <vector>

#include "amg/combine.hpp"

namespace amorpha::amg {

class Stencil {
 public:
  Stencil() = default;
  /// A copy of a square matrix in float64, or empty if that would not pay.
  Stencil(const Executor& exec, const Matrix& a);

  [[nodiscard]] bool empty() const { return offsets_.empty(); }

  /// Each row times its factor.
  [[nodiscard]] Stencil scaled(const Executor& exec, const double* factors,
                               sparse::Precision precision) const;

  /// As amg::combine(), for panels of that width.
  template <class T>
  void combine(const Executor& exec, const T* x, Combination<T> combination, T* out,
               int width = 1) const;

 private:
  template <class T>
  [[nodiscard]] Stencil scaled_to(const Executor& exec, const double* factors) const;

  template <int Width, class T>
  void combine_panel(const Executor& exec, const T* x, Combination<T> combination, T* out) const;

  /// Where a tile's numbers start, from its first row.
  template <class T>
  [[nodiscard]] T* tile_at(Index row) const {
    return static_cast<T*>(values_.data()) + row * std::ssize(offsets_);
  }

  Index rows_ = 0;
  std::vector<Node> offsets_;  ///< Column less row, rising.
  /// By tile of rows, then diagonal, then row, so that a product reads it as one stream. Entries
  /// that the matrix lacks are 0.
  Buffer values_;
};

/// combine() for a matrix whose stencil may be empty.
template <class Backend>
void combine(Backend backend, const Matrix& a, const Stencil& stencil, const double* x,
             Combination<double> combination, double* out) {
  if (stencil.empty()) return combine<double>(backend, a, x, combination, out);
  stencil.combine(backend.exec, x, combination, out);
}

}  // namespace amorpha::amg
