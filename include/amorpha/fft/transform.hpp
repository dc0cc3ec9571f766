#pragma once

// The kernels behind every transform, and their adjoints.
//
// The last of the ordered axes is L. If the real data have length n there, a half spectrum has
// m = ⌊n/2⌋ + 1 bins. Adjoints are under ⟨a, b⟩ = Re Σ conj(a) b.

#include <amorpha/core/executor.hpp>
#include <amorpha/fft/operand.hpp>
#include <cstdint>

namespace amorpha::fft {

enum class Kernel : std::uint8_t {
  c2c,       ///< Complex to complex.
  r2c,       ///< Real to the half spectrum.
  r2c_full,  ///< Real to the full spectrum: r2c, then a Hermitian fill in place.
  c2r,       ///< The real part of the transform of a filled half spectrum.
};

/// The sign of the exponent: forward is exp(−2πi jk/n).
enum class Direction : std::uint8_t { forward, inverse };

/// The direction that is divided by the number of points; `ortho` divides both by its root.
enum class Norm : std::uint8_t { backward, ortho, forward };

/// The arguments of SciPy's `fftn`.
struct Options {
  /// The length of the transform on each axis; the input is cropped or padded with zeros to fit.
  /// −1 stands for the input's length. Empty takes the input's, but on L for c2r it takes
  /// 2(m − 1), or 1 if m is 1.
  Shape s = {};
  Axes axes = {};  ///< Empty for the last `s.size()` axes, or for all if `s` is empty too.
  Norm norm = Norm::backward;
};

/// One linear map between arrays of two shapes. It holds no plan and no memory: plans are cached
/// for the whole process. Any threads and streams may use it at once.
class Transform {
 public:
  /// @throws InvalidArgument, naming the axis or length at fault.
  Transform(Kernel kernel, Direction direction, Shape input_shape, const Options& options = {});

  [[nodiscard]] const Shape& input_shape() const { return input_shape_; }
  [[nodiscard]] const Shape& output_shape() const { return output_shape_; }
  /// In the order given, counted from 0.
  [[nodiscard]] const Axes& axes() const { return axes_; }
  /// The norm's factor.
  [[nodiscard]] double scale() const { return scale_; }

  /// Both arrays have one precision. They must not overlap, except that c2c may work in place;
  /// otherwise the input is never changed. On a GPU the work is only queued.
  ///
  /// @throws InvalidArgument for a wrong shape, type or device, or an overlap.
  void apply(const Executor& exec, const Input& input, const Output& output) const;

  /// Maps an array like the output to one like the input, cropping and padding included. A real
  /// kernel's adjoint costs a half spectrum, as the kernel does.
  void apply_adjoint(const Executor& exec, const Input& gradient, const Output& result) const;

 private:
  Kernel kernel_;
  Direction direction_;
  Shape input_shape_;
  Axes axes_;
  Shape shape_;  ///< The input's, with the transform's lengths on its axes.
  Shape output_shape_;
  double scale_ = 1.0;
};

/// Each of FFTW and cuFFT keeps the plans that were used last, up to this many.
inline constexpr int max_cached_plans = 256;
/// FFTW's are also dropped beyond about this size in all, but never the last few.
inline constexpr Index max_cached_plan_bytes = Index{64} << 20;
inline constexpr int least_cached_plans = 4;

}  // namespace amorpha::fft
