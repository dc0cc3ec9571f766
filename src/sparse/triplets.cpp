#include <algorithm>
#include <amorpha/core/array.hpp>
#include <charconv>

#include "sparse/numbers.hpp"

namespace amorpha::sparse {
namespace {

std::string shape_text(const AnyView& array) {
  std::string text;
  for (const Index extent : array.shape) text += concat(text.empty() ? "" : ", ", extent);
  return "(" + text + ")";
}

/// The fields of an array that holds them along `axis`.
Triplets fields_along(AnyView array, std::size_t axis) {
  const Index stride = array.empty() ? 0 : array.strides[axis];
  array.shape.erase(array.shape.begin() + static_cast<Index>(axis));
  array.strides.erase(array.strides.begin() + static_cast<Index>(axis));
  Triplets fields{array, array, array};
  fields.columns.data = static_cast<const char*>(array.data) + stride;
  fields.values.data = static_cast<const char*>(array.data) + 2 * stride;
  return fields;
}

Triplets split_flat(AnyView array, std::size_t axis, FlatOrder order) {
  const Index count = array.shape[axis] / 3;
  const Index stride = array.strides[axis];
  require(array.shape[axis] % 3 == 0, "from_triplets: a flat array needs three numbers for each ",
          "triplet, but its shape is ", shape_text(array));
  array.shape = {3, count};
  array.strides = order == FlatOrder::planar ? std::vector{count * stride, stride}
                                             : std::vector{stride, 3 * stride};
  return fields_along(array, 0);
}

}  // namespace

Index AnyView::size() const {
  require(shape.size() == strides.size(), "AnyView: there are ", shape.size(), " extents, but ",
          strides.size(), " strides");
  Index count = 1;
  for (const Index extent : shape) {
    require(extent >= 0 && !__builtin_mul_overflow(count, extent, &count),
            "AnyView: an extent is negative, or the size does not fit in 63 bits");
  }
  return count;
}

Triplets split_triplets(const AnyView& array, const TripletLayout& layout) {
  static_cast<void>(array.size());
  const auto rank = static_cast<int>(array.shape.size());
  if (const std::optional<int> named = layout.field_axis) {
    require(*named >= -rank && *named < rank, "from_triplets: field_axis is ", *named,
            ", but the shape is ", shape_text(array));
    const auto axis = static_cast<std::size_t>(*named < 0 ? *named + rank : *named);
    require(array.shape[axis] == 3, "from_triplets: field_axis ", *named,
            " must have length 3, but the shape is ", shape_text(array));
    return fields_along(array, axis);
  }
  const auto first_where = [&](auto holds) {
    return static_cast<std::size_t>(std::ranges::find_if(array.shape, holds) - array.shape.begin());
  };
  if (std::ranges::count(array.shape, 1) == rank - 1) {
    return split_flat(array, first_where([](Index extent) { return extent != 1; }), layout.flat);
  }
  const auto candidates = std::ranges::count(array.shape, 3);
  require(candidates > 0, "from_triplets: an axis of length 3 must hold row, column and value, ",
          "but the shape is ", shape_text(array));
  require(candidates == 1, "from_triplets: the shape ", shape_text(array), " has ", candidates,
          " axes of length 3; say with field_axis which one holds row, column and value");
  return fields_along(array, first_where([](Index extent) { return extent == 3; }));
}

AnyView parts_of(AnyView array) {
  if (!array.is_complex()) return array;
  const bool is_single = array.type == NumberType::complex64;
  array.type = is_single ? NumberType::float32 : NumberType::float64;
  array.shape.push_back(2);
  array.strides.push_back(is_single ? 4 : 8);
  return array;
}

AnyView one_part_of(const AnyView& array, int part) {
  AnyView parts = parts_of(array);
  if (!array.empty())
    parts.data = static_cast<const char*>(parts.data) + part * parts.strides.back();
  parts.shape.back() = 1;
  return parts;
}

Numbers::Numbers(const Executor& exec, const AnyView& view, std::string_view name, bool is_mask)
    : data_(static_cast<const char*>(view.data)), type_(view.type), size_(view.size()) {
  if (size_ == 0) return;
  require((type_ == NumberType::boolean) == is_mask && !view.is_complex(), name, " must be ",
          is_mask ? "booleans" : "real numbers");
  require(view.device == exec.device(), name, " are on ", view.device.name(),
          ", but the executor runs on ", exec.device().name());
  auto address_bits = reinterpret_cast<std::uintptr_t>(data_);
  int axes = 0;
  for (std::size_t axis = view.shape.size(); axis-- > 0;) {
    if (view.shape[axis] == 1) continue;
    address_bits |= static_cast<std::uintptr_t>(view.strides[axis]);
    if (axes > 0 && view.strides[axis] == extents_[axes - 1] * strides_[axes - 1]) {
      extents_[axes - 1] *= view.shape[axis];
      continue;
    }
    require(axes < max_strided_axes, name, " have more than ", max_strided_axes,
            " axes with unrelated strides; copy them first");
    extents_[axes] = view.shape[axis];
    strides_[axes++] = view.strides[axis];
  }
  last_axis_ = std::max(axes - 1, 0);
  outer_stride_ = strides_[last_axis_];
  const std::size_t bytes = is_mask ? 1 : with_type(type_, [](auto zero) { return sizeof zero; });
  require(!exec.is_cuda() || address_bits % bytes == 0, name,
          " are not aligned to their size, which a GPU needs");
}

std::string Numbers::text(const Executor& exec, Index k) const {
  return with_type(type_, [&](auto number) {
    copy_bytes(exec, address(k), exec.device(), &number, Device{}, sizeof number);
    std::array<char, 32> digits{};
    return std::string(digits.data(), std::to_chars(digits.data(), &digits.back(), number).ptr);
  });
}

}  // namespace amorpha::sparse
