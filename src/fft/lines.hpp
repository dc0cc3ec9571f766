#pragma once

// One-dimensional transforms of all the lines along one axis, on the CPU.

#include <amorpha/fft/transform.hpp>

#include "core/backend.hpp"
#include "fft/rows.hpp"

namespace amorpha::fft {

struct LinePass {
  Kernel kernel;  ///< c2c, r2c or c2r.
  Direction direction;
  int axis;
  Index n;
  BinWeights weights = {1.0, 1.0};  ///< As in Job.
  /// For c2c: if not 0, bin k of the line with index j on `twiddle_axis` is also multiplied by
  /// exp(∓2πi jk / twiddle_length).
  Index twiddle_length = 0;
  int twiddle_axis = 0;
};

/// The arrays have the same extents on the other axes; the input's lines may be short, and are
/// padded with zeros. c2c may work in place. A line's result does not depend on its place in
/// memory, or on the threads.
void transform_lines(Cpu backend, const LinePass& pass, const Input& from, const Output& to);

}  // namespace amorpha::fft
