#pragma once

// A transform or an adjoint, checked and reduced to one kernel, as the back ends take it.

#include <amorpha/fft/transform.hpp>

#include "core/backend.hpp"
#include "fft/layout.hpp"
#include "fft/rows.hpp"

namespace amorpha::fft {

struct Job {
  Kernel kernel;  ///< c2c, r2c or c2r.
  Direction direction;
  Symmetry symmetry;   ///< The axes, and the shape of the transform.
  BinWeights weights;  ///< On the half spectrum. For c2c both are the scale.
  /// r2c fills its output. c2r takes a full spectrum g, and transforms (g[k] + conj(g[−k])) / 2.
  bool is_full = false;

  [[nodiscard]] int last_axis() const { return symmetry.axes.back(); }
  /// All but L.
  [[nodiscard]] Axes leading_axes() const {
    return {symmetry.axes.begin(), symmetry.axes.end() - 1};
  }
};

/// `from` may be shorter than the transform on its axes, and counts as 0 there. `to` is not empty.
void run_job(Cpu backend, const Job& job, const Input& from, const Output& to);
void run_job(Cuda backend, const Job& job, const Input& from, const Output& to);

}  // namespace amorpha::fft
