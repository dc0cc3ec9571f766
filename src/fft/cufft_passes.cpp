// A job on the GPU. A lone axis that is not the innermost goes to columns.cu, if that can take it.
// For the rest, cuFFT works on the caller's arrays where their layout allows, and otherwise on
// a packed copy. It has no scale and one direction for each real kernel, so scaling and conjugation
// go into a pass that is needed anyway, where there is one.

#include <algorithm>

#include "fft/columns.hpp"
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

/// Runs the pass if it can be done by columns, and says whether it could.
bool run_by_columns(const Executor& exec, const ColumnPass& pass, const Input& from,
                    const Output& to) {
  const std::optional<Columns> columns = columns_of(pass, from, to);
  if (columns) transform_columns(Cuda{exec}, *columns);
  return columns.has_value();
}

/// Whether cuFFT is quicker than columns.cu on one unweighted axis that is not the innermost. It
/// needs a single call and a length that it does in one kernel, as measured on an H100.
bool suits_cufft(const CufftPass& pass, const Input& from, const Output& to) {
  const Index n = pass.shape[pass.axes.back()];
  if (is_single(to.element) && n % 2 == 0 && n <= 512) return false;
  if (pass.kernel == Kernel::r2c && n >= 1024) return false;
  const auto is_power_of = [n](Index prime) {
    Index power = prime;
    while (power < n) power *= prime;
    return power == n;
  };
  if (n > 128 && std::ranges::none_of(std::array{2, 3, 5, 7}, is_power_of)) return false;
  const std::optional<CufftCalls> calls = cufft_calls(pass, from, to);
  return calls && calls->loops.empty();
}

/// Runs a c2c pass if it needs no copy, and says whether it could.
bool run_without_copy(const Executor& exec, const CufftPass& pass, const Input& from,
                      const Output& to, double scale = 1.0) {
  const int axis = pass.axes.back();
  const ColumnPass columns{Kernel::c2c, pass.direction, axis, pass.shape[axis], {scale, scale}};
  const bool tries_columns =
      pass.axes.size() == 1 && (scale != 1.0 || !suits_cufft(pass, from, to));
  return (tries_columns && run_by_columns(exec, columns, from, to)) ||
         (scale == 1.0 && run_directly(exec, pass, from, to));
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

/// Runs c2c or r2c through a packed copy, a slab of the batch at a time. Slabs that fit in the
/// cache are slower, as their kernels are too short to fill the GPU.
void run_in_slabs(const Executor& exec, CufftPass pass, const Input& from, const Output& to,
                  double scale = 1.0) {
  constexpr Index slab_bytes = Index{512} << 20;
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
  // In place, cuFFT's r2c of a long line takes one more pass. Two slabs are no more than the whole.
  std::optional<Scratch> real;
  if (pass.kernel == Kernel::r2c && has_batch) {
    real.emplace(exec, from.element, with_extent(pass.shape, axis, step), order);
  }
  const int last = pass.axes.back();
  for (Index begin = 0; begin < extent; begin += step) {
    const Output target = sliced(to, axis, begin, step);
    const Output slab = packed(scratch.array.data, to.element, target.shape, order, to.device);
    Output source = pass.kernel == Kernel::r2c ? real_alias(slab, last, pass.shape[last]) : slab;
    if (real) source = packed(real->array.data, source.element, source.shape, order, to.device);
    pass.shape = source.shape;
    copy_scaled(exec, has_batch ? sliced(from, axis, begin, step) : from, source, scale);
    run_packed(exec, pass, source, slab);
    copy_scaled(exec, slab, target);
  }
}

/// Runs those of the passes that are c2c, in place.
void run_in_place(const Executor& exec, const std::vector<CufftPass>& passes, const Output& array) {
  for (const CufftPass& pass : passes) {
    if (pass.kernel != Kernel::c2c || run_without_copy(exec, pass, array, array)) continue;
    run_in_slabs(exec, pass, array, array);
  }
}

/// A real kernel of length 1 on L is c2c on the other axes.
std::vector<CufftPass> passes_of(const Job& job, Direction direction, const Input& spectrum) {
  const Kernel kernel = job.symmetry.shape[job.last_axis()] == 1 ? Kernel::c2c : job.kernel;
  return cufft_passes(kernel, direction, job.symmetry.axes, job.symmetry.shape, spectrum);
}

/// The passes of the axes other than L.
std::vector<CufftPass> leading_passes(const Job& job, const Input& half) {
  return cufft_passes(Kernel::c2c, job.direction, job.leading_axes(), half.shape, half);
}

ColumnPass real_columns(const Job& job) {
  const int last = job.last_axis();
  return {job.kernel, job.direction, last, job.symmetry.shape[last], job.weights};
}

/// Any of the passes may come first, so one is sought that can also do the copy.
void run_c2c_passes(const Executor& exec, std::vector<CufftPass> passes, double scale,
                    const Input& from, const Output& to) {
  auto first = passes.begin();
  while (first != passes.end() && !run_without_copy(exec, *first, from, to, scale)) ++first;
  if (first != passes.end()) {
    passes.erase(first);
  } else if (!passes.empty() && !cufft_calls(passes.front(), to, to)) {
    run_in_slabs(exec, passes.front(), from, to, scale);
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

/// Says whether L could be done by columns. Those take the weights and the direction as they are.
bool r2c_by_columns(const Executor& exec, const Job& job, const Input& from, const Output& to) {
  ColumnPass pass = real_columns(job);
  if (job.is_full && job.symmetry.axes.size() == 1) {
    pass.kernel = Kernel::r2c_full;
    return run_by_columns(exec, pass, from, to);
  }
  const Output half = cropped(to, job.symmetry.half_shape());
  const bool is_plain = job.direction == Direction::forward && job.weights.interior == 1.0;
  const CufftPass plain{Kernel::r2c, Direction::forward, {pass.axis}, job.symmetry.shape};
  if (is_plain && suits_cufft(plain, from, half)) return false;
  if (!run_by_columns(exec, pass, from, half)) return false;
  run_in_place(exec, leading_passes(job, half), half);
  if (job.is_full) unfold(exec, half, to, job.symmetry);
  return true;
}

void r2c_on_gpu(const Executor& exec, Job job, const Input& from, const Output& to) {
  // Halved on its outermost axis, the part of a full spectrum that cuFFT writes has no gaps. For a
  // matrix, that gains less than the strided real pass loses.
  Axes& axes = job.symmetry.axes;
  const Axes order = memory_order(to);
  if (job.is_full && order.size() > 2 && std::erase(axes, order.front()) > 0) {
    axes.push_back(order.front());
  }
  if (r2c_by_columns(exec, job, from, to)) return;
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

/// Says whether L could be done by columns. Those drop the imaginary part of the edge bins last,
/// which is the same as making the edge planes Hermitian first.
bool c2r_by_columns(const Executor& exec, const Job& job, const Input& from, const Output& to) {
  const ColumnPass pass = real_columns(job);
  if (job.symmetry.axes.size() == 1 && !job.is_full) return run_by_columns(exec, pass, from, to);
  const Shape shape = job.symmetry.half_shape();
  const Axes order = memory_order(to);
  if (!columns_of(pass, packed(nullptr, from.element, shape, order, to.device), to)) return false;
  const Scratch half(exec, from.element, shape, order);
  const std::vector<CufftPass> passes = leading_passes(job, half.array);
  if (job.is_full) {
    fold(exec, from, half.array, job.symmetry, {.direct = {0.5, 0.5}, .mirrored = {0.5, 0.5}});
    run_in_place(exec, passes, half.array);
  } else {
    run_c2c_passes(exec, passes, 1.0, from, half.array);
  }
  return run_by_columns(exec, pass, half.array, to);
}

/// cuFFT's c2r destroys its input, and is undefined unless the edge planes are Hermitian. One copy
/// sees to both.
void c2r_on_gpu(const Executor& exec, const Job& job, const Input& from, const Output& to) {
  if (c2r_by_columns(exec, job, from, to)) return;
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
  run_c2c_passes(backend.exec, passes_of(job, job.direction, to), job.weights.edge, from, to);
}

}  // namespace amorpha::fft
