#pragma once

// The arrays that the transforms read and write. Their rank and type are chosen at run time.

#include <amorpha/core/view.hpp>
#include <complex>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

namespace amorpha::fft {

using Shape = std::vector<Index>;

/// Distinct axes, in order. Negative ones count from the end.
using Axes = std::vector<int>;

/// An array may have this many axes that are longer than 1, and any number of others.
inline constexpr int max_long_axes = 32;

enum class Element : std::uint8_t { float32, float64, complex64, complex128 };

template <class T>
[[nodiscard]] consteval Element element_of() {
  if constexpr (std::is_same_v<const T, const float>) {
    return Element::float32;
  } else if constexpr (std::is_same_v<const T, const double>) {
    return Element::float64;
  } else if constexpr (std::is_same_v<const T, const std::complex<float>>) {
    return Element::complex64;
  } else {
    static_assert(std::is_same_v<const T, const std::complex<double>>,
                  "a transform takes float, double, or std::complex of either");
    return Element::complex128;
  }
}

/// Borrows an array, as a View does. Any View of the four element types converts to it.
template <class Void>
struct Operand {
  Void* data = nullptr;
  Element element = Element::float64;
  Shape shape;
  Shape strides;  ///< In bytes. They may be negative, and an input's may be zero.
  Device device;

  Operand(Void* first, Element type, Shape extents, Shape byte_strides, Device place = {})
      : data(first),
        element(type),
        shape(std::move(extents)),
        strides(std::move(byte_strides)),
        device(place) {}

  template <class T, int Rank>
    requires std::is_convertible_v<T*, Void*>
  Operand(const View<T, Rank>& view)  // NOLINT(google-explicit-constructor)
      : Operand(view.data(), element_of<T>(), {view.shape().begin(), view.shape().end()},
                {view.strides().begin(), view.strides().end()}, view.device()) {}

  template <class Other>
    requires(std::is_const_v<Void> && !std::is_const_v<Other>)
  Operand(const Operand<Other>& other)  // NOLINT(google-explicit-constructor): adds const
      : Operand(other.data, other.element, other.shape, other.strides, other.device) {}
};

using Input = Operand<const void>;
using Output = Operand<void>;

}  // namespace amorpha::fft
