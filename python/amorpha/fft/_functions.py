"""SciPy's 18 transforms."""

from __future__ import annotations

import os
from collections.abc import Sized
from typing import Any, NamedTuple, Protocol

from .._arrays import Array, Placement, copied
from .._scalars import integer, positive_integer
from ._operands import Integers, array_of, is_complex
from ._transform import Direction, Kernel, Norm, Transform, norm_of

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
        listed = [given for given in (s, axes) if given is not None]
        if not listed:
            return rank == 0
        return all(
            isinstance(given, Sized) and getattr(given, "ndim", 1) > 0 and len(given) == 0
            for given in listed
        )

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


def _thread_count(workers: int | None, threads: int | None) -> int | None:
    if workers is None:
        return threads
    if threads is not None:
        raise ValueError("workers and threads mean the same; give only one")
    cores = os.cpu_count() or 1
    workers = integer(workers, "workers")
    if workers == 0 or workers < -cores:
        raise ValueError(f"workers is {workers}, but must be positive, or from -1 to -{cores}")
    return min(workers if workers > 0 else workers + 1 + cores, 1024)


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
        if plan is not None:
            raise ValueError("plan must be None; plans are made and cached for you")
        x, threads = array_of(x, "x"), _thread_count(workers, threads)
        if family.is_identity(x.ndim, s, axes):
            # Nothing is computed, but bad arguments are refused all the same.
            is_complex(x), norm_of(norm), Placement(x, device, threads)
            return copied(x)
        kernel = family.kernel_for(is_complex(x))
        transform = Transform(kernel, family.direction, x.shape, s, axes, norm)
        return transform.apply(x, device=device, threads=threads)

    details = "Args:" + _ARGUMENTS.format(_MANY_AXES)
    family.named(function, "2" if default_axes else "n", "amorpha.fft", details)
    return function


def _functions(family: Family) -> tuple[OneAxis, ManyAxes, ManyAxes]:
    general = _many_axes(family, None)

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
        n = None if n is None else positive_integer(n, "n")  # Only in s does -1 keep a length.
        axis = integer(axis, "axis")
        return general(x, n, axis, norm, False, workers, plan=plan, device=device, threads=threads)

    family.named(function, "", "amorpha.fft", "Args:" + _ARGUMENTS.format(_ONE_AXIS))
    return function, _many_axes(family, (-2, -1)), general


fft, fft2, fftn = _functions(FFT)
ifft, ifft2, ifftn = _functions(IFFT)
rfft, rfft2, rfftn = _functions(RFFT)
irfft, irfft2, irfftn = _functions(IRFFT)
hfft, hfft2, hfftn = _functions(HFFT)
ihfft, ihfft2, ihfftn = _functions(IHFFT)
