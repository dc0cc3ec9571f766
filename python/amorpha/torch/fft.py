"""`torch.fft`'s transforms, and the Hermitian operations, with gradients at half-spectrum cost.

They have derivatives of all orders in both modes, work under `torch.func`, and can be traced,
exported and compiled. The code here is what PyTorch traces, so it calls nothing of the C++ side.
"""

from __future__ import annotations

from typing import Protocol

import torch
from torch.fft import fftfreq, fftshift, ifftshift, rfftfreq

from .._scalars import choice, integer
from ..fft._functions import FFT, HFFT, IFFT, IHFFT, IRFFT, RFFT, Family
from ..fft._operands import Integers, axes_from_end, axis_list, integers
from ..fft._transform import Norm
from . import _fft_operators as operators
from ._linear import Tensor
from ._sizes import are_traced, as_tensors, size_of, traced_doubling, traced_fill, traced_transform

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


def _chosen_axes(dim: Integers | None, rank: int, count: int) -> list[int]:
    """By default the last `count`. They are checked now, as a batch axis would let one pass."""
    axes = axis_list(dim) or list(range(-min(count, rank), 0))
    if not axes:
        raise ValueError("the input has no axis to transform")
    return axes_from_end(axes, rank)


def _transformed(
    family: Family, x: Tensor, s: Integers | None, dim: Integers | None, norm: Norm
) -> Tensor:
    x = _promoted(x, family.kernel == "c2r")
    scaling = choice("norm", "backward" if norm is None else norm, ("backward", "ortho", "forward"))
    if family.is_identity(x.ndim, s, dim):
        return _promoted(x, True).clone()
    lengths = integers(s, "s", size_of)
    axes = _chosen_axes(dim, x.ndim, len(lengths) or x.ndim)
    if lengths and len(lengths) != len(axes):
        raise ValueError(f"s has {len(lengths)} lengths for {len(axes)} axes; give one for each")
    kernel = family.kernel_for(x.is_complex())
    if are_traced(lengths):
        return traced_transform(x, kernel, family.direction, as_tensors(lengths), axes, scaling)
    return operators.transform(x, kernel, family.direction, lengths, axes, scaling)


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
        s = None if n is None else [size_of(n, "n")]
        if s and not are_traced(s) and s[0] < 1:
            raise ValueError(f"n is {n}, but must be at least 1")
        return _transformed(family, input, s, integer(dim, "dim"), norm)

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
    if axes is not None and dim is not None:
        raise ValueError("dim is PyTorch's name for axes; give only one")
    x = _promoted(x, True)
    return x, _chosen_axes(axes if dim is None else dim, x.ndim, x.ndim)


def hermitian_fill(
    half: Tensor, n: int, axes: Integers | None = None, *, dim: Integers | None = None
) -> Tensor:
    """See `amorpha.fft.hermitian_fill`."""
    half, axes = _spectrum(half, axes, dim)
    n = size_of(n, "n")
    return (traced_fill if are_traced([n]) else operators.hermitian_fill)(half, n, axes)


def hermitian_fill_adjoint(
    full: Tensor, axes: Integers | None = None, *, dim: Integers | None = None
) -> Tensor:
    """See `amorpha.fft.hermitian_fill_adjoint`."""
    return operators.hermitian_fill_adjoint(*_spectrum(full, axes, dim))


def double_interior(
    half: Tensor, n: int, axes: Integers | None = None, *, dim: Integers | None = None
) -> Tensor:
    """See `amorpha.fft.double_interior`."""
    half, axes = _spectrum(half, axes, dim)
    n = size_of(n, "n")
    return (traced_doubling if are_traced([n]) else operators.double_interior)(half, n, axes)
