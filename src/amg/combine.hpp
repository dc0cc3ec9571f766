#pragma once

// The one pass over a matrix that smoothing, residuals, restriction and prolongation all are. Each
// device adds a row's terms in its own fixed order.

#include "amg/blocks.hpp"

namespace amorpha::amg {

/// out = of_product · A x + of_x · x + of_c · c
template <class T>
struct Combination {
  double of_product = 1.0;
  double of_x = 0.0;  ///< 0 unless A is square.
  double of_c = 0.0;
  const T* c = nullptr;

  AMORPHA_HD T operator()(Index line, T product, const T* x) const {
    T sum = static_cast<T>(of_product) * product;
    if (of_x != 0.0) sum += static_cast<T>(of_x) * x[line];
    if (c != nullptr) sum += static_cast<T>(of_c) * c[line];
    return sum;
  }
};

/// T is the matrix's precision. `out` is neither x nor c.
template <class T>
void combine(Cpu backend, const Matrix& a, const T* x, Combination<T> combination, T* out);
template <class T>
void combine(Cuda backend, const Matrix& a, const T* x, Combination<T> combination, T* out);

}  // namespace amorpha::amg
