#include <amorpha/fft/functions.hpp>
#include <cmath>
#include <span>

#include "fft/layout.hpp"
#include "fft/rows.hpp"

namespace amorpha::fft {
namespace {

double span_of(std::string_view operation, Index n, double d) {
  require(n >= 1, operation, ": n is ", n, ", but must be at least 1");
  require(d != 0.0 && std::isfinite(d), operation, ": d is ", d, ", but must be finite and not 0");
  return static_cast<double>(n) * d;
}

/// Swaps the two parts of each axis; the second starts at ⌈n/2⌉, or at ⌊n/2⌋ to undo that.
void swap_halves(const Executor& exec, const Input& from, const Output& to,
                 std::span<const int> axes, bool undoes) {
  if (count_of(to.shape) == 0) return;
  if (axes.empty()) return copy_scaled(exec, from, to);
  const int axis = axes.front();
  const Index n = from.shape[axis];
  const Index head = undoes ? n / 2 : (n + 1) / 2;
  swap_halves(exec, sliced(from, axis, 0, head), sliced(to, axis, n - head, head), axes.subspan(1),
              undoes);
  swap_halves(exec, sliced(from, axis, head, n - head), sliced(to, axis, 0, n - head),
              axes.subspan(1), undoes);
}

void shift(const Executor& exec, const Input& input, const Output& output, const Axes& axes,
           bool undoes) {
  const std::string_view operation = undoes ? "ifftshift" : "fftshift";
  check_operands(exec, operation, input, {"the input", input.shape, is_complex(input.element)},
                 output, {"the output", input.shape, is_complex(input.element)}, false);
  swap_halves(exec, input, output, checked_axes(operation, axes, input.shape), undoes);
}

}  // namespace

Array<double, 1> fftfreq(const Executor& exec, Index n, double d) {
  return frequencies(exec, n, n - n / 2, span_of("fftfreq", n, d));
}

Array<double, 1> rfftfreq(const Executor& exec, Index n, double d) {
  return frequencies(exec, half_length(n), n, span_of("rfftfreq", n, d));
}

void fftshift(const Executor& exec, const Input& input, const Output& output, const Axes& axes) {
  shift(exec, input, output, axes, false);
}

void ifftshift(const Executor& exec, const Input& input, const Output& output, const Axes& axes) {
  shift(exec, input, output, axes, true);
}

Options detail::on_one_axis(const AxisOptions& options) {
  require(options.n.value_or(1) >= 1, "fft: n is ", options.n.value_or(1),
          ", but must be at least 1");
  return {
      .s = options.n ? Shape{*options.n} : Shape{}, .axes = {options.axis}, .norm = options.norm};
}

Options detail::on_two_axes(Options options) {
  if (options.axes.empty()) options.axes = {-2, -1};
  return options;
}

}  // namespace amorpha::fft
