#include "arrays.hpp"

#include <nanobind/stl/pair.h>

namespace amorpha::python {
namespace {

std::pair<int, int> dlpack_device(const Result& result) {
  if (!result.device.is_cuda()) return {nb::device::cpu::value, 0};
  return {nb::device::cuda::value, result.device.gpu};
}

template <class... Framework>
nb::ndarray<Framework...> exported(const Result& result) {
  using Owner = std::shared_ptr<void>;
  const nb::capsule owner(new Owner(result.owner),
                          [](void* held) noexcept { delete static_cast<Owner*>(held); });
  const auto [type, id] = dlpack_device(result);
  return nb::ndarray<Framework...>(result.data, result.shape.size(), result.shape.data(), owner,
                                   nullptr, result.dtype, type, id);
}

/// Copies a packed array between the host and the executor's GPU.
Result moved(const Executor& exec, const Input& array) {
  const Device from = device_of(array);
  std::vector<std::size_t> shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  Index stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0 && array.size() > 0;) {
    require(shape[axis] == 1 || array.stride(axis) == stride, "only a packed array can be moved");
    stride *= static_cast<Index>(shape[axis]);
  }
  Buffer copy = run_released(exec, [&] {
    Buffer buffer(from.is_cuda() ? exec.host() : exec, array.nbytes());
    copy_bytes(exec, array.data(), from, buffer.data(), buffer.device(), array.nbytes());
    return buffer;
  });
  return result_of(std::move(copy), std::move(shape), array.dtype());
}

}  // namespace

Device device_of(const Input& array) {
  const int type = array.device_type();
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return {};
  require(type == nb::device::cuda::value || type == nb::device::cuda_managed::value,
          "an array is on a device that is neither the host nor a CUDA GPU");
  return Device(array.device_id());
}

Result result_of(Buffer&& buffer, std::vector<std::size_t> shape, nb::dlpack::dtype dtype) {
  const auto owner = detached_for_python(std::move(buffer));
  return {owner, owner->data(), std::move(shape), dtype, owner->device()};
}

void bind_arrays(nb::module_& module) {
  // The work that filled a Result has finished, so the consumer's stream need not wait.
  nb::class_<Result>(module, "Result")
      .def_prop_ro("address",
                   [](const Result& self) { return reinterpret_cast<std::uintptr_t>(self.data); })
      .def("numpy", exported<nb::numpy>)
      .def("__dlpack__", [](const Result& self,
                            const nb::kwargs& /*options*/) { return nb::cast(exported<>(self)); })
      .def("__dlpack_device__", dlpack_device);
  module.def("moved", moved, nb::arg(), nb::arg().noconvert());
}

}  // namespace amorpha::python
