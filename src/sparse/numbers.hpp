#pragma once

// An AnyView as a flat sequence that kernels can read.

#include <algorithm>
#include <amorpha/sparse/triplets.hpp>
#include <array>
#include <cstring>
#include <string_view>

#include "core/algorithms.hpp"

namespace amorpha::sparse {

/// A complex array as a real one with a last axis for the two parts; any other as it is.
[[nodiscard]] AnyView parts_of(AnyView array);

/// The real (0) or imaginary (1) parts of a complex array.
[[nodiscard]] AnyView one_part_of(const AnyView& array, int part);

/// Calls `run` with a zero of the type, which is real.
template <class Run>
constexpr auto with_type(NumberType type, const Run& run) {
  if (type == NumberType::int32) return run(std::int32_t{});
  if (type == NumberType::float64) return run(double{});
  return type == NumberType::int64 ? run(std::int64_t{}) : run(float{});
}

/// Fields of packed records may be unaligned, but only on the host.
template <class T>
AMORPHA_HD T load(const char* address) {
#ifdef __CUDA_ARCH__
  return *reinterpret_cast<const T*>(address);
#else
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
#endif
}

/// From here on a float type skips whole numbers, so an index may already have been rounded.
template <class T>
inline constexpr T first_inexact = static_cast<T>(sizeof(T) == 4 ? 0x1p24 : 0x1p53);

/// The index that a number stands for, or a negative one if it is none.
template <class T>
AMORPHA_HD Index as_index(T number) {
  if constexpr (std::is_integral_v<T>) {
    return number;
  } else {
    const auto index = static_cast<Index>(number >= 0 && number < first_inexact<T> ? number : -1);
    return static_cast<T>(index) == number ? index : -1;
  }
}

/// Numbers of a known type at one stride, as most are.
template <class T>
struct Strided {
  const char* data;
  Index stride;

  [[nodiscard]] AMORPHA_HD const char* address(Index k) const { return data + k * stride; }
  [[nodiscard]] Strided from(Index first) const { return {address(first), stride}; }
  AMORPHA_HD T operator[](Index k) const { return load<T>(address(k)); }
  /// As Numbers::value().
  template <class>
  [[nodiscard]] AMORPHA_HD T value(Index k) const {
    return (*this)[k];
  }
};

class Numbers {
 public:
  /// Checks that the executor can read the array. `name` is its name in messages. It must hold
  /// booleans if it is a mask, and real numbers otherwise.
  Numbers(const Executor& exec, const AnyView& view, std::string_view name, bool is_mask = false);

  [[nodiscard]] AMORPHA_HD Index size() const { return size_; }
  [[nodiscard]] AMORPHA_HD NumberType type() const { return type_; }

  [[nodiscard]] std::optional<Index> single_stride() const {
    return last_axis_ == 0 ? std::optional(outer_stride_) : std::nullopt;
  }

  /// One number, fetched from its device and written exactly.
  [[nodiscard]] std::string text(const Executor& exec, Index k) const;

  /// Axes are kept innermost first, and merged where one continues another.
  [[nodiscard]] AMORPHA_HD const char* address(Index k) const {
    const char* place = data_;
    for (int axis = 0; axis < last_axis_; ++axis) {
      // Division is several times quicker in 32 bits.
      const Index outer =
          size_ >> 32 == 0
              ? Index{static_cast<std::uint32_t>(k) / static_cast<std::uint32_t>(extents_[axis])}
              : k / extents_[axis];
      place += (k - outer * extents_[axis]) * strides_[axis];
      k = outer;
    }
    return place + k * outer_stride_;
  }

  template <class T>
  [[nodiscard]] AMORPHA_HD T value(Index k) const {
    const char* place = address(k);
    if (type_ == number_type<T>) return load<T>(place);
    return with_type(type_, [=](auto zero) { return static_cast<T>(load<decltype(zero)>(place)); });
  }

  [[nodiscard]] AMORPHA_HD Index index(Index k) const {
    const char* place = address(k);
    return with_type(type_, [=](auto zero) { return as_index(load<decltype(zero)>(place)); });
  }

  /// Reads element k of a mask.
  [[nodiscard]] AMORPHA_HD bool is_true(Index k) const { return *address(k) != 0; }

  /// index() of `count` numbers from `first` on, with the type decided once. For the host.
  void read_indices(Index first, Index count, Index* indices) const {
    read(first, count, indices, [](auto number) { return as_index(number); });
  }

  /// The same for value().
  template <class T>
  void read_values(Index first, Index count, T* values) const {
    read(first, count, values, [](auto number) { return static_cast<T>(number); });
  }

 private:
  template <class Result, class Convert>
  void read(Index first, Index count, Result* results, Convert convert) const {
    with_type(type_, [&](auto zero) {
      using T = decltype(zero);
      for (Index done = 0; done < count;) {
        const char* place = address(first + done);
        const Index stride = last_axis_ == 0 ? outer_stride_ : strides_[0];
        const Index left_in_line =
            last_axis_ == 0 ? size_ - first - done : extents_[0] - (first + done) % extents_[0];
        const Index length = std::min(count - done, left_in_line);
        // Short reads leave the loads of the next ones under way while the caller works.
        constexpr Index ahead = 256;
        const Index per_line = std::max<Index>(64 / std::max<Index>(std::abs(stride), 4), 1);
        for (Index k = ahead; k < std::min(ahead + length, left_in_line); k += per_line) {
          prefetch(place + k * stride);
        }
        const auto walk = [=, to = results + done](auto step) {
          for (Index k = 0; k < length; ++k) to[k] = convert(load<T>(place + k * step));
        };
        // With a constant stride, the loop is vectorised.
        stride == sizeof(T) ? walk(std::integral_constant<Index, sizeof(T)>{}) : walk(stride);
        done += length;
      }
    });
  }

  const char* data_;
  NumberType type_;
  Index size_;
  int last_axis_ = 0;
  Index outer_stride_ = 0;
  std::array<Index, max_strided_axes> extents_{};
  std::array<Index, max_strided_axes> strides_{};
};

}  // namespace amorpha::sparse
