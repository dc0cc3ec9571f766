"""`torch.fft`'s transforms, and the Hermitian operations, with gradients at half-spectrum cost.

They have derivatives of all orders in both modes, and work under `torch.func`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol

import torch
from torch.fft import fftfreq, fftshift, ifftshift, rfftfreq

from .. import fft as plain
from .._scalars import integer
from ..fft._functions import FFT, HFFT, IFFT, IHFFT, IRFFT, RFFT, Family, one_length
from ..fft._operands import Integers, axis_list, integers
from ..fft._transform import Norm, norm_of
from ._linear import LinearMap, Tensor, uncompiled

__all__ = [
    "double_interior",
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hermitian_fill",
    "hermitian_fill_adjoint",
    "hfft",
    "hfft2",
    "hfftn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]


def _promoted(x: Tensor, to_complex: bool) -> Tensor:
    """Converts by PyTorch's rules and with its operations, so that gradients follow."""
    if not isinstance(x, torch.Tensor):
        raise ValueError(f"the input must be a tensor, but is {type(x).__name__}")
    is_whole = not (x.is_floating_point() or x.is_complex())
    dtype = torch.get_default_dtype() if is_whole else x.dtype
    return x.to(torch.promote_types(dtype, torch.complex64 if to_complex else torch.float32))


def _from_end(axes: Sequence[int], rank: int) -> list[int]:
    return [axis - rank if 0 <= axis < rank else axis for axis in axes]


@uncompiled
def _transformed(
    family: Family, x: Tensor, s: Integers | None, dim: Integers | None, norm: Norm
) -> Tensor:
    x = _promoted(x, family.kernel == "c2r")
    if family.is_identity(x.ndim, s, dim):
        norm_of(norm)
        return _promoted(x, True).clone()
    kernel, shape = family.kernel_for(x.is_complex()), tuple(x.shape)
    transform = plain.Transform(kernel, family.direction, shape, s, dim, norm)
    axes = _from_end(transform.axes, x.ndim)
    lengths = integers(s, "s")
    if kernel == "c2r" and lengths[-1:] == [-1]:  # SciPy reads this as the number of bins.
        lengths[-1] = max(2 * (shape[axes[-1]] - 1), 1)
        transform = plain.Transform(kernel, family.direction, shape, lengths, axes, norm)

    def transform_for(tensor: Tensor) -> plain.Transform:
        if tensor.ndim == len(shape):
            return transform
        batched = (*tensor.shape[: tensor.ndim - len(shape)], *shape)
        return plain.Transform(kernel, family.direction, batched, lengths or None, axes, norm)

    return LinearMap(
        lambda x: transform_for(x).apply(x, threads=torch.get_num_threads()),
        lambda g: transform_for(g).apply_adjoint(g, threads=torch.get_num_threads()),
    )(x)


class _OneAxis(Protocol):
    def __call__(
        self,
        input: Tensor,  # noqa: A002
        n: int | None = None,
        dim: int = -1,
        norm: Norm = None,
    ) -> Tensor: ...


class _ManyAxes(Protocol):
    def __call__(
        self,
        input: Tensor,  # noqa: A002
        s: Integers | None = None,
        dim: Integers | None = ...,
        norm: Norm = None,
    ) -> Tensor: ...


def _functions(family: Family) -> tuple[_OneAxis, _ManyAxes, _ManyAxes]:
    def one_axis(
        input: Tensor,  # noqa: A002
        n: int | None = None,
        dim: int = -1,
        norm: Norm = None,
    ) -> Tensor:
        return _transformed(family, input, one_length(n), integer(dim, "dim"), norm)

    def many_axes(default: tuple[int, ...] | None) -> _ManyAxes:
        def function(
            input: Tensor,  # noqa: A002
            s: Integers | None = None,
            dim: Integers | None = default,
            norm: Norm = None,
        ) -> Tensor:
            return _transformed(family, input, s, dim, norm)

        return function

    functions = one_axis, many_axes((-2, -1)), many_axes(None)
    for function, suffix in zip(functions, ("", "2", "n"), strict=True):
        details = f"It takes the arguments of `torch.fft.{family.name}{suffix}`, except `out`."
        family.named(function, suffix, __name__, details)
    return functions


fft, fft2, fftn = _functions(FFT)
ifft, ifft2, ifftn = _functions(IFFT)
rfft, rfft2, rfftn = _functions(RFFT)
irfft, irfft2, irfftn = _functions(IRFFT)
hfft, hfft2, hfftn = _functions(HFFT)
ihfft, ihfft2, ihfftn = _functions(IHFFT)


def _spectrum(x: Tensor, axes: Integers | None, dim: Integers | None) -> tuple[Tensor, list[int]]:
    """The axes are checked now, as a batch axis would let a wrong one pass."""
    if axes is not None and dim is not None:
        raise ValueError("dim is PyTorch's name for axes; give only one")
    x = _promoted(x, True)
    listed = axis_list(axes if dim is None else dim) or list(range(x.ndim))
    return x, _from_end(plain.Transform("c2c", "forward", [1] * x.ndim, axes=listed).axes, x.ndim)


def _bound(operation: Callable[..., Tensor], *arguments: object) -> Callable[[Tensor], Tensor]:
    return lambda x: operation(x, *arguments, threads=torch.get_num_threads())


@uncompiled
def hermitian_fill(
    half: Tensor, n: int, axes: Integers | None = None, *, dim: Integers | None = None
) -> Tensor:
    """See `amorpha.fft.hermitian_fill`."""
    half, axes = _spectrum(half, axes, dim)
    fill, adjoint = (
        _bound(plain.hermitian_fill, n, axes),
        _bound(plain.hermitian_fill_adjoint, axes),
    )
    return LinearMap(fill, adjoint)(half)


@uncompiled
def hermitian_fill_adjoint(
    full: Tensor, axes: Integers | None = None, *, dim: Integers | None = None
) -> Tensor:
    """See `amorpha.fft.hermitian_fill_adjoint`."""
    full, axes = _spectrum(full, axes, dim)
    fill = _bound(plain.hermitian_fill, full.shape[axes[-1]], axes)
    return LinearMap(_bound(plain.hermitian_fill_adjoint, axes), fill)(full)


@uncompiled
def double_interior(
    half: Tensor, n: int, axes: Integers | None = None, *, dim: Integers | None = None
) -> Tensor:
    """See `amorpha.fft.double_interior`."""
    half, axes = _spectrum(half, axes, dim)
    double = _bound(plain.double_interior, n, axes)
    return LinearMap(double, double)(half)
