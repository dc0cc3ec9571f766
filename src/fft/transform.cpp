#include <algorithm>
#include <cmath>

#include "fft/job.hpp"

namespace amorpha::fft {
namespace {

Axes transformed_axes(const Shape& input_shape, const Options& options) {
  Axes axes = checked_axes("fft", options.axes, input_shape);
  if (options.s.empty()) return axes;
  if (options.axes.empty() && options.s.size() < axes.size()) {
    axes.erase(axes.begin(), axes.end() - std::ssize(options.s));
  }
  if (options.s.size() != axes.size()) {
    throw InvalidArgument(concat("fft: s is ", describe(options.s), ", but the axes are ",
                                 describe({axes.begin(), axes.end()}),
                                 "; give one length for each"));
  }
  return axes;
}

Shape transform_shape(Kernel kernel, Shape shape, const Axes& axes, const Shape& s) {
  check_shape("fft", shape);
  for (std::size_t k = 0; k < axes.size(); ++k) {
    Index& length = shape[axes[k]];
    if (s.empty() && kernel == Kernel::c2r && k + 1 == axes.size()) {
      if (length > 1) length = 2 * (length - 1);  // Only n = 1 has one bin.
    } else if (!s.empty() && s[k] != -1) {
      length = s[k];
    }
    require(length >= 1, "fft: the length on axis ", axes[k], " is ", length,
            ", but must be at least 1");
  }
  check_shape("fft", shape);
  return shape;
}

/// The shape that a job reads, once its input is cropped and padded.
Shape shape_read_by(const Job& job) {
  return job.kernel == Kernel::c2r && !job.is_full ? job.symmetry.half_shape() : job.symmetry.shape;
}

Job job_of(Kernel kernel, Direction direction, Symmetry symmetry, double scale) {
  const bool is_full = kernel == Kernel::r2c_full;
  return {is_full ? Kernel::r2c : kernel, direction, std::move(symmetry), {scale, scale}, is_full};
}

/// An interior bin stands for itself and its mirror image. So c2r counts it twice, and its adjoint
/// doubles; r2c gives it once, and its adjoint halves before c2r.
Job adjoint_of(Job job) {
  job.direction = job.direction == Direction::forward ? Direction::inverse : Direction::forward;
  if (job.kernel == Kernel::c2r) {
    job.kernel = Kernel::r2c;
    job.weights.interior *= 2.0;
  } else if (job.kernel == Kernel::r2c) {
    job.kernel = Kernel::c2r;
    if (!job.is_full) job.weights.interior *= 0.5;
  }
  return job;
}

void start_job(const Executor& exec, Job job, const Input& from, const Output& to) {
  if (count_of(to.shape) == 0) return;
  if (count_of(from.shape) == 0) return set_to_zero(exec, to);
  if (job.is_full) {
    // No half spectrum is seen, so any axis may be L. The real array's innermost is the quickest.
    for (const int axis : memory_order(job.kernel == Kernel::r2c ? from : Input(to))) {
      if (std::erase(job.symmetry.axes, axis) > 0) job.symmetry.axes.push_back(axis);
    }
  }
  dispatch(exec, [&](auto backend) { run_job(backend, job, from, to); });
}

}  // namespace

Transform::Transform(Kernel kernel, Direction direction, Shape input_shape, const Options& options)
    : kernel_(kernel),
      direction_(direction),
      input_shape_(std::move(input_shape)),
      axes_(transformed_axes(input_shape_, options)),
      shape_(transform_shape(kernel, input_shape_, axes_, options.s)),
      output_shape_(shape_) {
  if (kernel == Kernel::r2c) output_shape_[axes_.back()] = half_length(shape_[axes_.back()]);
  double points = 1.0;
  for (const int axis : axes_) points *= static_cast<double>(shape_[axis]);
  if (options.norm == Norm::ortho) {
    scale_ = 1.0 / std::sqrt(points);
  } else if ((options.norm == Norm::forward) == (direction == Direction::forward)) {
    scale_ = 1.0 / points;
  }
}

void Transform::apply(const Executor& exec, const Input& input, const Output& output) const {
  Job job = job_of(kernel_, direction_, {axes_, shape_}, scale_);
  check_operands(exec, "fft", input, {"the input", input_shape_, job.kernel != Kernel::r2c}, output,
                 {"the output", output_shape_, job.kernel != Kernel::c2r}, kernel_ == Kernel::c2c);
  const Input read = cropped(input, shape_read_by(job));
  start_job(exec, std::move(job), read, output);
}

void Transform::apply_adjoint(const Executor& exec, const Input& gradient,
                              const Output& result) const {
  const Job job = job_of(kernel_, direction_, {axes_, shape_}, scale_);
  check_operands(exec, "fft", gradient, {"the gradient", output_shape_, job.kernel != Kernel::c2r},
                 result, {"the result", input_shape_, job.kernel != Kernel::r2c},
                 kernel_ == Kernel::c2c);
  // The adjoint of cropping is padding, and the other way round.
  const Shape read = shape_read_by(job);
  const Output kept = cropped(result, read);
  if (kept.shape == read) {
    if (result.shape != read) set_to_zero(exec, result);
    return start_job(exec, adjoint_of(job), gradient, kept);
  }
  const Scratch uncropped(exec, result.element, read, all_axes(read.size()));
  start_job(exec, adjoint_of(job), gradient, uncropped.array);
  copy_scaled(exec, uncropped.array, result);
}

}  // namespace amorpha::fft
