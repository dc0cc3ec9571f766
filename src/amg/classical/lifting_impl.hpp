#pragma once

// A matrix with blocks is coarsened by their traces, and every row of a node gets the same weights.
// For K + iωM in blocks of 2 × 2, that is real interpolation from K.

#include "amg/blocks.hpp"

namespace amorpha::amg {

template <class Backend>
struct LiftingKernels {
  static Matrix traces(Backend backend, const Matrix& matrix);
  /// 1 for a node that has a row whose scale is not 0, and else 0.
  static Array<double, 1> free_nodes(Backend backend, const Matrix& matrix, const double* scales);
  /// Each weight times the identity, but for the rows whose scale is 0.
  static Matrix lifted(Backend backend, const Matrix& weights, int size, const double* scales);
};

template <class Backend>
Matrix LiftingKernels<Backend>::traces(Backend backend, const Matrix& matrix) {
  Matrix result = unfilled<double>(backend.exec, matrix.pattern(), {1, 1});
  double* values = result.values().data();
  const Blocks a = blocks_of(matrix);
  for_each(backend, matrix.entries(),
           [=] AMORPHA_HD(Index entry) { values[entry] = trace_of(a, entry); });
  return result;
}

template <class Backend>
Array<double, 1> LiftingKernels<Backend>::free_nodes(Backend backend, const Matrix& matrix,
                                                     const double* scales) {
  Array<double, 1> result(backend.exec, {nodes_of(matrix)});
  double* marks = result.data();
  const Index size = matrix.block().rows;
  for_each(backend, result.size(), [=] AMORPHA_HD(Index node) {
    double largest = 0.0;
    for (Index r = 0; r < size; ++r) largest = larger(largest, scales[node * size + r]);
    marks[node] = raised(largest, 0);
  });
  return result;
}

template <class Backend>
Matrix LiftingKernels<Backend>::lifted(Backend backend, const Matrix& weights, int size,
                                       const double* scales) {
  Matrix result = unfilled<double>(backend.exec, weights.pattern(), {size, size});
  const double* from = weights.values().data();
  double* to = result.values().data();
  for_each_entry(backend, weights, [=] AMORPHA_HD(Index node, Index entry) {
    for (int r = 0; r < size; ++r) {
      const double weight = from[entry] * raised(scales[node * size + r], 0);
      for (int c = 0; c < size; ++c) to[(entry * size + r) * size + c] = r == c ? weight : 0.0;
    }
  });
  return result;
}

}  // namespace amorpha::amg
