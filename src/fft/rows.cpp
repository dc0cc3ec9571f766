#include <bit>

#include "core/cpu_backend.hpp"
#include "fft/layout.hpp"
#include "fft/rows_impl.hpp"

namespace amorpha::fft {

extern template struct RowKernels<Cuda>;

namespace {

bool can_merge(const RowAxis& inner, const RowAxis& outer) {
  const auto is_plain = [](const RowAxis& axis) {
    return axis.period == 0 && axis.from_extent >= axis.extent;
  };
  return is_plain(inner) && is_plain(outer) &&
         outer.from_stride == inner.extent * inner.from_stride &&
         outer.to_stride == inner.extent * inner.to_stride;
}

/// The axes of `walked`, the fastest in the output first, merged where they can be.
std::vector<RowAxis> row_axes(const Input& from, const Input& walked, const Symmetry& symmetry,
                              bool mirrors_output) {
  std::vector<RowAxis> axes;
  const Axes order = memory_order(walked);
  for (std::size_t k = order.size(); k-- > 0;) {
    const int a = order[k];
    const bool is_negated = std::ranges::count(symmetry.axes, a) > 0;
    const RowAxis axis{.extent = walked.shape[a],
                       .from_extent = from.shape[a],
                       .from_stride = from.strides[a],
                       .to_stride = walked.strides[a],
                       .mirror_stride = (mirrors_output ? walked : from).strides[a],
                       .period = is_negated ? symmetry.shape[a] : 0,
                       .is_halved = is_negated && a == symmetry.axes.back()};
    if (!axes.empty() && can_merge(axes.back(), axis)) {
      axes.back().from_extent = axes.back().extent *= axis.extent;
    } else {
      axes.push_back(axis);
    }
  }
  if (axes.empty()) axes.emplace_back();
  return axes;
}

Rows rows_of(const Executor& exec, const Input& from, const Output& walked,
             const Symmetry& symmetry, bool mirrors_output) {
  std::vector<RowAxis> axes = row_axes(from, walked, symmetry, mirrors_output);
  // In a transposition, rows that follow each other are neighbours in the input, and pieces are
  // short, so that a cache line that is fetched for one row serves the next.
  const auto fastest_read = std::ranges::min_element(axes, {}, [](const RowAxis& axis) {
    return axis.from_stride == 0 ? std::numeric_limits<Index>::max() : std::abs(axis.from_stride);
  });
  const bool transposes = fastest_read != axes.begin();
  if (transposes) std::rotate(axes.begin() + 1, fastest_read, fastest_read + 1);

  Rows rows{.from = static_cast<const char*>(from.data),
            .to = static_cast<char*>(walked.data),
            .element = walked.element,
            .is_blank = count_of(from.shape) == 0,
            .along = axes.front(),
            .across = {}};
  for (std::size_t a = 1; a < axes.size(); ++a) {
    rows.across.at(rows.rank++) = axes[a];
    rows.count *= axes[a].extent;
  }
  const Index length = rows.along.extent;
  Index piece = transposes ? 128 : 8192;
  if (exec.is_cuda()) {
    rows.is_tiled = transposes && std::min(length, axes[1].extent) >= 16;
    const Index lanes = std::min<Index>(transposes ? 8 : 32, (length + 1) / 2);
    rows.lane_bits = std::countr_zero(std::bit_ceil(static_cast<std::uint64_t>(lanes)));
    piece = Index{16} << rows.lane_bits;
  }
  // A half spectrum's row is one longer than a power of two, which is not worth a piece.
  rows.piece = length <= piece + piece / 4 ? length : piece;
  return rows;
}

}  // namespace

Shape Symmetry::half_shape() const {
  return with_extent(shape, axes.back(), half_length(shape[axes.back()]));
}

void fold(const Executor& exec, const Input& from, const Output& to, const Symmetry& symmetry,
          const FoldWeights& weights) {
  if (count_of(to.shape) == 0) return;
  const Rows rows = rows_of(exec, from, to, symmetry, false);
  dispatch(exec, [&]<class Backend>(Backend backend) {
    RowKernels<Backend>::fold(backend, rows, weights);
  });
}

void copy_scaled(const Executor& exec, const Input& from, const Output& to, double scale) {
  if (scale == 1.0 && is_same_array(from, to)) return;
  fold(exec, from, to, {}, {.direct = {scale, scale}});
}

void set_to_zero(const Executor& exec, const Output& array) {
  fold(exec, cropped(array, Shape(array.shape.size(), 0)), array, {}, {});
}

void unfold(const Executor& exec, const Input& half, const Output& full, const Symmetry& symmetry,
            double scale, bool conjugate) {
  if (count_of(full.shape) == 0) return;
  const Rows rows = rows_of(exec, half, cropped(full, half.shape), symmetry, true);
  const bool writes_direct = half.data != full.data || scale != 1.0 || conjugate;
  dispatch(exec, [&]<class Backend>(Backend backend) {
    RowKernels<Backend>::unfold(backend, rows, scale, conjugate, writes_direct);
  });
}

Array<double, 1> frequencies(const Executor& exec, Index count, Index rising, double span) {
  Array<double, 1> result(exec, {count});
  dispatch(exec, [&]<class Backend>(Backend backend) {
    RowKernels<Backend>::frequencies(backend, result.view(), rising, span);
  });
  return result;
}

}  // namespace amorpha::fft
