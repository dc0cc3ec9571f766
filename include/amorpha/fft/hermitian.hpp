#pragma once

// Between half and full spectra of real data.
//
// The last of the ordered `axes` is L, where the real data have length n and the half spectrum
// m = ⌊n/2⌋ + 1 bins. −k negates the index, modulo the length, on each of the axes. A bin is
// interior if 0 < 2 k_L < n. Empty `axes` stand for all.
//
// Each operation is one pass with the same bits on every device. On a GPU, the forms with an
// output argument are a single launch with no upload or allocation, so a CUDA graph can hold them.

#include <algorithm>
#include <amorpha/core/array.hpp>
#include <amorpha/fft/operand.hpp>

namespace amorpha::fft {

/// What hermitian_fill_adjoint gives: `shape` with m in place of n on L.
[[nodiscard]] Shape half_shape(const Shape& shape, const Axes& axes);

/// What hermitian_fill gives: `shape` with n in place of m on L.
/// @throws InvalidArgument if m is not ⌊n/2⌋ + 1.
[[nodiscard]] Shape full_shape(const Shape& shape, Index n, const Axes& axes);

/// full[k] is half[k] for k_L < m, and conj(half[−k]) beyond.
void hermitian_fill(const Executor& exec, const Input& half, const Output& full, const Axes& axes);

/// The same where the half spectrum is already in `full`. Only the missing part is written.
void hermitian_fill_in_place(const Executor& exec, const Output& full, const Axes& axes);

/// half[k] is full[k] + conj(full[−k]) on interior bins, and full[k] on the rest.
void hermitian_fill_adjoint(const Executor& exec, const Input& full, const Output& half,
                            const Axes& axes);

/// Copies a half spectrum with its interior bins doubled, as the adjoint of c2r and sums over a
/// spectrum need. This is not the adjoint of the fill. It may work in place.
void double_interior(const Executor& exec, const Input& half, const Output& doubled, Index n,
                     const Axes& axes);

namespace detail {

template <class T, int Rank>
Shape shape_of(const View<T, Rank>& view) {
  return {view.shape().begin(), view.shape().end()};
}

template <class T, int Rank>
Array<std::remove_const_t<T>, Rank> allocate(const Executor& exec, const Shape& shape) {
  typename View<T, Rank>::Shape extents{};
  std::copy_n(shape.begin(), Rank, extents.begin());
  return {exec, extents};
}

}  // namespace detail

template <class T, int Rank>
[[nodiscard]] auto hermitian_fill(const Executor& exec, View<T, Rank> half, Index n,
                                  const Axes& axes) {
  auto full = detail::allocate<T, Rank>(exec, full_shape(detail::shape_of(half), n, axes));
  hermitian_fill(exec, half, full.view(), axes);
  return full;
}

template <class T, int Rank>
[[nodiscard]] auto hermitian_fill_adjoint(const Executor& exec, View<T, Rank> full,
                                          const Axes& axes) {
  auto half = detail::allocate<T, Rank>(exec, half_shape(detail::shape_of(full), axes));
  hermitian_fill_adjoint(exec, full, half.view(), axes);
  return half;
}

template <class T, int Rank>
[[nodiscard]] auto double_interior(const Executor& exec, View<T, Rank> half, Index n,
                                   const Axes& axes) {
  Array<std::remove_const_t<T>, Rank> doubled(exec, half.shape());
  double_interior(exec, half, doubled.view(), n, axes);
  return doubled;
}

}  // namespace amorpha::fft
