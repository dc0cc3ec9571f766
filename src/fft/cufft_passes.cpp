// A job on the GPU. cuFFT works on the caller's arrays where their layout allows, and otherwise on
// a packed copy. It has no scale and one direction for each real kernel, so scaling and conjugation
// go into a pass that is needed anyway, where there is one.

#include <algorithm>

#include "fft/cufft_layout.hpp"
#include "fft/job.hpp"

namespace amorpha::fft {
namespace {

void run_calls(const Executor& exec, const CufftPass& pass, const CufftCalls& calls,
               const void* from, void* to, std::size_t depth = 0) {
  if (depth == calls.loops.size()) return run_cufft(exec, calls.key, pass.direction, from, to);
  const BatchAxis& loop = calls.loops[depth];
  for (Index k = 0; k < loop.extent; ++k) {
    run_calls(exec, pass, calls, offset_by(from, k * loop.from_stride),
              offset_by(to, k * loop.to_stride), depth + 1);
  }
}

/// Runs the pass if cuFFT can take the arrays as they are, and says whether it could.
bool run_directly(const Executor& exec, const CufftPass& pass, const Input& from,
                  const Output& to) {
  const std::optional<CufftCalls> calls = cufft_calls(pass, from, to);
  if (calls) run_calls(exec, pass, *calls, from.data, to.data);
  return calls.has_value();
}

void run_packed(const Executor& exec, const CufftPass& pass, const Input& from, const Output& to) {
  run_calls(exec, pass, cufft_calls(pass, from, to).value(), from.data, to.data);
}

/// The real array that shares the memory of a half spectrum whose innermost axis is L.
Output real_alias(Output half, int last, Index n) {
  half.element = real_of(half.element);
  half.shape[last] = n;
  half.strides[last] = size_of(half.element);
  return half;
}

/// The real or the imaginary parts.
Output component_of(Output array, Index part) {
  array.element = real_of(array.element);
  array.data = offset_by(array.data, part * size_of(array.element));
  return array;
}

/// `order` with `axes` moved to its end.
Axes with_innermost(Axes order, const Axes& axes) {
  for (const int axis : axes) {
    std::erase(order, axis);
    order.push_back(axis);
  }
  return order;
}

/// Runs c2c or r2c through a packed copy, a slab of the batch at a time. The slabs are small
/// enough to stay in the cache from one copy to the next.
void run_in_slabs(const Executor& exec, CufftPass pass, const Input& from, const Output& to) {
  constexpr Index slab_bytes = Index{16} << 20;
  const Axes order = with_innermost(memory_order(to), pass.axes);
  // The outermost batch axis that can be cut finely enough, else the longest.
  const Index parts = count_of(to.shape) * size_of(to.element) / slab_bytes + 2;
  const auto batch_end = order.end() - std::ssize(pass.axes);
  const int axis =
      *std::ranges::max_element(order.begin(), std::max(batch_end, order.begin() + 1), {},
                                [&](int a) { return std::min(to.shape[a], parts); });
  const Index extent = to.shape[axis];
  const bool has_batch = batch_end != order.begin();
  const Index step = has_batch ? std::max<Index>(extent / parts, 1) : extent;

  const Scratch scratch(exec, to.element, with_extent(to.shape, axis, step), order);
  const int last = pass.axes.back();
  for (Index begin = 0; begin < extent; begin += step) {
    const Output target = sliced(to, axis, begin, step);
    const Output slab = packed(scratch.array.data, to.element, target.shape, order, to.device);
    const Output source =
        pass.kernel == Kernel::r2c ? real_alias(slab, last, pass.shape[last]) : slab;
    pass.shape = source.shape;
    copy_scaled(exec, has_batch ? sliced(from, axis, begin, step) : from, source);
    run_packed(exec, pass, source, slab);
    copy_scaled(exec, slab, target);
  }
}

/// Runs those of the passes that are c2c, in place.
void run_in_place(const Executor& exec, const std::vector<CufftPass>& passes, const Output& array) {
  for (const CufftPass& pass : passes) {
    if (pass.kernel != Kernel::c2c || run_directly(exec, pass, array, array)) continue;
    run_in_slabs(exec, pass, array, array);
  }
}

/// A real kernel of length 1 on L is c2c on the other axes.
std::vector<CufftPass> passes_of(const Job& job, Direction direction, const Input& spectrum) {
  const Kernel kernel = job.symmetry.shape[job.last_axis()] == 1 ? Kernel::c2c : job.kernel;
  return cufft_passes(kernel, direction, job.symmetry.axes, job.symmetry.shape, spectrum);
}

void c2c_on_gpu(const Executor& exec, const Job& job, const Input& from, const Output& to) {
  std::vector<CufftPass> passes = passes_of(job, job.direction, to);
  const double scale = job.weights.edge;
  if (scale == 1.0 && !passes.empty() && run_directly(exec, passes.front(), from, to)) {
    passes.erase(passes.begin());
  } else {
    copy_scaled(exec, from, to, scale);
  }
  run_in_place(exec, passes, to);
}

void run_r2c_pass(const Executor& exec, const CufftPass& pass, const Input& from,
                  const Output& half) {
  if (run_directly(exec, pass, from, half)) return;
  const Axes order = memory_order(half);
  if (!cufft_calls(pass, packed(nullptr, from.element, pass.shape, order, from.device), half)) {
    return run_in_slabs(exec, pass, from, half);
  }
  const Scratch real(exec, from.element, pass.shape, order);
  copy_scaled(exec, from, real.array);
  run_packed(exec, pass, real.array, half);
}

void r2c_on_gpu(const Executor& exec, Job job, const Input& from, const Output& to) {
  // Halved on its outermost axis, the part of a full spectrum that cuFFT writes has no gaps. For a
  // matrix, that gains less than the strided real pass loses.
  Axes& axes = job.symmetry.axes;
  const Axes order = memory_order(to);
  if (job.is_full && order.size() > 2 && std::erase(axes, order.front()) > 0) {
    axes.push_back(order.front());
  }
  const Output half = cropped(to, job.symmetry.half_shape());
  const std::vector<CufftPass> passes = passes_of(job, Direction::forward, half);
  if (job.symmetry.shape[job.last_axis()] == 1) {
    copy_scaled(exec, from, component_of(half, 0));
    set_to_zero(exec, component_of(half, 1));
  } else {
    run_r2c_pass(exec, passes.front(), from, half);
  }
  run_in_place(exec, passes, half);

  const bool conjugate = job.direction == Direction::inverse;
  if (job.is_full) {
    unfold(exec, half, to, job.symmetry, job.weights.edge, conjugate);
  } else if (conjugate || job.weights.interior != 1.0 || job.weights.edge != 1.0) {
    fold(exec, half, half, {{job.last_axis()}, job.symmetry.shape},
         {.direct = job.weights, .conjugate = conjugate});
  }
}

/// cuFFT's c2r destroys its input, and is undefined unless the edge planes are Hermitian. One copy
/// sees to both.
void c2r_on_gpu(const Executor& exec, const Job& job, const Input& from, const Output& to) {
  const int last = job.last_axis();
  const Index n = to.shape[last];
  Scratch scratch(exec, from.element, job.symmetry.half_shape(), memory_order(to));
  Output& half = scratch.array;
  std::vector<CufftPass> passes = passes_of(job, Direction::inverse, half);
  const bool is_direct =
      n > 1 && std::ranges::all_of(passes, [&](const CufftPass& pass) {
        return cufft_calls(pass, half, pass.kernel == Kernel::c2r ? to : half).has_value();
      });
  if (!is_direct) {
    // Three axes go inside the batch and the rest outside it, where both have a single batch axis.
    Axes axes = job.symmetry.axes;
    std::erase_if(axes, [&](int axis) { return to.shape[axis] == 1; });
    const auto inner = axes.end() - std::min<Index>(std::ssize(axes), most_cufft_axes);
    Axes rest = memory_order(to);
    std::erase_if(rest, [&](int axis) { return std::ranges::count(axes, axis) > 0; });
    axes.insert(inner, rest.begin(), rest.end());
    half = packed(half.data, half.element, half.shape, axes, half.device);
    passes = passes_of(job, Direction::inverse, half);
  }

  const double edge = 0.5 * job.weights.edge;
  const double mirrored = job.is_full ? 0.5 * job.weights.interior : 0.0;
  fold(exec, from, half, job.symmetry,
       {.direct = {job.weights.interior - mirrored, edge},
        .mirrored = {mirrored, edge},
        .conjugate = job.direction == Direction::forward});
  run_in_place(exec, passes, half);
  if (is_direct) return run_packed(exec, passes.front(), half, to);
  const Output real = real_alias(half, last, n);
  if (n > 1) run_packed(exec, passes.front(), half, real);
  copy_scaled(exec, real, to);
}

}  // namespace

void run_job(Cuda backend, const Job& job, const Input& from, const Output& to) {
  if (job.kernel == Kernel::r2c) return r2c_on_gpu(backend.exec, job, from, to);
  if (job.kernel == Kernel::c2r) return c2r_on_gpu(backend.exec, job, from, to);
  c2c_on_gpu(backend.exec, job, from, to);
}

}  // namespace amorpha::fft
