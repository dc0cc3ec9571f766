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
    if (Py_IsInitialized() == 0) {  // As when the exit stops a call that has made a result.
      delete owned;
      return;
    }
    const Locked locked;  // The last owner may be on a thread that does not hold the lock.
    const Unlocked unlocked;
    delete owned;
  };
  return {new T(std::move(object)), destroy};
}

/// The same for a buffer, array or matrix that is still tied to its stream.
template <class T>
[[nodiscard]] std::shared_ptr<T> detached_for_python(T object) {
  object.detach_from_stream();
  const Device device = object.device();
  return owned_by_python(std::move(object), device);
}

}  // namespace amorpha::python
