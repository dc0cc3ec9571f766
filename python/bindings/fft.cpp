// Arrays cross as plain addresses here, and results go into arrays of the caller's library. So a
// call on a GPU only queues work on the caller's stream, and a CUDA graph can capture it.

#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <amorpha/fft/hermitian.hpp>
#include <amorpha/fft/transform.hpp>

#include "arrays.hpp"

namespace amorpha::python {
namespace {

/// Address, element, shape, strides in bytes, and GPU.
using Described = std::tuple<std::uintptr_t, fft::Element, fft::Shape, fft::Shape, int>;

/// From a Described, or from a NumPy array and its element, as Python is slow to tell an address.
template <class Void>
fft::Operand<Void> operand_of(const nb::tuple& array) {
  if (array.size() != 2) {
    auto [address, element, shape, strides, gpu] = nb::cast<Described>(array);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how Python holds an address.
    return {reinterpret_cast<void*>(address), element, std::move(shape), std::move(strides),
            Device(gpu)};
  }
  const auto element = nb::cast<fft::Element>(array[1]);
  Py_buffer view;
  if (PyObject_GetBuffer(array[0].ptr(), &view, PyBUF_STRIDES) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> release(&view, PyBuffer_Release);
  return {view.buf, element, fft::Shape(view.shape, view.shape + view.ndim),
          fft::Shape(view.strides, view.strides + view.ndim)};
}

/// Calls `work(input, output)` without the interpreter lock.
template <class Work>
void with_operands(const nb::tuple& from, const nb::tuple& to, const Work& work) {
  const fft::Input input = operand_of<const void>(from);
  const fft::Output output = operand_of<void>(to);
  const Unlocked unlocked;
  work(input, output);
}

/// For a result that is computed away from the caller's device.
Result empty_result(const Executor& exec, const std::vector<std::size_t>& shape,
                    fft::Element element) {
  const std::array dtypes{nb::dtype<float>(), nb::dtype<double>(),
                          nb::dlpack::dtype{std::uint8_t(nb::dlpack::dtype_code::Complex), 64, 1},
                          nb::dlpack::dtype{std::uint8_t(nb::dlpack::dtype_code::Complex), 128, 1}};
  const nb::dlpack::dtype dtype = dtypes.at(static_cast<std::size_t>(element));
  std::size_t bytes = dtype.bits / 8;
  for (const std::size_t extent : shape) bytes *= extent;
  return result_of(Buffer(exec, bytes), shape, dtype);
}

void bind_fft_enums(nb::module_& module) {
  nb::enum_<fft::Element>(module, "Element")
      .value("float32", fft::Element::float32)
      .value("float64", fft::Element::float64)
      .value("complex64", fft::Element::complex64)
      .value("complex128", fft::Element::complex128);
  nb::enum_<fft::Kernel>(module, "Kernel")
      .value("c2c", fft::Kernel::c2c)
      .value("r2c", fft::Kernel::r2c)
      .value("r2c_full", fft::Kernel::r2c_full)
      .value("c2r", fft::Kernel::c2r);
  nb::enum_<fft::Direction>(module, "Direction")
      .value("forward", fft::Direction::forward)
      .value("inverse", fft::Direction::inverse);
  nb::enum_<fft::Norm>(module, "Norm")
      .value("backward", fft::Norm::backward)
      .value("ortho", fft::Norm::ortho)
      .value("forward", fft::Norm::forward);
}

}  // namespace

void bind_fft(nb::module_& module) {
  using fft::Axes;
  using fft::Transform;
  using Operand = const nb::tuple&;
  bind_fft_enums(module);
  nb::class_<Transform>(module, "Transform")
      .def("__init__",
           [](Transform* self, fft::Kernel kernel, fft::Direction direction,
              const fft::Shape& shape, const fft::Shape& s, const Axes& axes,
              fft::Norm norm) { new (self) Transform(kernel, direction, shape, {s, axes, norm}); })
      .def_prop_ro("output_shape", &Transform::output_shape)
      .def_prop_ro("axes", &Transform::axes)
      .def_prop_ro("scale", &Transform::scale)
      .def("apply",
           [](const Transform& self, const Executor& exec, Operand from, Operand to) {
             with_operands(from, to,
                           [&](auto& input, auto& output) { self.apply(exec, input, output); });
           })
      .def("apply_adjoint",
           [](const Transform& self, const Executor& exec, Operand from, Operand to) {
             with_operands(from, to, [&](auto& input, auto& output) {
               self.apply_adjoint(exec, input, output);
             });
           });
  module.def("empty", empty_result);
  module.def("half_shape", fft::half_shape);
  module.def("full_shape", fft::full_shape);
  module.def("hermitian_fill",
             [](const Axes& axes, const Executor& exec, Operand from, Operand to) {
               with_operands(from, to, [&](auto& input, auto& output) {
                 fft::hermitian_fill(exec, input, output, axes);
               });
             });
  module.def("hermitian_fill_in_place", [](const Axes& axes, const Executor& exec, Operand full) {
    const fft::Output output = operand_of<void>(full);
    const Unlocked unlocked;
    fft::hermitian_fill_in_place(exec, output, axes);
  });
  module.def("hermitian_fill_adjoint",
             [](const Axes& axes, const Executor& exec, Operand from, Operand to) {
               with_operands(from, to, [&](auto& input, auto& output) {
                 fft::hermitian_fill_adjoint(exec, input, output, axes);
               });
             });
  module.def("double_interior",
             [](Index n, const Axes& axes, const Executor& exec, Operand from, Operand to) {
               with_operands(from, to, [&](auto& input, auto& output) {
                 fft::double_interior(exec, input, output, n, axes);
               });
             });
}

}  // namespace amorpha::python
