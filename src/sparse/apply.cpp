#include <amorpha/sparse/algebra.hpp>

#include "core/cpu_backend.hpp"
#include "sparse/apply_impl.hpp"

namespace amorpha::sparse {

extern template struct ApplyKernels<Cuda>;

namespace {

template <class T>
void apply(const Executor& exec, const Matrix& a, View<const T, 2> x, View<T, 2> y) {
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
  constexpr Precision precision = sizeof(T) == 4 ? Precision::float32 : Precision::float64;
  std::optional<Matrix> copy;
  if (a.precision() != precision) copy = with_precision(exec, a, precision);
  dispatch(exec, [&]<class Backend>(Backend backend) {
    ApplyKernels<Backend>::apply(backend, copy ? *copy : a, x, y);
  });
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

}  // namespace amorpha::sparse
