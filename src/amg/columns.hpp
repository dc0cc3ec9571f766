#pragma once

// A cycle on 4 or 8 vectors at once, whose entries lie side by side, so that each pass over a
// matrix serves them all. It is for blocks of 2 or 3 rows, without near-null vectors.

#include <functional>

#include "amg/combine.hpp"

namespace amorpha::amg {

class Hierarchy;

/// As combine(), for (lines, width) vectors.
template <class T>
void combine_columns(Cpu backend, const Matrix& a, int width, const T* x,
                     Combination<T> combination, T* out);
template <class T>
void combine_columns(Cuda backend, const Matrix& a, int width, const T* x,
                     Combination<T> combination, T* out);

/// z ≈ A⁻¹ r up to a factor, for r whose columns are within 20 decades of unit length.
using ColumnCycle = std::function<void(const double* r, double* z)>;

/// It borrows the executor and the hierarchy.
[[nodiscard]] ColumnCycle column_cycle(const Executor& exec, const Hierarchy& hierarchy, int width);

}  // namespace amorpha::amg
