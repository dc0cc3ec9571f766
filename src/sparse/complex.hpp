#pragma once

// A complex number for kernels. Unlike std::complex it runs on a GPU, with the same bits.

#include <amorpha/core/config.hpp>
#include <cmath>

namespace amorpha::sparse {

template <class T>
struct Complex {
  T re;
  T im;

  AMORPHA_HD Complex operator*(Complex z) const {
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
  AMORPHA_HD Complex& operator+=(Complex z) {
    re += z.re;
    im += z.im;
    return *this;
  }
};

/// |x + iy| without overflow, and NaN if a part is. The devices' own hypot differ in the last bit.
AMORPHA_HD inline double magnitude(double x, double y) {
  const double a = std::abs(x);
  const double b = std::abs(y);
  const double larger = a > b ? a : b;
  const double ratio = a == b ? 1.0 : (a > b ? b : a) / larger;
  return larger * std::sqrt(1.0 + ratio * ratio);
}

}  // namespace amorpha::sparse
