#include <amorpha/fft/hermitian.hpp>

#include "fft/layout.hpp"
#include "fft/rows.hpp"

namespace amorpha::fft {
namespace {

/// Checks the axes of a full spectrum.
Symmetry symmetry_of(std::string_view operation, const Shape& full, const Axes& axes) {
  Symmetry symmetry{checked_axes(operation, axes, full), full};
  const int last = symmetry.axes.back();
  require(full[last] >= 1, operation, ": the length on axis ", last, " is ", full[last],
          ", but must be at least 1");
  check_shape(operation, full);
  return symmetry;
}

/// The same, given a half spectrum and n.
Symmetry symmetry_of(std::string_view operation, const Shape& half, Index n, const Axes& axes) {
  const int last = checked_axes(operation, axes, half).back();
  Symmetry symmetry = symmetry_of(operation, with_extent(half, last, n), axes);
  require(half[last] == half_length(n), operation, ": the half spectrum has ", half[last],
          half[last] == 1 ? " bin" : " bins", " on axis ", last, ", but n = ", n, " has ",
          half_length(n));
  return symmetry;
}

}  // namespace

Shape half_shape(const Shape& shape, const Axes& axes) {
  return symmetry_of("hermitian_fill_adjoint", shape, axes).half_shape();
}

Shape full_shape(const Shape& shape, Index n, const Axes& axes) {
  return symmetry_of("hermitian_fill", shape, n, axes).shape;
}

void hermitian_fill(const Executor& exec, const Input& half, const Output& full, const Axes& axes) {
  constexpr std::string_view operation = "hermitian_fill";
  const Symmetry symmetry = symmetry_of(operation, full.shape, axes);
  check_operands(exec, operation, half, {"the half spectrum", symmetry.half_shape(), true}, full,
                 {"the full spectrum", full.shape, true}, false);
  unfold(exec, half, full, symmetry);
}

void hermitian_fill_in_place(const Executor& exec, const Output& full, const Axes& axes) {
  constexpr std::string_view operation = "hermitian_fill_in_place";
  const Symmetry symmetry = symmetry_of(operation, full.shape, axes);
  const Expected expected{"the spectrum", full.shape, true};
  check_operands(exec, operation, full, expected, full, expected, true);
  unfold(exec, cropped(full, symmetry.half_shape()), full, symmetry);
}

void hermitian_fill_adjoint(const Executor& exec, const Input& full, const Output& half,
                            const Axes& axes) {
  constexpr std::string_view operation = "hermitian_fill_adjoint";
  const Symmetry symmetry = symmetry_of(operation, full.shape, axes);
  check_operands(exec, operation, full, {"the full spectrum", full.shape, true}, half,
                 {"the half spectrum", symmetry.half_shape(), true}, false);
  fold(exec, full, half, symmetry, {.mirrored = {.interior = 1.0}});
}

void double_interior(const Executor& exec, const Input& half, const Output& doubled, Index n,
                     const Axes& axes) {
  constexpr std::string_view operation = "double_interior";
  const Symmetry symmetry = symmetry_of(operation, half.shape, n, axes);
  check_operands(exec, operation, half, {"the half spectrum", half.shape, true}, doubled,
                 {"the output", half.shape, true}, true);
  fold(exec, half, doubled, {{symmetry.axes.back()}, symmetry.shape}, {.direct = {2.0, 1.0}});
}

}  // namespace amorpha::fft
