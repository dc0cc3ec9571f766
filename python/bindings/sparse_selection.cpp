#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>

#include <amorpha/sparse/boundary.hpp>
#include <amorpha/sparse/selection.hpp>

#include "sparse.hpp"

namespace amorpha::python {
namespace {

using sparse::AnyView;

template <class T>
Result right_side_of(const Executor& exec, const sparse::Matrix& a, const Input& array,
                     const AnyView& unknowns, const AnyView& values) {
  const View<const T, 2> b = view_of<T, 2>(array);
  return result_of(run_released(exec, [&] {
    Array<T, 2> result(exec, b.shape());
    fixed_right_side(exec, a, b, unknowns, values, result.view());
    return result;
  }));
}

Result any_right_side(const Executor& exec, const sparse::Matrix& a, const Input& b,
                      const AnyView& unknowns, const AnyView& values) {
  auto* run = right_side_of<double>;
  if (b.dtype() == nb::dtype<float>()) run = right_side_of<float>;
  if (b.dtype() == nb::dtype<std::complex<float>>()) run = right_side_of<std::complex<float>>;
  if (b.dtype() == nb::dtype<std::complex<double>>()) run = right_side_of<std::complex<double>>;
  return run(exec, a, b, unknowns, values);
}

}  // namespace

void bind_selection(nb::module_& module) {
  using sparse::Matrix;
  using sparse::Selection;
  module.def(
      "submatrix",
      [](const Executor& exec, const Matrix& a, const Selection& rows, const Selection& columns) {
        return shared(run_released(exec, [&] { return submatrix(exec, a, rows, columns); }));
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("values_at", [](const Executor& exec, const Matrix& a, const AnyView& rows,
                             const AnyView& columns) {
    return numbers_result(a, run_released(exec, [&] { return values_at(exec, a, rows, columns); }));
  });
  module.def("fixed_matrix", [](const Executor& exec, const Matrix& a, const AnyView& unknowns) {
    return shared(run_released(exec, [&] { return fixed_matrix(exec, a, unknowns); }));
  });
  module.def("fixed_right_side", any_right_side, nb::arg(), nb::arg(), nb::arg().noconvert(),
             nb::arg(), nb::arg());
}

}  // namespace amorpha::python
