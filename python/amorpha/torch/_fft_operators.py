"""The Fourier kernels as PyTorch operators, in ``torch.ops.amorpha``.

Inputs have the kernel's element type, and axes are negative. `s` is empty or has a length for each
axis, with PyTorch's meaning of −1. Lengths that follow from the input are found inside the
operator, so a traced graph holds for other shapes too.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from .. import fft as plain
from ._linear import Tensor, register_linear

Sizes = Sequence[int]
Map = Callable[[Tensor], Tensor]

_TRANSFORM = "str kernel, str direction, SymInt[] s, int[] axes, str norm"


def _resized(shape: Sizes, axes: Sizes, extents: Sizes) -> list[int]:
    resized = list(shape)
    for axis, extent in zip(axes, extents, strict=True):
        resized[axis] = extent
    return resized


def _lengths(shape: Sizes, kernel: str, s: Sizes, axes: Sizes) -> list[int]:
    defaults = [shape[axis] for axis in axes]
    if kernel == "c2r" and defaults[-1] > 1:
        defaults[-1] = 2 * (defaults[-1] - 1)
    return [default if n == -1 else n for n, default in zip(s or defaults, defaults, strict=True)]


@lru_cache(maxsize=256)
def _cached_transform(*arguments: Any) -> plain.Transform:
    return plain.Transform(*arguments)


def _transform_of(
    shape: Sizes, kernel: str, direction: str, s: Sizes, axes: Sizes, norm: str
) -> plain.Transform:
    lengths = tuple(_lengths(shape, kernel, s, axes))
    return _cached_transform(kernel, direction, tuple(shape), lengths, tuple(axes), norm)


def _apply(x: Tensor, *options: Any, threads: int) -> Tensor:
    return _transform_of(x.shape, *options).apply(x, threads=threads)


def _empty_output(x: Tensor, kernel: str, _: str, s: Sizes, axes: Sizes, norm: str) -> Tensor:
    extents = _lengths(x.shape, kernel, s, axes)
    if kernel == "r2c":
        extents[-1] = extents[-1] // 2 + 1
    dtype = x.dtype.to_real() if kernel == "c2r" else x.dtype.to_complex()
    return x.new_empty(_resized(x.shape, axes, extents), dtype=dtype)


def _adjoint_of_transform(shape: Sizes, *options: Any) -> Map:
    *_, axes, _norm = options
    extents = [shape[axis] for axis in axes]
    return lambda g: transform_adjoint(g, extents, *options)


def _apply_adjoint(g: Tensor, extents: Sizes, *options: Any, threads: int) -> Tensor:
    """`extents` are those of the transform's input on the axes."""
    *_, axes, _norm = options
    shape = _resized(g.shape, axes, extents)
    return _transform_of(shape, *options).apply_adjoint(g, threads=threads)


def _empty_input(
    g: Tensor, extents: Sizes, kernel: str, _: str, s: Sizes, axes: Sizes, norm: str
) -> Tensor:
    dtype = g.dtype.to_real() if kernel.startswith("r2c") else g.dtype.to_complex()
    return g.new_empty(_resized(g.shape, axes, extents), dtype=dtype)


transform = register_linear(
    "fft_transform", _TRANSFORM, _apply, _empty_output, _adjoint_of_transform
)
transform_adjoint = register_linear(
    "fft_transform_adjoint",
    f"SymInt[] extents, {_TRANSFORM}",
    _apply_adjoint,
    _empty_input,
    lambda shape, extents, *options: lambda x: transform(x, *options),
)
hermitian_fill = register_linear(
    "hermitian_fill",
    "SymInt n, int[] axes",
    plain.hermitian_fill,
    lambda half, n, axes: half.new_empty(_resized(half.shape, axes[-1:], [n])),
    lambda shape, n, axes: lambda g: hermitian_fill_adjoint(g, axes),
)
hermitian_fill_adjoint: Any = register_linear(
    "hermitian_fill_adjoint",
    "int[] axes",
    plain.hermitian_fill_adjoint,
    lambda g, axes: g.new_empty(_resized(g.shape, axes[-1:], [g.shape[axes[-1]] // 2 + 1])),
    lambda shape, axes: lambda half: hermitian_fill(half, shape[axes[-1]], axes),
)
double_interior: Any = register_linear(
    "double_interior",
    "SymInt n, int[] axes",
    plain.double_interior,
    lambda half, n, axes: half.new_empty(half.shape),
    lambda shape, n, axes: lambda g: double_interior(g, n, axes),
)
