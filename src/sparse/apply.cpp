#include <amorpha/sparse/algebra.hpp>

#include "core/cpu_backend.hpp"
#include "sparse/apply_impl.hpp"

namespace amorpha::sparse {

extern template struct ApplyKernels<Cuda>;

namespace {

/// The same memory as another type, from `offset` bytes on.
template <class To, class From>
View<To, 2> viewed_as(View<From, 2> view, Index offset = 0) {
  using Byte = std::conditional_t<std::is_const_v<From>, const char, char>;
  Byte* first = reinterpret_cast<Byte*>(view.data()) + (view.empty() ? 0 : offset);
  return {reinterpret_cast<To*>(first), view.shape(), view.strides(), view.device()};
}

template <class T>
void run_product(const Executor& exec, const Matrix& a, View<const T, 2> x, View<T, 2> y) {
  dispatch(exec,
           [&]<class Backend>(Backend backend) { ApplyKernels<Backend>::apply(backend, a, x, y); });
}

/// A real matrix takes the real and the imaginary parts in turn.
template <class T>
void run_product(const Executor& exec, const Matrix& a, View<const std::complex<T>, 2> x,
                 View<std::complex<T>, 2> y) {
  if (a.is_complex()) {
    run_product(exec, a, viewed_as<const Complex<T>>(x), viewed_as<Complex<T>>(y));
    return;
  }
  for (const Index offset : {Index{0}, Index{sizeof(T)}}) {
    run_product(exec, a, viewed_as<const T>(x, offset), viewed_as<T>(y, offset));
  }
}

template <class T>
void apply(const Executor& exec, const Matrix& a, View<const T, 2> x, View<T, 2> y) {
  require(!a.is_complex() || !std::is_floating_point_v<T>,
          "multiply: the matrix is complex, so the vectors must be too");
  check_device(exec, a, "multiply");
  require_on_device(exec, x, "multiply", "the vectors");
  require_on_device(exec, y, "multiply", "the results");
  require(x.extent(0) == a.shape().columns, "multiply: the matrix is ", shape_text(a.shape()),
          ", but the vector has ", x.extent(0), " rows");
  const Shape needed{a.shape().rows, x.extent(1)};
  require(needed == Shape{y.extent(0), y.extent(1)}, "multiply: the result must be ",
          shape_text(needed), ", but is ", shape_text({y.extent(0), y.extent(1)}));
  if (y.empty()) return;
  require(x.empty() || x.data() != y.data(), "multiply: the result must not overlap the vector");
  constexpr Precision precision =
      sizeof(std::real(T{})) == 4 ? Precision::float32 : Precision::float64;
  std::optional<Matrix> copy;
  if (a.precision() != precision) copy = with_precision(exec, a, precision);
  run_product(exec, copy ? *copy : a, x, y);
}

template <class T>
View<T, 2> as_column(View<T, 1> vector) {
  return {vector.data(), {vector.size(), 1}, {vector.strides()[0], 0}, vector.device()};
}

}  // namespace

void multiply(const Executor& exec, const Matrix& a, View<const float, 2> x, View<float, 2> y) {
  apply(exec, a, x, y);
}

void multiply(const Executor& exec, const Matrix& a, View<const double, 2> x, View<double, 2> y) {
  apply(exec, a, x, y);
}

void multiply(const Executor& exec, const Matrix& a, View<const float, 1> x, View<float, 1> y) {
  apply(exec, a, as_column(x), as_column(y));
}

void multiply(const Executor& exec, const Matrix& a, View<const double, 1> x, View<double, 1> y) {
  apply(exec, a, as_column(x), as_column(y));
}

void multiply(const Executor& exec, const Matrix& a, View<const std::complex<float>, 2> x,
              View<std::complex<float>, 2> y) {
  apply(exec, a, x, y);
}

void multiply(const Executor& exec, const Matrix& a, View<const std::complex<double>, 2> x,
              View<std::complex<double>, 2> y) {
  apply(exec, a, x, y);
}

void multiply(const Executor& exec, const Matrix& a, View<const std::complex<float>, 1> x,
              View<std::complex<float>, 1> y) {
  apply(exec, a, as_column(x), as_column(y));
}

void multiply(const Executor& exec, const Matrix& a, View<const std::complex<double>, 1> x,
              View<std::complex<double>, 1> y) {
  apply(exec, a, as_column(x), as_column(y));
}

}  // namespace amorpha::sparse
