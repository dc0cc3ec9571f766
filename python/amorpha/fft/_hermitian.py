"""Between half and full spectra of real data.

The last of `axes` is L, where the real data have length n and the half spectrum n // 2 + 1 bins.
−k negates the index on each of the axes. A bin is interior if 0 < 2 k_L < n. None stands for all
axes. Each operation is one pass, with the same bits on every device.
"""

from __future__ import annotations

from functools import partial

from .._arrays import Array, Home, Placement
from .._core import fft as native
from .._scalars import integer
from ._operands import Integers, array_of, axis_list, compute, writable


def hermitian_fill(
    half: Array,
    n: int,
    axes: Integers | None = None,
    *,
    out: Array = None,
    device: object = None,
    threads: int | None = None,
) -> Array:
    """The full spectrum: half[k] where that is stored, and conj(half[−k]) beyond."""
    half, axes = array_of(half, "half"), axis_list(axes)
    shape = native.full_shape(tuple(half.shape), integer(n, "n"), axes)
    operation = partial(native.hermitian_fill, axes)
    return compute(operation, half, "half", shape, out, device, threads)


def hermitian_fill_in_place(
    full: Array, axes: Integers | None = None, *, threads: int | None = None
) -> None:
    """Completes a spectrum whose first n // 2 + 1 bins on the last of the axes are there."""
    home = Home.of(array_of(full, "full"))
    placement = Placement(home, None, threads)
    operand = writable(full, "full", home, placement)
    native.hermitian_fill_in_place(axis_list(axes), placement.executor, operand)


def hermitian_fill_adjoint(
    full: Array,
    axes: Integers | None = None,
    *,
    out: Array = None,
    device: object = None,
    threads: int | None = None,
) -> Array:
    """A half spectrum: full[k] + conj(full[−k]) on interior bins, and full[k] on the rest."""
    full, axes = array_of(full, "full"), axis_list(axes)
    shape = native.half_shape(tuple(full.shape), axes)
    operation = partial(native.hermitian_fill_adjoint, axes)
    return compute(operation, full, "full", shape, out, device, threads)


def double_interior(
    half: Array,
    n: int,
    axes: Integers | None = None,
    *,
    out: Array = None,
    device: object = None,
    threads: int | None = None,
) -> Array:
    """The half spectrum with its interior bins doubled. `out` may be `half`.

    The adjoint of `irfftn` and sums over a spectrum need this. It is not the adjoint of the fill.
    """
    half = array_of(half, "half")
    operation = partial(native.double_interior, integer(n, "n"), axis_list(axes))
    return compute(operation, half, "half", tuple(half.shape), out, device, threads)
