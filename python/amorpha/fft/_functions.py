"""SciPy's 18 transforms."""

from __future__ import annotations

import os
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from .._arrays import Array, Home, Placement, copied
from .._scalars import integer, positive_integer
from ._operands import Call, Integers, array_of, axis_list, integers, is_complex, is_empty
from ._transform import Direction, Kernel, Norm, Transform, call_of, checked_norm

_ARGUMENTS = """
    x: A NumPy, PyTorch or CuPy array. Single and half precision give single; all else double.
    {}
    norm: "backward" or None, "ortho" or "forward": the direction that is scaled.
    overwrite_x: Has no effect, as `x` is never changed.
    workers: SciPy's name for `threads`. Negative numbers count back from all cores.
    plan: Must be None; plans are cached.
    device: None runs where `x` lives; "cuda" moves host data there and back.
    threads: On the CPU; all by default."""
_ONE_AXIS = """n: The length of the transform, to which `x` is cropped or padded with zeros.
    axis: The axis to transform."""
_MANY_AXES = """s: The length on each axis, to which `x` is cropped or padded; -1 keeps x's.
    axes: Distinct axes in any order; a half spectrum is halved on the last."""


class Family(NamedTuple):
    """The three functions that differ only in their axes."""

    name: str
    kernel: Kernel
    direction: Direction
    summary: str

    def kernel_for(self, complex_input: bool) -> Kernel:
        return "r2c_full" if self.kernel == "c2c" and not complex_input else self.kernel

    def is_identity(self, rank: int, s: Integers | None, axes: Integers | None) -> bool:
        """A complex transform over no axes."""
        if self.kernel != "c2c":
            return False
        if s is None and axes is None:
            return rank == 0
        return (s is None or is_empty(s)) and (axes is None or is_empty(axes))

    def named(self, function: Any, suffix: str, module: str, details: str) -> Any:
        function.__name__ = function.__qualname__ = self.name + suffix
        function.__module__ = module
        function.__doc__ = f"{self.summary}\n\n{details}"
        return function


_HALF = "By default, m bins on the last axis give 2(m − 1) points, and one bin gives one."
FFT = Family("fft", "c2c", "forward", "The full spectrum of real or complex data.")
IFFT = Family("ifft", "c2c", "inverse", "The inverse of the full spectrum.")
RFFT = Family("rfft", "r2c", "forward", "The half spectrum of real data.")
IRFFT = Family("irfft", "c2r", "inverse", f"Real data from their half spectrum. {_HALF}")
HFFT = Family("hfft", "c2r", "forward", f"The real spectrum of half a Hermitian signal. {_HALF}")
IHFFT = Family("ihfft", "r2c", "inverse", "Half the Hermitian signal that has this real spectrum.")


def _thread_count(workers: int, threads: int | None) -> int:
    if threads is not None:
        raise ValueError("workers and threads mean the same; give only one")
    workers = integer(workers, "workers")
    if workers <= 0:
        cores = os.cpu_count() or 1  # It reads a file, which takes longer than a short transform.
        if not -cores <= workers < 0:
            raise ValueError(f"workers is {workers}, but must be positive, or from -1 to -{cores}")
        workers += 1 + cores
    return min(workers, 1024)


@lru_cache(maxsize=256)
def _call_for(
    family: Family,
    home: Home,
    dtype: object,
    shape: tuple[int, ...],
    s: tuple[int, ...] | None,
    axes: tuple[int, ...] | None,
    norm: Norm,
) -> Call:
    """The key must hold checked values only, as 1.0 and True would find what 1 has left."""
    kernel = family.kernel_for(is_complex(dtype))
    return call_of(Transform(kernel, family.direction, shape, s, axes, norm), home, dtype)


def _transformed(
    family: Family | None,
    x: Array,
    s: tuple[int, ...] | None,
    axes: tuple[int, ...] | None,
    norm: Norm,
    workers: int | None,
    plan: None,
    device: object,
    threads: int | None,
) -> Array:
    """`x` is what `array_of` gave. No family stands for a transform over no axes."""
    if plan is not None:
        raise ValueError("plan must be None; plans are made and cached for you")
    if workers is not None:
        threads = _thread_count(workers, threads)
    norm = checked_norm(norm)
    if family is None:
        # Nothing is computed, but bad arguments are refused all the same.
        is_complex(x.dtype), Placement(x, device, threads)
        return copied(x)
    call = _call_for(family, Home.of(x), x.dtype, x.shape, s, axes, norm)
    return call.run(x, None, device, threads)


class OneAxis(Protocol):
    def __call__(
        self,
        x: Array,
        n: int | None = None,
        axis: int = -1,
        norm: Norm = "backward",
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        device: object = None,
        threads: int | None = None,
    ) -> Array: ...


class ManyAxes(Protocol):
    def __call__(
        self,
        x: Array,
        s: Integers | None = None,
        axes: Integers | None = ...,
        norm: Norm = "backward",
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        device: object = None,
        threads: int | None = None,
    ) -> Array: ...


def _many_axes(family: Family, default_axes: tuple[int, ...] | None) -> ManyAxes:
    def function(
        x: Array,
        s: Integers | None = None,
        axes: Integers | None = default_axes,
        norm: Norm = "backward",
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        device: object = None,
        threads: int | None = None,
    ) -> Array:
        x = array_of(x, "x")
        if family.is_identity(x.ndim, s, axes):
            return _transformed(None, x, None, None, norm, workers, plan, device, threads)
        s = None if s is None else tuple(integers(s, "s"))
        axes = default_axes if axes is default_axes else tuple(axis_list(axes)) or None
        return _transformed(family, x, s, axes, norm, workers, plan, device, threads)

    details = "Args:" + _ARGUMENTS.format(_MANY_AXES)
    family.named(function, "2" if default_axes else "n", "amorpha.fft", details)
    return function


def _functions(family: Family) -> tuple[OneAxis, ManyAxes, ManyAxes]:
    def function(
        x: Array,
        n: int | None = None,
        axis: int = -1,
        norm: Norm = "backward",
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        device: object = None,
        threads: int | None = None,
    ) -> Array:
        s = None if n is None else (positive_integer(n, "n"),)  # Only in s does -1 keep a length.
        x, axes = array_of(x, "x"), (integer(axis, "axis", 31),)
        return _transformed(family, x, s, axes, norm, workers, plan, device, threads)

    family.named(function, "", "amorpha.fft", "Args:" + _ARGUMENTS.format(_ONE_AXIS))
    return function, _many_axes(family, (-2, -1)), _many_axes(family, None)


fft, fft2, fftn = _functions(FFT)
ifft, ifft2, ifftn = _functions(IFFT)
rfft, rfft2, rfftn = _functions(RFFT)
irfft, irfft2, irfftn = _functions(IRFFT)
hfft, hfft2, hfftn = _functions(HFFT)
ihfft, ihfft2, ihfftn = _functions(IHFFT)
