#pragma once

// Inverts a small dense matrix that may be singular.
//
// A coarse matrix is a sum of the finest one's numbers, which cancel. So each unknown has a mass,
// φᵀ |diag A| φ for its basis function φ on the finest level, and rounding leaves a few ε times
// that in its diagonal. A pivot of that size belongs to a null vector. It is regularised: the mass
// replaces it, which holds the unknown at zero for any consistent right-hand side.

#include "amg/blocks.hpp"
#include "core/team.hpp"

namespace amorpha::amg {

inline constexpr double null_fraction = 0x1p-46;

/// `sign` is that of a definite matrix, or 0. Against it, a pivot is taken for the rounding of a
/// matrix that was once stored in float32.
AMORPHA_HD inline bool is_negligible(double pivot, double mass, double sign) {
  return std::abs(pivot) <= (pivot * sign < 0.0 ? 1e-6 : null_fraction) * mass;
}

struct Elimination {
  int size;
  double* matrix;        ///< Row-major; becomes the inverse.
  const double* masses;  ///< An unknown without mass has a zero row and column, which stay.
  double sign;
  double* scratch;   ///< 3 × size
  double* original;  ///< If not null, a copy of the matrix, whose pivots are regularised too.
};

/// Scores of the unknowns that have been eliminated.
inline constexpr double eliminated = -1.0;
inline constexpr double null_unknown = -2.0;

/// Gauss–Jordan elimination that takes the largest diagonal by mass first, so that null vectors
/// come last. Gives the smallest ratio of a kept pivot to its mass, near 1 / condition number.
template <class Threads>
AMORPHA_HD double eliminate(const Elimination& task) {
  const int n = task.size;
  double* const a = task.matrix;
  double* const scores = task.scratch;
  double* const row = scores + n;
  double* const column = row + n;
  for (int i = Threads::rank(); i < n; i += Threads::size) {
    scores[i] = task.masses[i] > 0.0 ? std::abs(a[i * n + i]) / task.masses[i] : eliminated;
  }
  double softest = 1.0;
  for (int step = 0; step < n; ++step) {
    Threads::sync();
    int k = 0;
    for (int i = 1; i < n; ++i) k = scores[i] > scores[k] ? i : k;
    if (scores[k] < 0.0) break;
    for (int i = Threads::rank(); i < n; i += Threads::size) {
      row[i] = a[k * n + i];
      column[i] = a[i * n + k];
    }
    Threads::sync();
    // By now the basis function includes those already eliminated, with these coefficients.
    double mass = task.masses[k];
    double coupling = 0.0;  // With the unknowns that remain.
    for (int i = 0; i < n; ++i) {
      if (scores[i] < 0.0) {
        mass += std::abs(row[i] * column[i]) * task.masses[i];
      } else {
        coupling = larger(coupling, std::abs(row[i] / task.masses[i] * column[i]));
      }
    }
    double pivot = row[k];
    const bool is_null =
        std::abs(pivot) <= null_fraction * mass && coupling <= null_fraction * mass;
    if (is_negligible(pivot, mass, task.sign)) {
      const double regularized = task.sign < 0.0 ? -task.masses[k] : task.masses[k];
      if (task.original != nullptr && Threads::rank() == 0)
        task.original[k * n + k] += regularized - pivot;
      pivot = regularized;
    } else {
      softest = Least{}(softest, std::abs(pivot) / mass);
    }
    Threads::sync();
    constexpr int across = Threads::size < warp_size ? Threads::size : warp_size;
    const double inverse = 1.0 / pivot;
    for (int i = Threads::rank() / across; i < n; i += Threads::size / across) {
      const double factor = i == k ? inverse : -column[i] * inverse;
      for (int j = Threads::rank() % across; j < n; j += across) {
        const double value = j == k ? factor : (i == k ? 0.0 : a[i * n + j]) + factor * row[j];
        a[i * n + j] = value;
        if (i == j && scores[i] >= 0.0) {
          const double mark = is_null ? null_unknown : eliminated;
          scores[i] = i == k ? mark : std::abs(value) / task.masses[i];
        }
      }
    }
  }
  return softest;
}

/// Projects the vector v out of each column of X, whose numbers lie `down` apart, and which lie
/// `along` apart from each other.
template <class Threads>
AMORPHA_HD void project_out(int n, const double* v, double* x, int down, int along) {
  double largest = 0.0;
  for (int i = 0; i < n; ++i) largest = larger(largest, std::abs(v[i]));
  const double shrink = 1.0 / largest;
  for (int j = Threads::rank(); j < n; j += Threads::size) {
    double overlap = 0.0;
    double squares = 0.0;
    for (int i = 0; i < n; ++i) {
      overlap += v[i] * shrink * x[i * down + j * along];
      squares += v[i] * shrink * (v[i] * shrink);
    }
    for (int i = 0; i < n; ++i) x[i * down + j * along] -= v[i] * shrink * (overlap / squares);
  }
  Threads::sync();
}

/// Eliminates, and makes the result the pseudoinverse. A regularised pivot would take up all of
/// what a right-hand side has along a null vector, and so leave a far larger residual than it must.
template <class Threads>
AMORPHA_HD double pseudoinvert(const Elimination& task) {
  const double softest = eliminate<Threads>(task);
  const int n = task.size;
  double* const left = task.scratch + n;
  double* const right = left + n;
  Threads::sync();
  for (int k = 0; k < n; ++k) {
    if (task.scratch[k] != null_unknown) continue;
    for (int i = Threads::rank(); i < n; i += Threads::size) {
      left[i] = task.matrix[k * n + i];
      right[i] = task.matrix[i * n + k];
    }
    Threads::sync();
    project_out<Threads>(n, right, task.matrix, n, 1);
    project_out<Threads>(n, left, task.matrix, 1, n);
  }
  return softest;
}

/// The same by all the threads that pay.
[[nodiscard]] inline double pseudoinvert(Cpu /*backend*/, const Elimination& task) {
  return pseudoinvert<Team<1>>(task);
}
[[nodiscard]] double pseudoinvert(Cuda backend, const Elimination& task);

}  // namespace amorpha::amg
