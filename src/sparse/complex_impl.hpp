#pragma once

// Operations on each complex number of a matrix. All keep the pattern.

#include "sparse/complex.hpp"
#include "sparse/csr.hpp"

namespace amorpha::sparse {

/// What becomes of z = x + iy.
enum class NumberMap : std::uint8_t {
  real_part,
  imaginary_part,
  identity,  ///< A real number gains y = 0.
  conjugate,
  scaled,
  real_block,             ///< [[x, −y], [y, x]], which multiplies a column (re, im) by z.
  transposed_real_block,  ///< [[x, y], [−y, x]], which does so for a row.
};

template <class Backend>
struct ComplexKernels {
  static Matrix map(Backend backend, const Matrix& a, NumberMap how, Complex<double> factor);
  static Matrix from_real_blocks(Backend backend, const Matrix& a);
};

/// A with each number as a transposed_real_block.
[[nodiscard]] Matrix as_right_factor(const Executor& exec, const Matrix& a);

namespace mapping {

template <class T, class Backend>
Matrix map(Backend backend, const Matrix& a, NumberMap how, Complex<double> given_factor) {
  const bool gives_part = how == NumberMap::real_part || how == NumberMap::imaginary_part;
  const bool gives_block = how == NumberMap::real_block || how == NumberMap::transposed_real_block;
  const Index side = gives_block ? 2 : 1;
  Array<T, 1> result(backend.exec, {a.stored() * (gives_part ? 1 : 2 * side)});
  const T* from = a.values<T>().data();
  T* to = result.data();
  const bool is_complex = a.is_complex();
  const Index width = a.block().columns;
  const Complex<T> factor{static_cast<T>(given_factor.re), static_cast<T>(given_factor.im)};
  for_each(backend, a.stored(), [=] AMORPHA_HD(Index k) {
    Complex<T> z = is_complex ? Complex<T>{from[2 * k], from[2 * k + 1]} : Complex<T>{from[k], 0};
    if (gives_part) {
      to[k] = how == NumberMap::real_part ? z.re : z.im;
    } else if (gives_block) {
      T* upper = to + 4 * k - 2 * (k % width);
      T* lower = upper + 2 * width;
      upper[0] = lower[1] = z.re;
      lower[0] = how == NumberMap::real_block ? z.im : -z.im;
      upper[1] = how == NumberMap::real_block ? -z.im : z.im;
    } else {
      if (how == NumberMap::scaled) z = z * factor;
      to[2 * k] = z.re;
      to[2 * k + 1] = how == NumberMap::conjugate ? -z.im : z.im;
    }
  });
  const Shape block{side * a.block().rows, side * width};
  return {a.pattern(), block, std::move(result), !gives_part && !gives_block};
}

template <class T, class Backend>
Matrix from_real_blocks(Backend backend, const Matrix& a) {
  const Index width = a.block().columns / 2;
  Array<T, 1> result(backend.exec, {a.stored() / 2});
  const T* from = a.values<T>().data();
  T* to = result.data();
  for_each(backend, a.stored() / 4, [=] AMORPHA_HD(Index k) {
    const T* upper = from + 4 * k - 2 * (k % width);
    to[2 * k] = upper[0];
    to[2 * k + 1] = upper[2 * width];
  });
  return {a.pattern(), {a.block().rows / 2, width}, std::move(result), true};
}

}  // namespace mapping

template <class Backend>
Matrix ComplexKernels<Backend>::map(Backend backend, const Matrix& a, NumberMap how,
                                    Complex<double> factor) {
  return a.precision() == Precision::float32 ? mapping::map<float>(backend, a, how, factor)
                                             : mapping::map<double>(backend, a, how, factor);
}

template <class Backend>
Matrix ComplexKernels<Backend>::from_real_blocks(Backend backend, const Matrix& a) {
  return a.precision() == Precision::float32 ? mapping::from_real_blocks<float>(backend, a)
                                             : mapping::from_real_blocks<double>(backend, a);
}

}  // namespace amorpha::sparse
