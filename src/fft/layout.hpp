#pragma once

// Shapes, strides and axes: arithmetic on them, and the checks of the public entry points.

#include <amorpha/core/array.hpp>
#include <amorpha/fft/operand.hpp>
#include <string>
#include <string_view>

namespace amorpha::fft {

constexpr bool is_complex(Element element) { return element >= Element::complex64; }
constexpr bool is_single(Element element) {
  return element == Element::float32 || element == Element::complex64;
}
constexpr Element real_of(Element element) {
  return is_single(element) ? Element::float32 : Element::float64;
}
constexpr Element complex_of(Element element) {
  return is_single(element) ? Element::complex64 : Element::complex128;
}
constexpr Index size_of(Element element) {
  return Index{is_single(element) ? 4 : 8} * (is_complex(element) ? 2 : 1);
}

constexpr Index half_length(Index n) { return n / 2 + 1; }

[[nodiscard]] Index count_of(const Shape& shape);
[[nodiscard]] Shape with_extent(Shape shape, int axis, Index extent);
/// Such as "(3, 4)".
[[nodiscard]] std::string describe(const Shape& shape);

/// 0, 1, …, rank − 1.
[[nodiscard]] Axes all_axes(std::size_t rank);
/// The axes that are longer than 1, from the largest step in memory to the smallest.
[[nodiscard]] Axes memory_order(const Input& array);

/// An array without gaps at `data`. `order` lists axes from the outermost, and may leave out
/// those of length 1.
[[nodiscard]] Output packed(void* data, Element element, const Shape& shape, const Axes& order,
                            Device device);

/// A packed array that is owned.
struct Scratch {
  Scratch(const Executor& exec, Element element, const Shape& shape, const Axes& order);

  Buffer buffer;
  Output array;
};

/// The part of an array that lies within `shape`.
template <class Void>
[[nodiscard]] Operand<Void> cropped(Operand<Void> array, const Shape& shape) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    array.shape[axis] = std::min(array.shape[axis], shape[axis]);
  }
  return array;
}

template <class Void>
[[nodiscard]] Void* offset_by(Void* data, Index bytes) {
  return static_cast<std::conditional_t<std::is_const_v<Void>, const char, char>*>(data) + bytes;
}

/// Up to `count` indices from `begin` on one axis.
template <class Void>
[[nodiscard]] Operand<Void> sliced(Operand<Void> array, int axis, Index begin, Index count) {
  array.shape[axis] = std::max<Index>(0, std::min(count, array.shape[axis] - begin));
  if (count_of(array.shape) > 0) array.data = offset_by(array.data, begin * array.strides[axis]);
  return array;
}

/// Whether the address of every element is a multiple of `bytes`, leaving out steps along
/// `skipped`.
[[nodiscard]] bool is_aligned(const Input& array, Index bytes, int skipped = -1);

/// Whether both name the same elements in the same order.
[[nodiscard]] bool is_same_array(const Input& a, const Input& b);

/// Counts the axes from 0; none stand for all. Refuses one that is out of range or repeated.
[[nodiscard]] Axes checked_axes(std::string_view operation, const Axes& axes, const Shape& shape);

/// Refuses negative extents, and sizes that cannot be counted.
void check_shape(std::string_view operation, const Shape& shape);

/// What an operation asks of one of its arrays.
struct Expected {
  std::string_view name;
  const Shape& shape;
  bool is_complex;
};

/// Refuses a wrong shape, type, precision, device or address, an output whose elements share
/// memory, and arrays that overlap, unless they are the same and `may_be_same`.
void check_operands(const Executor& exec, std::string_view operation, const Input& input,
                    const Expected& as_input, const Output& output, const Expected& as_output,
                    bool may_be_same);

}  // namespace amorpha::fft
