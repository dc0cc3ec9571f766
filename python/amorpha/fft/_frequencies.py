"""The frequencies of a spectrum's bins, and their order."""

from __future__ import annotations

import itertools
import math
import sys
from functools import lru_cache
from typing import Any

import numpy as np

from .._arrays import Array, as_array, copied, library_of
from .._scalars import positive_integer
from .._tensors import refuse_tracked
from ._operands import Integers, axes_from_end, axis_list, is_empty


def _step(d: Any) -> float:
    refuse_tracked(d, "d")
    try:
        if math.isfinite(d) and d != 0:
            return float(d)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"d is {d!r}, but must be one finite real number, and not 0")


def _frequencies(n: int, d: float, xp: Any, device: object, is_half: bool) -> Array:
    n = positive_integer(n, "n")
    cycles = np.arange(n // 2 + 1 if is_half else n, dtype=np.float64)
    if not is_half:
        cycles[n - n // 2 :] = np.arange(-(n // 2), 0)
    frequencies = np.multiply(cycles, 1.0 / (n * _step(d)), cycles)
    if xp is None or xp is np:
        if device not in (None, "cpu"):
            raise ValueError(f"device is {device!r}, but NumPy has only 'cpu'; pass xp as well")
        return frequencies
    if not hasattr(xp, "asarray"):
        raise ValueError(f"xp is {xp!r}, but must be an array library, such as the module torch")
    return xp.asarray(frequencies) if device is None else xp.asarray(frequencies, device=device)


def fftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: object = None) -> Array:
    """The frequency of each bin for n samples that lie d apart, in cycles per unit.

    `xp` is the library of the result, such as ``torch``, and `device` one of its devices.
    """
    return _frequencies(n, d, xp, device, is_half=False)


def rfftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: object = None) -> Array:
    """As `fftfreq`, for a half spectrum."""
    return _frequencies(n, d, xp, device, is_half=True)


@lru_cache(maxsize=256)
def _blocks(shape: tuple[int, ...], axes: tuple[int, ...], sign: int) -> list[tuple[Any, ...]]:
    """Where each block of a shift goes, and where it comes from."""
    parts = [[(slice(None), slice(None))] for _ in shape]
    for axis in axes:
        if shift := sign * (shape[axis] // 2):
            parts[axis] = [(slice(shift, None), slice(-shift)), (slice(shift), slice(-shift, None))]
    return [tuple(zip(*block, strict=True)) for block in itertools.product(*parts)]


def _shifted(x: Array, axes: Integers | None, sign: int) -> Array:
    library = library_of(x)
    x = x if library == "torch" else as_array(x, "x")
    given = list(range(x.ndim)) if axes is None else [] if is_empty(axes) else axis_list(axes)
    given = axes_from_end(given, x.ndim)
    if not given:
        return copied(x)
    if library != "numpy" or len(given) > 4:
        return sys.modules[library].roll(x, [sign * (x.shape[axis] // 2) for axis in given], given)
    # NumPy's roll does the same, but finding the blocks takes most of a small array's time.
    shifted = np.empty_like(x)
    for to, source in _blocks(x.shape, tuple(given), sign):
        shifted[to] = x[source]
    return shifted


def fftshift(x: Array, axes: Integers | None = None) -> Array:
    """Moves frequency 0 to the middle of each of the axes. `x` may have any element type."""
    return _shifted(x, axes, 1)


def ifftshift(x: Array, axes: Integers | None = None) -> Array:
    """Undoes `fftshift`."""
    return _shifted(x, axes, -1)
