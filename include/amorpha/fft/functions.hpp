#pragma once

// SciPy's 22 functions. Each transform takes a View of any rank and strides, leaves it unchanged,
// and returns a packed Array of the same precision. To write into an array of your own, or for an
// adjoint, use Transform.

#include <amorpha/core/array.hpp>
#include <amorpha/fft/hermitian.hpp>
#include <amorpha/fft/transform.hpp>
#include <optional>

namespace amorpha::fft {

/// The arguments of SciPy's `fft`.
struct AxisOptions {
  std::optional<Index> n = std::nullopt;  ///< As Options::s.
  int axis = -1;
  Norm norm = Norm::backward;
};

/// The frequency of each bin of a transform of n samples that lie d apart, in cycles per unit.
[[nodiscard]] Array<double, 1> fftfreq(const Executor& exec, Index n, double d = 1.0);
/// The same for a half spectrum.
[[nodiscard]] Array<double, 1> rfftfreq(const Executor& exec, Index n, double d = 1.0);

/// Moves frequency 0 to the middle of each of the axes; empty `axes` stand for all.
void fftshift(const Executor& exec, const Input& input, const Output& output, const Axes& axes);
/// Moves it back.
void ifftshift(const Executor& exec, const Input& input, const Output& output, const Axes& axes);

namespace detail {

[[nodiscard]] Options on_one_axis(const AxisOptions& options);
[[nodiscard]] Options on_two_axes(Options options);

template <class T>
using RealOf = decltype(std::real(std::declval<T>()));

/// Real input to c2c takes r2c_full.
template <Kernel Asked, Direction Sign, class T, int Rank>
auto transformed(const Executor& exec, View<T, Rank> x, const Options& options) {
  constexpr bool is_real = std::is_floating_point_v<T>;
  static_assert(Asked == Kernel::c2c || is_real == (Asked == Kernel::r2c),
                "rfft and ihfft take real input; irfft and hfft take complex input");
  using Result = std::conditional_t<Asked == Kernel::c2r, RealOf<T>, std::complex<RealOf<T>>>;
  const Transform transform(Asked == Kernel::c2c && is_real ? Kernel::r2c_full : Asked, Sign,
                            shape_of(x), options);
  Array<Result, Rank> result = allocate<Result, Rank>(exec, transform.output_shape());
  transform.apply(exec, x, result.view());
  return result;
}

}  // namespace detail

/// The full spectrum of real or complex input.
template <class T, int Rank>
[[nodiscard]] auto fftn(const Executor& exec, View<T, Rank> x, const Options& options = {}) {
  return detail::transformed<Kernel::c2c, Direction::forward>(exec, x, options);
}

/// The inverse of fftn.
template <class T, int Rank>
[[nodiscard]] auto ifftn(const Executor& exec, View<T, Rank> x, const Options& options = {}) {
  return detail::transformed<Kernel::c2c, Direction::inverse>(exec, x, options);
}

/// The half spectrum of real input.
template <class T, int Rank>
[[nodiscard]] auto rfftn(const Executor& exec, View<T, Rank> x, const Options& options = {}) {
  return detail::transformed<Kernel::r2c, Direction::forward>(exec, x, options);
}

/// The inverse of rfftn.
template <class T, int Rank>
[[nodiscard]] auto irfftn(const Executor& exec, View<T, Rank> x, const Options& options = {}) {
  return detail::transformed<Kernel::c2r, Direction::inverse>(exec, x, options);
}

/// The real spectrum of a Hermitian signal, given its half.
template <class T, int Rank>
[[nodiscard]] auto hfftn(const Executor& exec, View<T, Rank> x, const Options& options = {}) {
  return detail::transformed<Kernel::c2r, Direction::forward>(exec, x, options);
}

/// The inverse of hfftn.
template <class T, int Rank>
[[nodiscard]] auto ihfftn(const Executor& exec, View<T, Rank> x, const Options& options = {}) {
  return detail::transformed<Kernel::r2c, Direction::inverse>(exec, x, options);
}

// The same with the last two axes as the default.

template <class T, int Rank>
[[nodiscard]] auto fft2(const Executor& exec, View<T, Rank> x, const Options& options = {}) {
  return fftn(exec, x, detail::on_two_axes(options));
}

template <class T, int Rank>
[[nodiscard]] auto ifft2(const Executor& exec, View<T, Rank> x, const Options& options = {}) {
  return ifftn(exec, x, detail::on_two_axes(options));
}

template <class T, int Rank>
[[nodiscard]] auto rfft2(const Executor& exec, View<T, Rank> x, const Options& options = {}) {
  return rfftn(exec, x, detail::on_two_axes(options));
}

template <class T, int Rank>
[[nodiscard]] auto irfft2(const Executor& exec, View<T, Rank> x, const Options& options = {}) {
  return irfftn(exec, x, detail::on_two_axes(options));
}

template <class T, int Rank>
[[nodiscard]] auto hfft2(const Executor& exec, View<T, Rank> x, const Options& options = {}) {
  return hfftn(exec, x, detail::on_two_axes(options));
}

template <class T, int Rank>
[[nodiscard]] auto ihfft2(const Executor& exec, View<T, Rank> x, const Options& options = {}) {
  return ihfftn(exec, x, detail::on_two_axes(options));
}

// The same along one axis.

template <class T, int Rank>
[[nodiscard]] auto fft(const Executor& exec, View<T, Rank> x, const AxisOptions& options = {}) {
  return fftn(exec, x, detail::on_one_axis(options));
}

template <class T, int Rank>
[[nodiscard]] auto ifft(const Executor& exec, View<T, Rank> x, const AxisOptions& options = {}) {
  return ifftn(exec, x, detail::on_one_axis(options));
}

template <class T, int Rank>
[[nodiscard]] auto rfft(const Executor& exec, View<T, Rank> x, const AxisOptions& options = {}) {
  return rfftn(exec, x, detail::on_one_axis(options));
}

template <class T, int Rank>
[[nodiscard]] auto irfft(const Executor& exec, View<T, Rank> x, const AxisOptions& options = {}) {
  return irfftn(exec, x, detail::on_one_axis(options));
}

template <class T, int Rank>
[[nodiscard]] auto hfft(const Executor& exec, View<T, Rank> x, const AxisOptions& options = {}) {
  return hfftn(exec, x, detail::on_one_axis(options));
}

template <class T, int Rank>
[[nodiscard]] auto ihfft(const Executor& exec, View<T, Rank> x, const AxisOptions& options = {}) {
  return ihfftn(exec, x, detail::on_one_axis(options));
}

template <class T, int Rank>
[[nodiscard]] auto fftshift(const Executor& exec, View<T, Rank> x, const Axes& axes = {}) {
  Array<std::remove_const_t<T>, Rank> shifted(exec, x.shape());
  fftshift(exec, x, shifted.view(), axes);
  return shifted;
}

template <class T, int Rank>
[[nodiscard]] auto ifftshift(const Executor& exec, View<T, Rank> x, const Axes& axes = {}) {
  Array<std::remove_const_t<T>, Rank> shifted(exec, x.shape());
  ifftshift(exec, x, shifted.view(), axes);
  return shifted;
}

}  // namespace amorpha::fft
