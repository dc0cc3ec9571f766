// A job on the CPU is one pass over the lines of each axis. An axis is padded in its own pass, so
// earlier passes skip the lines that are all zero.

#include <algorithm>
#include <cmath>

#include "fft/job.hpp"
#include "fft/lines.hpp"

namespace amorpha::fft {
namespace {

/// The factor of n that is nearest its root from below, if a line that long is best cut by it.
Index factor_of_long_line(Index n) {
  constexpr Index shortest_cut = Index{1} << 18;
  if (n < shortest_cut) return 1;
  auto factor = static_cast<Index>(std::sqrt(static_cast<double>(n)));
  while (n % factor != 0) --factor;
  return factor >= 16 ? factor : 1;
}

/// Makes one axis into two, the new one last: index i becomes (i / inner, i mod inner).
template <class Void>
Operand<Void> cut_in_two(Operand<Void> array, int axis, Index inner) {
  array.shape.push_back(inner);
  array.strides.push_back(array.strides[axis]);
  array.shape[axis] /= inner;
  array.strides[axis] *= inner;
  return array;
}

/// A line that outgrows the cache is transformed as an a × b matrix, which also shares it among
/// the threads: x[j₁b + j₂] goes along j₁ to y[j₂a + k₁], times a twiddle, then along j₂.
void c2c_pass(Cpu backend, LinePass pass, const Input& from, const Output& to) {
  const Index n = pass.n;
  const Index a = factor_of_long_line(n);
  if (a == 1 || from.data == to.data || from.shape[pass.axis] < n) {
    return transform_lines(backend, pass, from, to);
  }
  const Output matrix = cut_in_two(to, pass.axis, a);
  Output transposed = matrix;
  std::swap(transposed.shape[pass.axis], transposed.shape.back());
  std::swap(transposed.strides[pass.axis], transposed.strides.back());
  pass.n = a;
  pass.twiddle_length = n;
  pass.twiddle_axis = static_cast<int>(to.shape.size());
  transform_lines(backend, pass, cut_in_two(from, pass.axis, n / a), transposed);
  transform_lines(backend, {Kernel::c2c, pass.direction, pass.axis, n / a}, matrix, matrix);
}

/// Transforms `axes` from `from` into `to`. Without any, `from` must be `to` already.
void c2c_passes(Cpu backend, const Job& job, Axes axes, double scale, Input from,
                const Output& to) {
  std::ranges::sort(axes, {}, [&](int axis) {
    return std::tuple(to.shape[axis] == 1, std::abs(from.strides[axis]), axis);
  });
  Output part = to;
  for (const int axis : axes) {
    const Index n = to.shape[axis];
    if (n == 1 && scale == 1.0 && from.data == to.data) continue;
    part.shape = from.shape;
    part.shape[axis] = n;
    c2c_pass(backend, {Kernel::c2c, job.direction, axis, n, {scale, scale}}, from, part);
    from.data = part.data;
    from.shape = part.shape;
    from.strides = part.strides;
    scale = 1.0;
  }
}

LinePass real_pass(const Job& job) {
  const int axis = job.last_axis();
  return {job.kernel, job.direction, axis, job.symmetry.shape[axis], job.weights};
}

void r2c_on_cpu(Cpu backend, const Job& job, const Input& from, const Output& to) {
  if (job.symmetry.axes.size() == 1 && !job.is_full) {
    return transform_lines(backend, real_pass(job), from, to);
  }
  const Output half = cropped(to, job.symmetry.half_shape());
  const int last = job.last_axis();
  const Output part = cropped(half, with_extent(from.shape, last, half.shape[last]));
  transform_lines(backend, real_pass(job), from, part);
  c2c_passes(backend, job, job.leading_axes(), 1.0, part, half);
  if (job.is_full) unfold(backend.exec, half, to, job.symmetry);
}

/// The last pass drops the imaginary part of the edge bins, which is the same as making the edge
/// planes Hermitian beforehand.
void c2r_on_cpu(Cpu backend, const Job& job, Input from, const Output& to) {
  if (job.symmetry.axes.size() == 1 && !job.is_full) {
    return transform_lines(backend, real_pass(job), from, to);
  }
  Shape shape = job.symmetry.half_shape();
  shape[job.last_axis()] = std::min(shape[job.last_axis()], from.shape[job.last_axis()]);
  const Scratch half(backend.exec, from.element, shape, memory_order(to));
  if (job.is_full) {
    fold(backend.exec, from, half.array, job.symmetry,
         {.direct = {0.5, 0.5}, .mirrored = {0.5, 0.5}});
    from = half.array;
  }
  c2c_passes(backend, job, job.leading_axes(), 1.0, from, half.array);
  transform_lines(backend, real_pass(job), half.array, to);
}

}  // namespace

void run_job(Cpu backend, const Job& job, const Input& from, const Output& to) {
  if (job.kernel == Kernel::r2c) return r2c_on_cpu(backend, job, from, to);
  if (job.kernel == Kernel::c2r) return c2r_on_cpu(backend, job, from, to);
  c2c_passes(backend, job, job.symmetry.axes, job.weights.edge, from, to);
}

}  // namespace amorpha::fft
