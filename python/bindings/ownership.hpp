#pragma once

#include <memory>
#include <utility>

#include "module.hpp"

namespace amorpha::python {

/// Gives Python an object that owns detached memory on `device`. Freeing that waits for the GPU,
/// where a Python callback may be queued, so it is done without the interpreter lock.
template <class T>
[[nodiscard]] std::shared_ptr<T> owned_by_python(T object, Device device) {
  if (!device.is_cuda()) return std::make_shared<T>(std::move(object));
  const auto destroy = [](T* owned) {
    const nb::gil_scoped_acquire acquired;
    // nanobind finds objects by address, so this one is not given up until the lock is back.
    const std::unique_ptr<T> shell(owned);
    const nb::gil_scoped_release released;
    const T contents(std::move(*shell));
  };
  return {new T(std::move(object)), destroy};
}

}  // namespace amorpha::python
