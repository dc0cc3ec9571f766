#include "fft/layout.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <numeric>

namespace amorpha::fft {
namespace {

std::string_view name_of(Element element) {
  constexpr std::array names{"float32", "float64", "complex64", "complex128"};
  return names.at(static_cast<std::size_t>(element));
}

/// The first address that an array touches, and the one past its last.
std::pair<std::intptr_t, std::intptr_t> address_range(const Input& array) {
  auto low = reinterpret_cast<std::intptr_t>(array.data);
  std::intptr_t high = low + size_of(array.element);
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    const Index reach = (array.shape[axis] - 1) * array.strides[axis];
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

/// True if every axis steps over all of those inside it.
bool has_distinct_elements(const Input& array) {
  const Axes order = memory_order(array);
  Index span = size_of(array.element);
  for (std::size_t k = order.size(); k-- > 0;) {
    const Index step = std::abs(array.strides[order[k]]);
    if (step < span) return false;
    span += (array.shape[order[k]] - 1) * step;
  }
  return true;
}

void check_operand(const Executor& exec, std::string_view operation, const Input& array,
                   const Expected& expected, Element precision) {
  const auto refuse = [&](const auto&... parts) {
    throw InvalidArgument(concat(operation, ": ", expected.name, parts...));
  };
  if (array.shape != expected.shape) {
    refuse(" has shape ", describe(array.shape), ", but must have ", describe(expected.shape));
  }
  if (array.strides.size() != array.shape.size()) refuse(" needs one stride for each axis");
  const Element element = expected.is_complex ? complex_of(precision) : real_of(precision);
  if (array.element != element) {
    refuse(" holds ", name_of(array.element), ", but must hold ", name_of(element));
  }
  check_shape(operation, array.shape);
  if (count_of(array.shape) == 0) return;
  if (array.data == nullptr) refuse(" has elements, but its address is null");
  if (array.device != exec.device()) {
    refuse(" is on ", array.device.name(), ", but the executor runs on ", exec.device().name());
  }
  // A GPU loads a complex number whole.
  const Index alignment = size_of(exec.is_cuda() ? element : real_of(element));
  if (!is_aligned(array, alignment)) refuse(" is not aligned to ", alignment, " bytes");
}

}  // namespace

Index count_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies{});
}

Shape with_extent(Shape shape, int axis, Index extent) {
  shape[axis] = extent;
  return shape;
}

std::string describe(const Shape& shape) {
  std::string text;
  for (const Index extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "(" + text + ")";
}

Axes all_axes(std::size_t rank) {
  Axes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Axes memory_order(const Input& array) {
  Axes order = all_axes(array.shape.size());
  std::erase_if(order, [&](int axis) { return array.shape[axis] <= 1; });
  std::ranges::sort(order, {},
                    [&](int axis) { return std::pair(-std::abs(array.strides[axis]), axis); });
  return order;
}

Output packed(void* data, Element element, const Shape& shape, const Axes& order, Device device) {
  Index step = size_of(element);
  Shape strides(shape.size(), step);
  for (std::size_t k = order.size(); k-- > 0;) {
    strides[order[k]] = step;
    step *= shape[order[k]];
  }
  return {data, element, shape, std::move(strides), device};
}

Scratch::Scratch(const Executor& exec, Element element, const Shape& shape, const Axes& order)
    : buffer(exec, static_cast<std::size_t>(count_of(shape) * size_of(element))),
      array(packed(buffer.data(), element, shape, order, exec.device())) {}

bool is_aligned(const Input& array, Index bytes, int skipped) {
  for (int axis = 0; axis < std::ssize(array.shape); ++axis) {
    if (axis != skipped && array.shape[axis] > 1 && array.strides[axis] % bytes != 0) return false;
  }
  return reinterpret_cast<std::intptr_t>(array.data) % bytes == 0;
}

bool is_same_array(const Input& a, const Input& b) {
  return a.data == b.data && a.element == b.element && a.shape == b.shape && a.strides == b.strides;
}

Axes checked_axes(std::string_view operation, const Axes& axes, const Shape& shape) {
  const int rank = static_cast<int>(shape.size());
  require(rank > 0, operation, ": the array has no axes");
  if (axes.empty()) return all_axes(shape.size());
  Axes counted;
  for (const int given : axes) {
    require(given >= -rank && given < rank, operation, ": there is no axis ", given,
            " in an array of rank ", rank);
    const int axis = given < 0 ? given + rank : given;
    if (std::ranges::count(counted, axis) > 0) {
      throw InvalidArgument(concat(operation, ": the axes ", describe({axes.begin(), axes.end()}),
                                   " name axis ", axis, " twice"));
    }
    counted.push_back(axis);
  }
  return counted;
}

void check_shape(std::string_view operation, const Shape& shape) {
  constexpr Index most_elements = Index{1} << 56;
  Index count = 1;
  int long_axes = 0;
  for (const Index extent : shape) {
    if (extent < 0 || extent > most_elements / count) {
      throw InvalidArgument(concat(operation, ": the shape ", describe(shape),
                                   extent < 0 ? " has a negative extent" : " is too large"));
    }
    count *= std::max<Index>(extent, 1);
    long_axes += extent > 1 ? 1 : 0;
  }
  require(long_axes <= max_long_axes, operation, ": ", long_axes,
          " axes are longer than 1, but the limit is ", max_long_axes);
}

void check_operands(const Executor& exec, std::string_view operation, const Input& input,
                    const Expected& as_input, const Output& output, const Expected& as_output,
                    bool may_be_same) {
  const Input written = output;
  check_operand(exec, operation, input, as_input, input.element);
  check_operand(exec, operation, written, as_output, input.element);
  if (count_of(output.shape) == 0) return;
  require(has_distinct_elements(written), operation, ": the strides of ", as_output.name,
          " make its elements share memory");
  if (count_of(input.shape) == 0 || (may_be_same && is_same_array(input, written))) return;
  const auto [read_low, read_high] = address_range(input);
  const auto [low, high] = address_range(written);
  require(high <= read_low || read_high <= low, operation, ": ", as_output.name, " overlaps ",
          as_input.name);
}

}  // namespace amorpha::fft
