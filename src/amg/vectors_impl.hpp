#pragma once

// The set-up's passes over packed vectors of n numbers.

#include "amg/survey_impl.hpp"

namespace amorpha::amg {

template <class Backend>
struct VectorKernels {
  /// Copies a vector to a column.
  static void scatter(Backend backend, const double* from, View<double, 2> to, Index column);
  static void check(Backend backend, View<const double, 2> numbers, std::string_view operation,
                    std::string_view name);
  /// Fixed noise over the scales, and zero where they are.
  static void write_noise(Backend backend, Index n, const double* scales, double* x);
  static Index count_positive(Backend backend, Index n, const double* x);

  static double largest(Backend backend, Index n, const double* x);
  static double dot(Backend backend, Index n, const double* x, const double* y);
  /// |x| for an x of about the size `unit`, whose squares might not fit.
  static double norm(Backend backend, Index n, const double* x, double unit);
  /// The norm of x times the scales.
  static double scaled_norm(Backend backend, Index n, const double* x, const double* scales);
  /// out = a x + b y, where `out` may be either.
  static void add(Backend backend, Index n, double a, const double* x, double b, const double* y,
                  double* out);
};

template <class Backend>
void VectorKernels<Backend>::scatter(Backend backend, const double* from, View<double, 2> to,
                                     Index column) {
  for_each(backend, to.extent(0), [=] AMORPHA_HD(Index i) { to(i, column) = from[i]; });
}

template <class Backend>
void VectorKernels<Backend>::check(Backend backend, View<const double, 2> numbers,
                                   std::string_view operation, std::string_view name) {
  require_finite(backend, numbers, operation, name);
}

template <class Backend>
void VectorKernels<Backend>::write_noise(Backend backend, Index n, const double* scales,
                                         double* x) {
  for_each(backend, n, [=] AMORPHA_HD(Index i) {
    x[i] = scales[i] == 0.0 ? 0.0 : (scrambled(i + 1) * 0x1p-30 - 1.0) / scales[i];
  });
}

template <class Backend>
Index VectorKernels<Backend>::count_positive(Backend backend, Index n, const double* x) {
  return reduce(
      backend, n, Index{0}, [=] AMORPHA_HD(Index i) -> Index { return x[i] > 0.0 ? 1 : 0; }, Sum{});
}

template <class Backend>
double VectorKernels<Backend>::largest(Backend backend, Index n, const double* x) {
  return reduce(backend, n, 0.0, [=] AMORPHA_HD(Index i) { return std::abs(x[i]); }, Greatest{});
}

template <class Backend>
double VectorKernels<Backend>::dot(Backend backend, Index n, const double* x, const double* y) {
  return reduce(backend, n, 0.0, [=] AMORPHA_HD(Index i) { return x[i] * y[i]; }, Sum{});
}

template <class Backend>
double VectorKernels<Backend>::norm(Backend backend, Index n, const double* x, double unit) {
  const double shrink = 1.0 / unit;
  const auto square = [=] AMORPHA_HD(Index i) { return (x[i] * shrink) * (x[i] * shrink); };
  return unit * std::sqrt(reduce(backend, n, 0.0, square, Sum{}));
}

template <class Backend>
double VectorKernels<Backend>::scaled_norm(Backend backend, Index n, const double* x,
                                           const double* scales) {
  const auto square = [=] AMORPHA_HD(Index i) { return (x[i] * scales[i]) * (x[i] * scales[i]); };
  return std::sqrt(reduce(backend, n, 0.0, square, Sum{}));
}

template <class Backend>
void VectorKernels<Backend>::add(Backend backend, Index n, double a, const double* x, double b,
                                 const double* y, double* out) {
  for_each(backend, n, [=] AMORPHA_HD(Index i) { out[i] = a * x[i] + b * y[i]; });
}

}  // namespace amorpha::amg
