#include "sparse.hpp"

#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <amorpha/sparse/algebra.hpp>
#include <amorpha/sparse/assembly.hpp>

#include "arrays.hpp"

namespace amorpha::python {
namespace {

using namespace sparse;
using Pair = std::pair<Index, Index>;

Shape shape_of(Pair pair) { return {pair.first, pair.second}; }

/// An array of parts as one of the matrix's numbers.
Result as_numbers_of(const Matrix& a, Result parts) {
  if (!a.is_complex()) return parts;
  parts.shape[0] /= 2;
  parts.dtype = a.precision() == Precision::float32 ? nb::dtype<std::complex<float>>()
                                                    : nb::dtype<std::complex<double>>();
  return parts;
}

/// Borrows one of a matrix's arrays, and keeps the matrix alive.
template <class T>
Result borrowed(const SharedMatrix& a, View<T, 1> view) {
  using Element = std::remove_const_t<T>;
  return {a,
          const_cast<Element*>(view.data()),
          {static_cast<std::size_t>(view.size())},
          nb::dtype<Element>(),
          a->device()};
}

/// Offsets, columns and values.
std::tuple<Result, Result, Result> arrays_of(const SharedMatrix& a) {
  const auto borrow = [&](const auto& array) { return borrowed(a, array.view()); };
  return {
      std::visit(borrow, a->pattern()->offsets), std::visit(borrow, a->pattern()->columns),
      as_numbers_of(*a, a->precision() == Precision::float32 ? borrowed(a, a->values<float>())
                                                             : borrowed(a, a->values<double>()))};
}

/// Python may hold views of a matrix's arrays, so one that gains an entry is a new object.
/// nanobind takes the interpreter lock to drop `a`, so the last copy stays with the caller.
SharedMatrix with_value(const Executor& exec, const SharedMatrix& a, Index row, Index column,
                        std::complex<double> value) {
  return run_released(exec, [&] {
    SharedMatrix result = is_stored(exec, *a, row, column) && !a->is_borrowed()
                              ? a
                              : shared(with_entry(exec, *a, row, column));
    set(exec, *result, row, column, value);
    return result;
  });
}

template <class T>
Result apply(const Executor& exec, const Matrix& a, const Input& array) {
  const View<const T, 2> x = view_of<T, 2>(array);
  return result_of(run_released(exec, [&] {
    Array<T, 2> y(exec, {a.shape().rows, x.extent(1)});
    multiply(exec, a, x, y.view());
    return y;
  }));
}

/// An operation that gives a matrix, for Python.
template <class... Arguments>
auto giving_matrix(Matrix (*operation)(const Executor&, Arguments...)) {
  return [operation](const Executor& exec, Arguments... arguments) {
    return shared(run_released(exec, [&] { return operation(exec, arguments...); }));
  };
}

auto giving_values(Values (*operation)(const Executor&, const Matrix&)) {
  return [operation](const Executor& exec, const Matrix& a) {
    return numbers_result(a, run_released(exec, [&] { return operation(exec, a); }));
  };
}

void bind_triplets(nb::module_& module) {
  nb::enum_<NumberType>(module, "NumberType")
      .value("int32", NumberType::int32)
      .value("int64", NumberType::int64)
      .value("float32", NumberType::float32)
      .value("float64", NumberType::float64)
      .value("complex64", NumberType::complex64)
      .value("complex128", NumberType::complex128)
      .value("bool", NumberType::boolean);
  nb::enum_<Duplicates>(module, "Duplicates")
      .value("sum", Duplicates::sum)
      .value("last", Duplicates::last)
      .value("error", Duplicates::error);

  // By address, as DLPack cannot describe the strides of packed records.
  const auto make_view = [](AnyView* self, std::uintptr_t address, NumberType type,
                            std::vector<Index> shape, std::vector<Index> strides, int gpu,
                            nb::handle /*owner*/) {
    new (self) AnyView();
    self->data = reinterpret_cast<const void*>(address);  // NOLINT(performance-no-int-to-ptr)
    self->type = type;
    self->shape = std::move(shape);
    self->strides = std::move(strides);
    self->device = Device(gpu);
  };
  nb::class_<AnyView>(module, "AnyView")
      .def("__init__", make_view, nb::keep_alive<1, 7>())
      .def_ro("shape", &AnyView::shape);

  nb::class_<AssemblyOptions>(module, "AssemblyOptions")
      .def(
          "__init__",
          [](AssemblyOptions* self, Duplicates duplicates, Pair block, bool wide,
             std::optional<AnyView> mask) {
            new (self) AssemblyOptions{duplicates, shape_of(block), wide, std::move(mask)};
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::keep_alive<1, 5>());
}

template <class Assemble>
std::pair<SharedMatrix, Index> assembled(const Executor& exec, const Assemble& assemble) {
  Assembled result = run_released(exec, assemble);
  return {shared(std::move(result.matrix)), result.merged};
}

/// Keeps an object alive. The last owner may be on a thread that does not hold the lock.
std::shared_ptr<const void> kept_alive(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) {
            if (Py_IsInitialized() == 0) return;
            const Locked locked;
            Py_DECREF(held);
          }};
}

void bind_assembly(nb::module_& module) {
  module.def("borrow_csr", [](const Executor& exec, const AnyView& offsets, const AnyView& columns,
                              const AnyView& values, Pair shape, Pair block, nb::handle owner) {
    const BorrowOptions options{shape_of(block), kept_alive(owner)};
    return shared(run_released(exec, [&] {
      return borrow_csr(exec, offsets, columns, values, shape_of(shape), options);
    }));
  });
  module.def("with_values", giving_matrix(with_values));
  // The fields borrow from `array`, and do not keep it alive.
  module.def("split_triplets", [](const AnyView& array, std::optional<int> axis, bool is_planar) {
    const Triplets fields =
        split_triplets(array, {axis, is_planar ? FlatOrder::planar : FlatOrder::interleaved});
    return std::tuple(fields.rows, fields.columns, fields.values);
  });
  module.def("from_coo", [](const Executor& exec, const AnyView& rows, const AnyView& columns,
                            const AnyView& values, Pair shape, const AssemblyOptions& options) {
    return assembled(exec, [&] {
      return from_triplets(exec, {rows, columns, values}, shape_of(shape), options);
    });
  });
  module.def("from_csr", [](const Executor& exec, const AnyView& offsets, const AnyView& columns,
                            const AnyView& values, Pair shape, const AssemblyOptions& options) {
    return assembled(
        exec, [&] { return from_csr(exec, offsets, columns, values, shape_of(shape), options); });
  });

  nb::class_<AssemblyPlan>(module, "AssemblyPlan")
      .def(nb::new_([](const Executor& exec, const AnyView& rows, const AnyView& columns,
                       Pair shape, const AssemblyOptions& options) {
        AssemblyPlan plan = run_released(
            exec, [&] { return AssemblyPlan(exec, rows, columns, shape_of(shape), options); });
        return owned_by_python(std::move(plan), exec.device());
      }))
      .def_prop_ro("merged", &AssemblyPlan::merged)
      .def("assemble",
           [](const AssemblyPlan& self, const Executor& exec, const AnyView& values) {
             return shared(run_released(exec, [&] { return self.assemble(exec, values); }));
           })
      .def("refill",
           [](const AssemblyPlan& self, const Executor& exec, const AnyView& values, Matrix& a) {
             run_released(exec, [&] {
               self.refill(exec, values, a);
               return true;
             });
           });
}

template <class Factor>
using Scaling = Matrix (*)(const Executor&, const Matrix&, Factor);

void bind_algebra(nb::module_& module) {
  using Binary = Matrix (*)(const Executor&, const Matrix&, const Matrix&);
  using Unary = Matrix (*)(const Executor&, const Matrix&);
  module.def("multiply", giving_matrix(static_cast<Binary>(multiply)));
  module.def("add", giving_matrix(add));
  module.def("subtract", giving_matrix(subtract));
  module.def("multiply_elementwise", giving_matrix(multiply_elementwise));
  module.def("scale", giving_matrix(static_cast<Scaling<double>>(scale)));
  module.def("scale_complex", giving_matrix(static_cast<Scaling<std::complex<double>>>(scale)));
  module.def("conjugate", giving_matrix(conjugate));
  module.def("real_part", giving_matrix(real_part));
  module.def("imaginary_part", giving_matrix(imaginary_part));
  module.def("with_complex", giving_matrix(with_complex));
  module.def("transpose", giving_matrix(transpose));
  module.def("prune", giving_matrix(prune));
  module.def("with_precision", giving_matrix(with_precision));
  module.def("without_blocks", giving_matrix(without_blocks));
  module.def("with_blocks", [](const Executor& exec, const Matrix& a, Pair block) {
    return shared(run_released(exec, [&] { return with_blocks(exec, a, shape_of(block)); }));
  });
  module.def("to_device", giving_matrix(static_cast<Unary>(sparse::to_device)));
  module.def("to_host", giving_matrix(static_cast<Unary>(sparse::to_host)));
  module.def("diagonal", giving_values(diagonal));
  module.def("to_dense", giving_values(to_dense));
  module.def(
      "apply",
      [](const Executor& exec, const Matrix& a, const Input& x) {
        using Single = std::complex<float>;
        using Double = std::complex<double>;
        if (x.dtype() == nb::dtype<Single>()) return apply<Single>(exec, a, x);
        if (x.dtype() == nb::dtype<Double>()) return apply<Double>(exec, a, x);
        return x.dtype() == nb::dtype<float>() ? apply<float>(exec, a, x)
                                               : apply<double>(exec, a, x);
      },
      nb::arg(), nb::arg(), nb::arg().noconvert());
  module.def("to_string", [](const Executor& exec, const Matrix& a) {
    return run_released(exec, [&] { return to_string(exec, a); });
  });
  module.def("get", [](const Executor& exec, const Matrix& a, Index row, Index column) {
    return run_released(exec, [&] { return get_complex(exec, a, row, column); });
  });
  module.def("set", with_value);
}

}  // namespace

SharedMatrix shared(Matrix matrix) { return detached_for_python(std::move(matrix)); }

Result numbers_result(const Matrix& a, Values parts) {
  return as_numbers_of(a,
                       std::visit([](auto& array) { return result_of(std::move(array)); }, parts));
}

void bind_sparse(nb::module_& module) {
  nb::enum_<Precision>(module, "Precision")
      .value("float32", Precision::float32)
      .value("float64", Precision::float64);
  nb::class_<Matrix>(module, "Matrix")
      .def_prop_ro("shape", [](const Matrix& a) { return Pair(a.shape().rows, a.shape().columns); })
      .def_prop_ro("block", [](const Matrix& a) { return Pair(a.block().rows, a.block().columns); })
      .def_prop_ro("stored", &Matrix::stored)
      .def_prop_ro("precision", &Matrix::precision)
      .def_prop_ro("is_complex", &Matrix::is_complex)
      .def_prop_ro("is_borrowed", &Matrix::is_borrowed)
      .def_prop_ro("has_borrowed_pattern",
                   [](const Matrix& a) {
                     return std::visit([](const auto& array) { return array.is_borrowed(); },
                                       a.pattern()->columns);
                   })
      .def_prop_ro("gpu", [](const Matrix& a) { return a.device().gpu; })
      .def("describe", describe)
      .def("arrays", arrays_of);
  bind_triplets(module);
  bind_assembly(module);
  bind_algebra(module);
  bind_selection(module);
}

}  // namespace amorpha::python
