#pragma once

// Passes over packed vectors of n numbers, fused where an iteration would read one twice.

#include "amg/survey_impl.hpp"

namespace amorpha::amg {

struct DotPair {
  double first = 0.0;
  double second = 0.0;

  [[nodiscard]] AMORPHA_HD DotPair merged(const DotPair& other) const {
    return {first + other.first, second + other.second};
  }
};

/// |r|, and |r| with each row over its size.
struct Sizes {
  double plain = 0.0;
  double balanced = 0.0;
};

/// Measures Sizes, with factors that keep the squares within range.
struct Gauge {
  double shrink = 1.0;
  double balanced_shrink = 1.0;
  const double* row_sizes = nullptr;  ///< Without them, the balanced size is 0.

  [[nodiscard]] AMORPHA_HD DotPair squares(Index i, double number) const {
    const double plain = number * shrink;
    const double balanced = row_sizes == nullptr ? 0.0 : number / row_sizes[i] * balanced_shrink;
    return {plain * plain, balanced * balanced};
  }
  [[nodiscard]] Sizes roots(DotPair sums) const {
    return {std::sqrt(sums.first) / shrink, std::sqrt(sums.second) / balanced_shrink};
  }
};

template <class Backend>
struct VectorKernels {
  /// Copies a column out of a matrix, or into one.
  static void gather(Backend backend, View<const double, 2> from, Index column, double* to);
  static void scatter(Backend backend, const double* from, View<double, 2> to, Index column);
  static void check(Backend backend, View<const double, 2> numbers, std::string_view operation,
                    std::string_view name);
  static void clear(Backend backend, Index n, double* x);
  /// Fixed noise over the scales, and zero where they are.
  static void write_noise(Backend backend, Index n, const double* scales, double* x);
  static Index count_positive(Backend backend, Index n, const double* x);
  /// xᵢ = bᵢ / aᵢᵢ on the Dirichlet rows.
  static void satisfy_dirichlet(Backend backend, Index n, const double* scales,
                                const double* diagonal, const double* b, double* x);

  static double largest(Backend backend, Index n, const double* x);
  static double largest_product(Backend backend, Index n, const double* x, const double* y);
  static double largest_quotient(Backend backend, Index n, const double* x, const double* y);
  static double dot(Backend backend, Index n, const double* x, const double* y);
  /// Σ |weightᵢ| xᵢ²
  static double weighted_squares(Backend backend, Index n, const double* weights, const double* x);
  /// |x| for an x of about the size `unit`, whose squares might not fit.
  static double norm(Backend backend, Index n, const double* x, double unit);
  /// out = a x + b y, where `out` may be either.
  static void add(Backend backend, Index n, double a, const double* x, double b, const double* y,
                  double* out);
  /// y −= a x, and then y · z.
  static double subtract_and_dot(Backend backend, Index n, double a, const double* x, double* y,
                                 const double* z);
  /// x += α p and r −= α q, and then r's sizes.
  static Sizes advance(Backend backend, Index n, double alpha, const double* p, const double* q,
                       double* x, double* r, Gauge gauge);
  static Sizes sizes(Backend backend, Index n, const double* r, Gauge gauge);
  /// x times (`typical` / |D|) to half the power, which is −2 to 2, and 0 on the Dirichlet rows.
  static void weigh(Backend backend, Index n, const double* scales, int power, double typical,
                    const double* x, double* out);
};

/// Those that meet a cycle's vectors, which are of type T.
template <class Backend, class T>
struct MixedKernels {
  /// c = (outer D⁻¹) (inner r), for `size` × `size` blocks and (n, width) vectors.
  static void divide(Backend backend, Index n, const double* inverses, int size, double outer,
                     double inner, const double* r, T* c, int width = 1);
  /// z · r and z · q
  static DotPair dots(Backend backend, Index n, const T* z, const double* r, const double* q);
  /// p = a z + b p, where p is not read if b is 0.
  static void blend(Backend backend, Index n, double a, const T* z, double b, double* p);
};

template <class Backend>
void VectorKernels<Backend>::gather(Backend backend, View<const double, 2> from, Index column,
                                    double* to) {
  for_each(backend, from.extent(0), [=] AMORPHA_HD(Index i) { to[i] = from(i, column); });
}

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
void VectorKernels<Backend>::clear(Backend backend, Index n, double* x) {
  for_each(backend, n, [=] AMORPHA_HD(Index i) { x[i] = 0.0; });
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
void VectorKernels<Backend>::satisfy_dirichlet(Backend backend, Index n, const double* scales,
                                               const double* diagonal, const double* b, double* x) {
  for_each(backend, n, [=] AMORPHA_HD(Index i) {
    if (scales[i] == 0.0) x[i] = b[i] / diagonal[i];
  });
}

template <class Backend>
double VectorKernels<Backend>::largest(Backend backend, Index n, const double* x) {
  return reduce(backend, n, 0.0, [=] AMORPHA_HD(Index i) { return std::abs(x[i]); }, Greatest{});
}

template <class Backend>
double VectorKernels<Backend>::largest_product(Backend backend, Index n, const double* x,
                                               const double* y) {
  return reduce(
      backend, n, 0.0, [=] AMORPHA_HD(Index i) { return std::abs(x[i] * y[i]); }, Greatest{});
}

template <class Backend>
double VectorKernels<Backend>::dot(Backend backend, Index n, const double* x, const double* y) {
  return reduce(backend, n, 0.0, [=] AMORPHA_HD(Index i) { return x[i] * y[i]; }, Sum{});
}

template <class Backend>
double VectorKernels<Backend>::weighted_squares(Backend backend, Index n, const double* weights,
                                                const double* x) {
  return reduce(
      backend, n, 0.0, [=] AMORPHA_HD(Index i) { return std::abs(weights[i]) * x[i] * x[i]; },
      Sum{});
}

template <class Backend>
double VectorKernels<Backend>::norm(Backend backend, Index n, const double* x, double unit) {
  const double shrink = 1.0 / unit;
  const auto square = [=] AMORPHA_HD(Index i) { return (x[i] * shrink) * (x[i] * shrink); };
  return unit * std::sqrt(reduce(backend, n, 0.0, square, Sum{}));
}

template <class Backend>
void VectorKernels<Backend>::add(Backend backend, Index n, double a, const double* x, double b,
                                 const double* y, double* out) {
  for_each(backend, n, [=] AMORPHA_HD(Index i) { out[i] = a * x[i] + b * y[i]; });
}

template <class Backend>
double VectorKernels<Backend>::subtract_and_dot(Backend backend, Index n, double a, const double* x,
                                                double* y, const double* z) {
  const auto step = [=] AMORPHA_HD(Index i) {
    y[i] -= a * x[i];
    return y[i] * z[i];
  };
  return reduce(backend, n, 0.0, step, Sum{});
}

template <class Backend>
Sizes VectorKernels<Backend>::advance(Backend backend, Index n, double alpha, const double* p,
                                      const double* q, double* x, double* r, Gauge gauge) {
  const auto step = [=] AMORPHA_HD(Index i) {
    const double rest = r[i] - alpha * q[i];
    const double moved = x[i] + alpha * p[i];
    x[i] = moved;
    r[i] = rest;
    return gauge.squares(i, rest);
  };
  return gauge.roots(reduce(backend, n, DotPair{}, step, Merge{}));
}

template <class Backend>
Sizes VectorKernels<Backend>::sizes(Backend backend, Index n, const double* r, Gauge gauge) {
  const auto squares = [=] AMORPHA_HD(Index i) { return gauge.squares(i, r[i]); };
  return gauge.roots(reduce(backend, n, DotPair{}, squares, Merge{}));
}

template <class Backend>
void VectorKernels<Backend>::weigh(Backend backend, Index n, const double* scales, int power,
                                   double typical, const double* x, double* out) {
  const double root = std::sqrt(typical);
  for_each(backend, n, [=] AMORPHA_HD(Index i) {
    const double weight = raised(scales[i] * root, std::abs(power));
    out[i] = weight == 0.0 ? 0.0 : (power < 0 ? x[i] / weight : x[i] * weight);
  });
}

template <class Backend>
double VectorKernels<Backend>::largest_quotient(Backend backend, Index n, const double* x,
                                                const double* y) {
  return reduce(
      backend, n, 0.0, [=] AMORPHA_HD(Index i) { return std::abs(x[i] / y[i]); }, Greatest{});
}

template <class Backend, class T>
void MixedKernels<Backend, T>::divide(Backend backend, Index n, const double* inverses, int size,
                                      double outer, double inner, const double* r, T* c,
                                      int width) {
  if (width > 1) {
    for_each(backend, n / size, [=] AMORPHA_HD(Index node) {
      const double* from = r + node * size * width;
      for (Index line = node * size; line < (node + 1) * size; ++line) {
        for (int first = 0; first < width; first += 4) {
          std::array<double, 4> sums{};
          for (int k = 0; k < size; ++k) {
            const double factor = outer * inverses[line * size + k] * inner;
            for (int m = 0; m < 4; ++m) sums[m] += factor * from[k * width + first + m];
          }
          for (int m = 0; m < 4; ++m) c[line * width + first + m] = static_cast<T>(sums[m]);
        }
      }
    });
    return;
  }
  if (size == 1) {
    for_each(backend, n, [=] AMORPHA_HD(Index i) {
      c[i] = static_cast<T>((outer * inverses[i]) * (inner * r[i]));
    });
    return;
  }
  for_each(backend, n / size, [=] AMORPHA_HD(Index node) {
    const Index first = node * size;
    for (Index line = first; line < first + size; ++line) {
      double sum = 0.0;
      for (int k = 0; k < size; ++k) {
        sum += (outer * inverses[line * size + k]) * (inner * r[first + k]);
      }
      c[line] = static_cast<T>(sum);
    }
  });
}

template <class Backend, class T>
DotPair MixedKernels<Backend, T>::dots(Backend backend, Index n, const T* z, const double* r,
                                       const double* q) {
  return reduce(
      backend, n, DotPair{}, [=] AMORPHA_HD(Index i) { return DotPair{z[i] * r[i], z[i] * q[i]}; },
      Merge{});
}

template <class Backend, class T>
void MixedKernels<Backend, T>::blend(Backend backend, Index n, double a, const T* z, double b,
                                     double* p) {
  for_each(backend, n, [=] AMORPHA_HD(Index i) { p[i] = a * z[i] + (b == 0.0 ? 0.0 : b * p[i]); });
}

}  // namespace amorpha::amg
