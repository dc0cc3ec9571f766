#pragma once

// Passes over a matrix, and a cycle, for panels; see panel.hpp.

#include <functional>

#include "amg/combine.hpp"

namespace amorpha::amg {

class Hierarchy;

/// As combine(), for panels of 4, 8 or 16 columns that start at a multiple of 16 bytes.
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
