#include <amorpha/sparse/algebra.hpp>
#include <amorpha/sparse/selection.hpp>

#include "core/cpu_backend.hpp"
#include "sparse/selection_impl.hpp"

namespace amorpha::sparse {

extern template struct SelectionKernels<Cuda>;

namespace {

template <class Backend>
Matrix take_rising(Backend backend, const Matrix& a, const IndexList& rows,
                   const IndexList& columns) {
  using Kernels = SelectionKernels<Backend>;
  std::optional<Matrix> parts = Kernels::take(backend, a, rows, columns);
  if (!parts) parts = Kernels::take(backend, with_other_indices(backend.exec, a), rows, columns);
  return paired_if(a.is_complex(), std::move(parts).value());
}

}  // namespace

Matrix submatrix(const Executor& exec, const Matrix& a, const Selection& rows,
                 const Selection& columns) {
  check_device(exec, a, "submatrix");
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    using Kernels = SelectionKernels<Backend>;
    IndexList row_list;
    IndexList column_list;
    if (rows) row_list = Kernels::listed(backend, *rows, a.shape().rows, "submatrix: the rows");
    if (columns) {
      column_list = Kernels::listed(backend, *columns, a.shape().columns, "submatrix: the columns");
    }
    if (!column_list || Kernels::rises(backend, *column_list)) {
      return take_rising(backend, a, row_list, column_list);
    }
    // Columns in any other order are rows of the transpose, and transposing back sorts them.
    const Matrix turned = transpose(exec, take_rising(backend, a, row_list, std::nullopt));
    return transpose(exec, take_rising(backend, turned, column_list, std::nullopt));
  });
}

Values values_at(const Executor& exec, const Matrix& a, const AnyView& rows,
                 const AnyView& columns) {
  check_device(exec, a, "values_at");
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    using Kernels = SelectionKernels<Backend>;
    const auto i = Kernels::listed(backend, rows, a.shape().rows, "values_at: the rows");
    const auto j = Kernels::listed(backend, columns, a.shape().columns, "values_at: the columns");
    require(i.size() == j.size(), "values_at: there are ", i.size(), " rows, but ", j.size(),
            " columns");
    return Kernels::values_at(backend, a, i, j);
  });
}

}  // namespace amorpha::sparse
