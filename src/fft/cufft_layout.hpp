#pragma once

// Fits arrays of any rank and strides to cuFFT, which takes three nested axes and one batch axis.

#include <optional>

#include "fft/cufft_plan.hpp"

namespace amorpha::fft {

/// Axes that one plan transforms together.
struct CufftPass {
  Kernel kernel;  ///< c2c, r2c or c2r.
  Direction direction;
  Axes axes;    ///< The outermost first; a real kernel's last is L.
  Shape shape;  ///< Of the real side, if there is one.
};

/// Groups axes that are neighbours in the spectrum's memory. For a real kernel, the first pass has
/// L and that kernel; the others are c2c. Axes of length 1 are left out, and L must be longer.
[[nodiscard]] std::vector<CufftPass> cufft_passes(Kernel kernel, Direction direction, Axes axes,
                                                  const Shape& shape, const Input& spectrum);

/// A batch axis, with strides in bytes.
struct BatchAxis {
  Index extent;
  Index from_stride;
  Index to_stride;
};

/// All but `axes`, the slowest in the output first, merged where they can be.
[[nodiscard]] std::vector<BatchAxis> batch_axes(const Axes& axes, const Input& from,
                                                const Output& to);

/// One plan, and the batch axes that it is run along in a loop.
struct CufftCalls {
  CufftKey key;
  std::vector<BatchAxis> loops;
};

/// Nothing if cuFFT cannot work on the arrays where they lie, or would be quicker on a copy.
[[nodiscard]] std::optional<CufftCalls> cufft_calls(const CufftPass& pass, const Input& from,
                                                    const Output& to);

}  // namespace amorpha::fft
