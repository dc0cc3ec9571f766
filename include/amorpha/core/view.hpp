#pragma once

#include <amorpha/core/config.hpp>
#include <amorpha/core/executor.hpp>
#include <array>
#include <type_traits>

namespace amorpha {

/// Borrows a `Rank`-dimensional array on some device. Strides are in bytes, so a view can walk
/// a slice, a reversed or repeated axis, or one field of an array of records.
template <class T, int Rank>
class View {
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;

 public:
  using Shape = std::array<Index, Rank>;

  View() = default;

  /// Borrows elements that lie `byte_strides` apart along each axis.
  View(T* data, const Shape& shape, const Shape& byte_strides, Device device = {})
      : data_(data), shape_(shape), strides_(byte_strides), device_(device) {}

  /// Borrows a row-major array without gaps, on the host.
  View(T* data, const Shape& shape) : View(data, shape, packed_strides(shape)) {}

  template <class U>
    requires std::is_same_v<const U, T>
  View(const View<U, Rank>& other)  // NOLINT(google-explicit-constructor): adds const
      : View(other.data(), other.shape(), other.strides(), other.device()) {}

  /// The element with these indices, which are not checked. Use it on the view's own device.
  template <class... Indices>
    requires(sizeof...(Indices) == Rank)
  AMORPHA_HD T& operator()(Indices... indices) const {
    Index offset = 0;
    int axis = 0;
    ((offset += static_cast<Index>(indices) * strides_[axis++]), ...);
    return *reinterpret_cast<T*>(reinterpret_cast<Byte*>(data_) + offset);
  }

  [[nodiscard]] AMORPHA_HD T* data() const { return data_; }
  [[nodiscard]] AMORPHA_HD Index extent(int axis) const { return shape_[axis]; }
  [[nodiscard]] AMORPHA_HD bool empty() const { return size() == 0; }
  [[nodiscard]] AMORPHA_HD Index size() const {
    Index count = 1;
    for (int axis = 0; axis < Rank; ++axis) count *= shape_[axis];
    return count;
  }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const Shape& strides() const { return strides_; }
  [[nodiscard]] Device device() const { return device_; }

  /// True if the elements lie row-major and without gaps.
  [[nodiscard]] bool is_packed() const {
    const Shape packed = packed_strides(shape_);
    for (int axis = 0; axis < Rank; ++axis) {
      if (shape_[axis] > 1 && strides_[axis] != packed[axis]) return empty();
    }
    return true;
  }

  /// The strides of a row-major array without gaps.
  [[nodiscard]] static Shape packed_strides(const Shape& shape) {
    Shape strides{};
    Index step = sizeof(T);
    for (int axis = Rank - 1; axis >= 0; --axis) {
      strides[axis] = step;
      step *= shape[axis];
    }
    return strides;
  }

 private:
  T* data_ = nullptr;
  Shape shape_{};
  Shape strides_{};
  Device device_;
};

}  // namespace amorpha
