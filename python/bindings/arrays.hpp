#pragma once

// Arrays enter by DLPack or the buffer protocol, and leave as Result objects. Neither copies.

#include <nanobind/ndarray.h>

#include <amorpha/core/array.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "module.hpp"
#include "ownership.hpp"

namespace amorpha::python {

using Input = nb::ndarray<nb::ro>;

[[nodiscard]] Device device_of(const Input& array);

template <class T, int Rank>
[[nodiscard]] View<const T, Rank> view_of(const Input& array) {
  require(array.dtype() == nb::dtype<T>() && array.ndim() == Rank,
          "an array has the wrong element type, or not ", Rank, " dimensions");
  typename View<const T, Rank>::Shape shape{};
  typename View<const T, Rank>::Shape strides{};
  for (std::size_t axis = 0; axis < Rank; ++axis) {
    shape[axis] = static_cast<Index>(array.shape(axis));
    strides[axis] = array.stride(axis) * static_cast<Index>(sizeof(T));
  }
  return {static_cast<const T*>(array.data()), shape, strides, device_of(array)};
}

template <class T, int Rank>
[[nodiscard]] View<const T, Rank> view_of(const std::optional<Input>& array) {
  return array ? view_of<T, Rank>(*array) : View<const T, Rank>{};
}

/// An array of ours, of any type and rank, that Python's array libraries can adopt.
struct Result {
  std::shared_ptr<void> owner;
  void* data = nullptr;
  std::vector<std::size_t> shape;
  nb::dlpack::dtype dtype;
  Device device;
};

[[nodiscard]] Result result_of(Buffer&& buffer, std::vector<std::size_t> shape,
                               nb::dlpack::dtype dtype);

template <class T, int Rank>
[[nodiscard]] Result result_of(Array<T, Rank>&& array) {
  const auto owner = detached_for_python(std::move(array));
  return {owner,
          owner->data(),
          {owner->shape().begin(), owner->shape().end()},
          nb::dtype<T>(),
          owner->device()};
}

}  // namespace amorpha::python
