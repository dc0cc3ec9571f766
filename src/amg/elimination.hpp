#pragma once

// Inverts a small dense matrix that may be singular.
//
// A coarse matrix is a sum of the finest one's numbers, which cancel. So each unknown has a mass,
// φᵀ |diag A| φ for its basis function φ on the finest level, and rounding leaves a few ε times
// that in its diagonal. A pivot of that size belongs to a null vector. It is replaced by the mass,
// which ties the unknown to zero by a spring that no consistent right-hand side stretches.

#include "amg/blocks.hpp"

namespace amorpha::amg {

/// `sign` is that of a definite matrix, or 0. Against it, a pivot is taken for the rounding of a
/// matrix that was once stored in float32.
AMORPHA_HD inline bool is_negligible(double pivot, double mass, double sign) {
  return std::abs(pivot) <= (pivot * sign < 0.0 ? 1e-6 : 0x1p-46) * mass;
}

/// A team of one thread.
struct Alone {
  static constexpr int lanes = 1;
  AMORPHA_HD static int lane() { return 0; }
  AMORPHA_HD static void sync() {}
};

struct Elimination {
  int size;
  double* matrix;        ///< Row-major; becomes the inverse.
  const double* masses;  ///< An unknown without mass has a zero row and column, which stay.
  double sign;
  double* scratch;   ///< 3 × size
  double* original;  ///< If not null, a copy of the matrix, which gets the springs too.
};

/// Gauss–Jordan elimination that takes the largest diagonal by mass first, so that null vectors
/// come last. Gives the smallest ratio of a kept pivot to its mass, near 1 / condition number.
template <class Team>
AMORPHA_HD double eliminate(const Elimination& task) {
  constexpr double done = -1.0;
  const int n = task.size;
  double* const a = task.matrix;
  double* const scores = task.scratch;
  double* const row = scores + n;
  double* const column = row + n;
  for (int i = Team::lane(); i < n; i += Team::lanes) {
    scores[i] = task.masses[i] > 0.0 ? std::abs(a[i * n + i]) / task.masses[i] : done;
  }
  double softest = 1.0;
  for (int step = 0; step < n; ++step) {
    Team::sync();
    int k = 0;
    for (int i = 1; i < n; ++i) k = scores[i] > scores[k] ? i : k;
    if (scores[k] == done) break;
    for (int i = Team::lane(); i < n; i += Team::lanes) {
      row[i] = a[k * n + i];
      column[i] = a[i * n + k];
    }
    Team::sync();
    // By now the basis function includes those already eliminated, with these coefficients.
    double mass = task.masses[k];
    for (int i = 0; i < n; ++i) {
      if (scores[i] == done) mass += std::abs(row[i] * column[i]) * task.masses[i];
    }
    double pivot = row[k];
    if (is_negligible(pivot, mass, task.sign)) {
      const double spring = task.sign < 0.0 ? -task.masses[k] : task.masses[k];
      if (task.original != nullptr && Team::lane() == 0) task.original[k * n + k] += spring - pivot;
      pivot = spring;
    } else {
      softest = Least{}(softest, std::abs(pivot) / mass);
    }
    Team::sync();
    constexpr int across = Team::lanes < 32 ? Team::lanes : 32;
    const double inverse = 1.0 / pivot;
    for (int i = Team::lane() / across; i < n; i += Team::lanes / across) {
      const double factor = i == k ? inverse : -column[i] * inverse;
      for (int j = Team::lane() % across; j < n; j += across) {
        const double value = j == k ? factor : (i == k ? 0.0 : a[i * n + j]) + factor * row[j];
        a[i * n + j] = value;
        if (i == j && scores[i] != done) {
          scores[i] = i == k ? done : std::abs(value) / task.masses[i];
        }
      }
    }
  }
  return softest;
}

/// The same for one matrix, by all the threads that pay.
[[nodiscard]] inline double eliminate(Cpu /*backend*/, const Elimination& task) {
  return eliminate<Alone>(task);
}
[[nodiscard]] double eliminate(Cuda backend, const Elimination& task);

}  // namespace amorpha::amg
