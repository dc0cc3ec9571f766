#pragma once

#include <amorpha/core/error.hpp>
#include <amorpha/core/executor.hpp>
#include <amorpha/core/view.hpp>
#include <cstddef>
#include <limits>
#include <type_traits>
#include <utility>

namespace amorpha {

/// Owns uninitialised bytes on one device. GPU memory comes from a stream-ordered pool and goes
/// back to it in the order of the stream it was taken on.
class Buffer {
 public:
  Buffer() = default;
  /// Takes so many bytes on the executor's device.
  /// @throws OutOfMemory
  Buffer(const Executor& exec, std::size_t bytes);
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  [[nodiscard]] void* data() const noexcept { return data_; }
  [[nodiscard]] Device device() const noexcept { return device_; }

  /// Lets the memory be used on any stream and outlive its own: freeing it will then wait for
  /// the whole GPU. Synchronize the executor first.
  void detach_from_stream() noexcept { detached_ = true; }

 private:
  void swap(Buffer& other) noexcept;

  void* data_ = nullptr;
  std::size_t bytes_ = 0;
  Device device_;
  void* stream_ = nullptr;
  bool detached_ = false;
};

/// Copies between any two of the host and the executor's device. Host memory may be used again
/// as soon as the call returns.
/// @throws InvalidArgument if either end is on a GPU other than the executor's.
void copy_bytes(const Executor& exec, const void* from, Device from_device, void* to,
                Device to_device, std::size_t bytes);

/// What the library's buffers hold.
struct MemoryUse {
  std::size_t current = 0;  ///< Bytes held by live buffers.
  std::size_t peak = 0;     ///< The most since the previous call.
};

/// Reports the library's buffers, on all devices together, and restarts the peak.
MemoryUse take_memory_use() noexcept;

/// Owns a packed row-major array on one device. Elements start uninitialised.
template <class T, int Rank>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using Shape = typename View<T, Rank>::Shape;

  Array() = default;
  /// Takes memory on the executor's device.
  /// @throws InvalidArgument for a negative extent; OutOfMemory.
  Array(const Executor& exec, const Shape& shape)
      : buffer_(exec, bytes_for(shape)),
        view_(static_cast<T*>(buffer_.data()), shape, View<T, Rank>::packed_strides(shape),
              exec.device()) {}
  Array(Array&& other) noexcept
      : buffer_(std::move(other.buffer_)), view_(std::exchange(other.view_, {})) {}
  Array& operator=(Array&& other) noexcept {
    buffer_ = std::move(other.buffer_);
    view_ = std::exchange(other.view_, {});
    return *this;
  }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() = default;

  [[nodiscard]] View<T, Rank> view() { return view_; }
  [[nodiscard]] View<const T, Rank> view() const { return view_; }
  [[nodiscard]] T* data() { return view_.data(); }
  [[nodiscard]] const T* data() const { return view_.data(); }
  [[nodiscard]] const Shape& shape() const { return view_.shape(); }
  [[nodiscard]] Index extent(int axis) const { return view_.extent(axis); }
  [[nodiscard]] Index size() const { return view_.size(); }
  [[nodiscard]] bool empty() const { return view_.empty(); }
  [[nodiscard]] Device device() const { return view_.device(); }

  /// Element access, for arrays on the host.
  template <class... Indices>
  T& operator()(Indices... indices) {
    return view_(indices...);
  }
  template <class... Indices>
  const T& operator()(Indices... indices) const {
    return view_(indices...);
  }

  /// See Buffer::detach_from_stream.
  void detach_from_stream() noexcept { buffer_.detach_from_stream(); }

 private:
  static std::size_t bytes_for(const Shape& shape) {
    Index bytes = sizeof(T);
    for (const Index extent : shape) {
      require(extent >= 0, "Array: an extent is ", extent, ", but must not be negative");
      if (extent > 0 && bytes > std::numeric_limits<Index>::max() / extent) {
        throw OutOfMemory("Array: the size does not fit in 63 bits");
      }
      bytes *= extent;
    }
    return static_cast<std::size_t>(bytes);
  }

  Buffer buffer_;
  View<T, Rank> view_;
};

namespace detail {

template <class T, int Rank>
Array<std::remove_const_t<T>, Rank> copy_packed(const Executor& exec, const Executor& owner,
                                                View<T, Rank> from) {
  require(from.is_packed(), "copy: the view has gaps or is not row-major; pack it first");
  Array<std::remove_const_t<T>, Rank> to(owner, from.shape());
  copy_bytes(exec, from.data(), from.device(), to.data(), to.device(),
             static_cast<std::size_t>(from.size()) * sizeof(T));
  return to;
}

}  // namespace detail

/// Copies a packed view to the executor's device.
/// @throws InvalidArgument if the view is not packed; OutOfMemory.
template <class T, int Rank>
[[nodiscard]] Array<std::remove_const_t<T>, Rank> to_device(const Executor& exec,
                                                            View<T, Rank> from) {
  return detail::copy_packed(exec, exec, from);
}

/// Copies a packed view to the host, after the work already queued on the executor.
/// @throws InvalidArgument if the view is not packed; OutOfMemory.
template <class T, int Rank>
[[nodiscard]] Array<std::remove_const_t<T>, Rank> to_host(const Executor& exec,
                                                          View<T, Rank> from) {
  return detail::copy_packed(exec, exec.host(), from);
}

/// Brings an array to the host; one that is there already is passed through.
template <class T, int Rank>
[[nodiscard]] Array<T, Rank> to_host(const Executor& exec, Array<T, Rank>&& from) {
  return from.device().is_cuda() ? to_host(exec, from.view()) : std::move(from);
}

}  // namespace amorpha
