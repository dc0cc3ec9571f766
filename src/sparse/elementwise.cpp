#include <amorpha/sparse/algebra.hpp>

#include "core/cpu_backend.hpp"
#include "sparse/elementwise_impl.hpp"

namespace amorpha::sparse {

extern template struct ElementwiseKernels<Cuda>;

namespace {

Matrix combine(const Executor& exec, const Matrix& a, const Matrix& b, Combination how,
               std::string_view operation) {
  check_device(exec, a, operation);
  check_device(exec, b, operation);
  require(a.shape() == b.shape(), operation, ": the shapes ", shape_text(a.shape()), " and ",
          shape_text(b.shape()), " differ");
  if (a.is_complex() != b.is_complex()) {
    return a.is_complex() ? combine(exec, a, with_complex(exec, b), how, operation)
                          : combine(exec, with_complex(exec, a), b, how, operation);
  }
  if (a.is_complex() && how == Combination::product) how = Combination::complex_product;
  const auto run = [&](const Matrix& left, const Matrix& right) {
    return dispatch(exec, [&]<class Backend>(Backend backend) {
      return ElementwiseKernels<Backend>::combine(backend, left, right, how);
    });
  };
  return paired_if(a.is_complex(), in_common_form(exec, a, b, a.block() == b.block(), run));
}

Matrix scale_to(const Executor& exec, const Matrix& a, double factor, Precision precision) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return ElementwiseKernels<Backend>::scale(backend, a, factor, precision);
  });
}

}  // namespace

Matrix add(const Executor& exec, const Matrix& a, const Matrix& b) {
  return combine(exec, a, b, Combination::sum, "add");
}

Matrix subtract(const Executor& exec, const Matrix& a, const Matrix& b) {
  return combine(exec, a, b, Combination::difference, "subtract");
}

Matrix multiply_elementwise(const Executor& exec, const Matrix& a, const Matrix& b) {
  return combine(exec, a, b, Combination::product, "multiply_elementwise");
}

Matrix scale(const Executor& exec, const Matrix& a, double factor) {
  check_device(exec, a, "scale");
  return scale_to(exec, a, factor, a.precision());
}

Matrix with_precision(const Executor& exec, const Matrix& a, Precision precision) {
  check_device(exec, a, "with_precision");
  if (precision != a.precision()) return scale_to(exec, a, 1.0, precision);
  // Multiplying by 1 would change the bits of a NaN on a GPU.
  return with_csr(a, [&]<class T, class I>(Csr<T, I>) {
    return Matrix(a.pattern(), a.block(), amorpha::to_device(exec, a.values<T>()), a.is_complex());
  });
}

}  // namespace amorpha::sparse
