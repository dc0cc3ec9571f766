#include <amorpha/sparse/algebra.hpp>
#include <amorpha/sparse/boundary.hpp>

#include "core/cpu_backend.hpp"
#include "sparse/boundary_impl.hpp"
#include "sparse/selection_impl.hpp"

namespace amorpha::sparse {

extern template struct BoundaryKernels<Cuda>;
extern template struct RightSideKernels<Cuda, float>;
extern template struct RightSideKernels<Cuda, double>;
extern template struct SelectionKernels<Cuda>;

namespace {

Array<Index, 1> listed_unknowns(const Executor& exec, const Matrix& a, const AnyView& unknowns,
                                std::string_view operation) {
  check_device(exec, a, operation);
  require(a.shape().rows == a.shape().columns, operation, ": the matrix is ", shape_text(a.shape()),
          ", but must be square");
  Array<Index, 1> list = dispatch(exec, [&]<class Backend>(Backend backend) {
    return SelectionKernels<Backend>::listed(backend, unknowns, a.shape().rows,
                                             concat(operation, ": the unknowns"));
  });
  constexpr Index most = std::numeric_limits<std::int32_t>::max();
  require(list.size() <= most, operation, ": there are ", list.size(),
          " unknowns to fix, but the limit is ", most);
  return list;
}

Prescribed checked_prescription(const Executor& exec, const AnyView& values, Index listed,
                                bool has_mask, Shape b) {
  const Index size = values.size();
  const bool is_by_row = has_mask && size == b.rows * b.columns;
  require(size == 1 || size == listed * b.columns || is_by_row, "fixed_right_side: ", listed,
          " unknowns", b.columns == 1 ? "" : concat(" of ", b.columns, " vectors"),
          " are fixed, but there are ", size, " values");
  const Index parts = values.is_complex() ? 2 : 1;
  return {.parts = {exec, parts_of(values), "fixed_right_side: the values"},
          .is_complex = values.is_complex(),
          .is_by_row = is_by_row,
          .step = size == 1 ? 0 : parts};
}

/// With a last axis for the one or two parts of a number.
template <class Part, class T>
View<Part, 3> by_parts(View<T, 2> view) {
  constexpr Index parts = std::is_floating_point_v<T> ? 1 : 2;
  return {reinterpret_cast<Part*>(view.data()),
          {view.extent(0), view.extent(1), parts},
          {view.strides()[0], view.strides()[1], sizeof(Part)},
          view.device()};
}

}  // namespace

Matrix fixed_matrix(const Executor& exec, const Matrix& a, const AnyView& unknowns) {
  const Array<Index, 1> list = listed_unknowns(exec, a, unknowns, "fixed_matrix");
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    using Kernels = BoundaryKernels<Backend>;
    const FixedUnknowns fixed = Kernels::find(backend, a, list);
    const std::optional<Matrix> zeros = Kernels::lacking_entries(backend, a, list);
    return zeros ? Kernels::clear(backend, add(exec, a, *zeros), fixed)
                 : Kernels::clear(backend, a, fixed);
  });
}

template <class T>
void fixed_right_side(const Executor& exec, const Matrix& a,
                      std::type_identity_t<View<const T, 2>> b, const AnyView& unknowns,
                      const AnyView& values, View<T, 2> result) {
  using Part = decltype(std::real(T{}));
  const Array<Index, 1> list = listed_unknowns(exec, a, unknowns, "fixed_right_side");
  require_on_device(exec, b, "fixed_right_side", "the right sides");
  require_on_device(exec, result, "fixed_right_side", "the results");
  require(b.extent(0) == a.shape().rows, "fixed_right_side: the matrix is ", shape_text(a.shape()),
          ", but b has ", b.extent(0), " rows");
  require(result.shape() == b.shape(), "fixed_right_side: the result must have the shape of b");
  require(!std::is_floating_point_v<T> || !(a.is_complex() || values.is_complex()),
          "fixed_right_side: the matrix or the values are complex, so b must be too");
  const Prescribed prescribed = checked_prescription(
      exec, values, list.size(), unknowns.type == NumberType::boolean, {b.extent(0), b.extent(1)});
  Array<T, 2> g(exec, b.shape());
  Array<T, 2> product(exec, b.shape());
  dispatch(exec, [&]<class Backend>(Backend backend) {
    using Kernels = RightSideKernels<Backend, Part>;
    const FixedUnknowns fixed = BoundaryKernels<Backend>::find(backend, a, list);
    Kernels::spread(backend, fixed, prescribed, by_parts<Part>(g.view()));
    multiply(exec, a, std::as_const(g).view(), product.view());
    Kernels::correct(backend, fixed, by_parts<Part>(g.view()), by_parts<Part>(product.view()),
                     by_parts<const Part>(b), by_parts<Part>(result));
  });
}

template void fixed_right_side(const Executor&, const Matrix&, View<const float, 2>, const AnyView&,
                               const AnyView&, View<float, 2>);
template void fixed_right_side(const Executor&, const Matrix&, View<const double, 2>,
                               const AnyView&, const AnyView&, View<double, 2>);
template void fixed_right_side(const Executor&, const Matrix&, View<const std::complex<float>, 2>,
                               const AnyView&, const AnyView&, View<std::complex<float>, 2>);
template void fixed_right_side(const Executor&, const Matrix&, View<const std::complex<double>, 2>,
                               const AnyView&, const AnyView&, View<std::complex<double>, 2>);

}  // namespace amorpha::sparse
