#pragma once

// Borrowed (row, column, value) triplets, in whatever layout they were written.

#include <amorpha/core/view.hpp>
#include <complex>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

namespace amorpha::sparse {

/// The element types that an AnyView can have.
enum class NumberType : std::uint8_t {
  int32,
  int64,
  float32,
  float64,
  complex64,
  complex128,
  boolean,  ///< For masks.
};

template <class T>
concept Number = std::is_same_v<T, std::int32_t> || std::is_same_v<T, std::int64_t> ||
                 std::is_same_v<T, float> || std::is_same_v<T, double> ||
                 std::is_same_v<T, std::complex<float>> ||
                 std::is_same_v<T, std::complex<double>> || std::is_same_v<T, bool>;

template <Number T>
inline constexpr NumberType number_type = [] {
  if (std::is_same_v<T, bool>) return NumberType::boolean;
  if (std::is_integral_v<T>) return sizeof(T) == 4 ? NumberType::int32 : NumberType::int64;
  if (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? NumberType::float32 : NumberType::float64;
  return sizeof(T) == 8 ? NumberType::complex64 : NumberType::complex128;
}();

/// Borrows an array whose type and rank are known only at run time. Any View converts to it.
struct AnyView {
  const void* data = nullptr;
  NumberType type = NumberType::float64;
  std::vector<Index> shape = {0};
  std::vector<Index> strides = {0};  ///< In bytes; they may be zero or negative.
  Device device;

  AnyView() = default;

  template <class T, int Rank>
    requires Number<std::remove_const_t<T>>
  AnyView(const View<T, Rank>& view)  // NOLINT(google-explicit-constructor)
      : data(view.data()),
        type(number_type<std::remove_const_t<T>>),
        shape(view.shape().begin(), view.shape().end()),
        strides(view.strides().begin(), view.strides().end()),
        device(view.device()) {}

  [[nodiscard]] Index size() const;
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] bool is_complex() const {
    return type == NumberType::complex64 || type == NumberType::complex128;
  }
};

/// An array may have this many axes, not counting those that continue the next one in memory.
inline constexpr int max_strided_axes = 8;

/// Borrows the three fields of some triplets. Each array is read in row-major order of its indices,
/// whatever its order in memory; that is the input order. Indices start at 0, and may be floats or
/// complex numbers that hold whole numbers.
struct Triplets {
  AnyView rows;
  AnyView columns;
  AnyView values;  ///< One for each triplet, or one row-major block.
};

/// How a flat array holds its triplets.
enum class FlatOrder : std::uint8_t {
  interleaved,  ///< row, column, value, row, column, value, …
  planar,       ///< All rows, then all columns, then all values.
};

/// Settles what the shape of an array leaves open for split_triplets().
struct TripletLayout {
  std::optional<int> field_axis = std::nullopt;  ///< Negative counts from the end.
  FlatOrder flat = FlatOrder::interleaved;       ///< For an array with only one long axis.
};

/// Finds the three fields in one array, without a copy. The axis of length 3 holds the fields,
/// axes of length 1 are ignored, and the others count triplets.
///
/// @throws InvalidArgument if no axis can hold the fields, or several can and none is named.
[[nodiscard]] Triplets split_triplets(const AnyView& array, const TripletLayout& layout = {});

}  // namespace amorpha::sparse
