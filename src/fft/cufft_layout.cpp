#include "fft/cufft_layout.hpp"

#include <algorithm>

#include "fft/layout.hpp"

namespace amorpha::fft {
namespace {

bool nests(const Input& array, int outer, int inner) {
  const Index step = array.strides[inner];
  return step > 0 && array.strides[outer] % step == 0 &&
         array.strides[outer] / step >= array.shape[inner];
}

/// Removes `innermost` from `axes`, with those of them that come just before it in memory.
Axes take_group(Axes& axes, int innermost, const Input& spectrum) {
  const Axes order = memory_order(spectrum);
  Axes group{innermost};
  std::erase(axes, innermost);
  for (auto at = std::ranges::find(order, innermost);
       at != order.begin() && group.size() < most_cufft_axes && nests(spectrum, at[-1], at[0]) &&
       std::erase(axes, at[-1]) > 0;
       --at) {
    group.insert(group.begin(), at[-1]);
  }
  return group;
}

std::optional<CufftSide> side_of(const Input& array, const Axes& axes) {
  const Index size = size_of(array.element);
  CufftSide side{.embed = {array.shape[axes.front()]}, .stride = array.strides[axes.back()] / size};
  if (side.stride < 1) return std::nullopt;
  for (std::size_t k = 1; k < axes.size(); ++k) {
    if (!nests(array, axes[k - 1], axes[k])) return std::nullopt;
    side.embed.at(k) = array.strides[axes[k - 1]] / array.strides[axes[k]];
  }
  side.distance = array.shape[axes.front()] * array.strides[axes.front()] / size;
  return side;
}

/// Whether the output of one call leaves out some memory between its ends.
bool has_gaps(const CufftKey& key, const Output& to, const Axes& axes) {
  Index count = key.batch;
  Index last = (key.batch - 1) * key.to.distance;
  for (const int axis : axes) {
    count *= to.shape[axis];
    last += (to.shape[axis] - 1) * to.strides[axis] / size_of(to.element);
  }
  return last + 1 != count;
}

}  // namespace

std::vector<BatchAxis> batch_axes(const Axes& axes, const Input& from, const Output& to) {
  std::vector<BatchAxis> batch;
  for (const int a : memory_order(to)) {
    if (std::ranges::count(axes, a) > 0) continue;
    BatchAxis axis{to.shape[a], from.strides[a], to.strides[a]};
    if (!batch.empty() && batch.back().from_stride == axis.extent * axis.from_stride &&
        batch.back().to_stride == axis.extent * axis.to_stride) {
      axis.extent *= batch.back().extent;
      batch.pop_back();
    }
    batch.push_back(axis);
  }
  return batch;
}

std::vector<CufftPass> cufft_passes(Kernel kernel, Direction direction, Axes axes,
                                    const Shape& shape, const Input& spectrum) {
  std::vector<CufftPass> passes;
  if (kernel != Kernel::c2c) {
    // A real plan of several axes is many times slower unless L is the innermost.
    const int last = axes.back();
    const bool is_innermost = spectrum.strides[last] == size_of(spectrum.element);
    passes.push_back(
        {kernel, direction, is_innermost ? take_group(axes, last, spectrum) : Axes{last}, shape});
    std::erase(axes, last);
  }
  const Axes order = memory_order(spectrum);
  for (std::size_t k = order.size(); k-- > 0;) {
    if (std::ranges::count(axes, order[k]) == 0) continue;
    passes.push_back(
        {Kernel::c2c, direction, take_group(axes, order[k], spectrum), spectrum.shape});
  }
  return passes;
}

std::optional<CufftCalls> cufft_calls(const CufftPass& pass, const Input& from, const Output& to) {
  const int last = pass.axes.back();
  const Shape whole = pass.kernel == Kernel::c2r
                          ? with_extent(pass.shape, last, half_length(pass.shape[last]))
                          : pass.shape;
  if (from.shape != whole) return std::nullopt;
  const std::optional<CufftSide> read = side_of(from, pass.axes);
  const std::optional<CufftSide> written = side_of(to, pass.axes);
  if (!read || !written) return std::nullopt;

  CufftCalls calls{.key = {.gpu = to.device.gpu,
                           .kernel = pass.kernel,
                           .is_single = is_single(to.element),
                           .from = *read,
                           .to = *written},
                   .loops = batch_axes(pass.axes, from, to)};
  CufftKey& key = calls.key;
  for (const int axis : pass.axes) key.lengths.at(key.rank++) = pass.shape[axis];
  const auto usable_extent = [](const BatchAxis& axis) {
    return axis.from_stride > 0 && axis.to_stride > 0 ? axis.extent : 0;
  };
  const auto longest = std::ranges::max_element(calls.loops, {}, usable_extent);
  if (longest != calls.loops.end() && usable_extent(*longest) > 0) {
    key.batch = longest->extent;
    key.from.distance = longest->from_stride / size_of(from.element);
    key.to.distance = longest->to_stride / size_of(to.element);
    calls.loops.erase(longest);
  }

  // c2r overwrites gaps in its output.
  if (pass.kernel == Kernel::c2r && from.data != to.data && has_gaps(key, to, pass.axes)) {
    return std::nullopt;
  }
  // Real data must start where a complex number could.
  auto offsets =
      reinterpret_cast<std::intptr_t>(from.data) | reinterpret_cast<std::intptr_t>(to.data);
  Index count = 1;
  for (const BatchAxis& loop : calls.loops) {
    offsets |= loop.from_stride | loop.to_stride;
    count *= loop.extent;
  }
  if (offsets % size_of(complex_of(to.element)) != 0) return std::nullopt;
  // Across wide rows, many calls or a long real line take longer than two transpositions would.
  const bool is_across = key.rank == 1 && key.to.stride >= 16;
  if (is_across && (count > 4 || (pass.kernel != Kernel::c2c && key.lengths[0] >= 1024))) {
    return std::nullopt;
  }
  // With fewer elements in a call, starting it takes longer than two more copies would.
  constexpr Index least_in_call = Index{1} << 18;
  if (count > 4 && count_of(pass.shape) / count < least_in_call) return std::nullopt;
  return calls;
}

}  // namespace amorpha::fft
