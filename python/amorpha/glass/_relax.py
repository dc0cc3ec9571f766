"""Minimising the energy."""

from __future__ import annotations

from typing import Any

from .._arrays import Array
from .._core import glass as native
from .._inputs import Periodic
from .._scalars import integer, real
from ._solid import Configuration, Potential, Relaxed, Solid


def relax(
    positions: Configuration,
    potential: Potential,
    *,
    cell: Any = None,
    periodic: Periodic | None = None,
    types: Array = None,
    diameters: Array = None,
    force_tolerance: float | None = None,
    max_steps: int = 1_000_000,
    device: object = None,
    threads: int | None = None,
) -> Relaxed:
    """Moves the particles downhill to a local minimum of the energy, in the fixed cell.

    The other arguments are those of `moduli`.

    Args:
        force_tolerance: The largest force component to end with. By default it is 1e-10 of the
            root-mean-square force of a pair, or what rounding leaves if that is more.

    Raises:
        NotConvergedError
    """
    solid = Solid(positions, potential, cell, periodic, types, diameters, device, threads)
    tolerance = None if force_tolerance is None else real(force_tolerance, "force_tolerance")
    fields = native.relax(*solid.arguments, tolerance, integer(max_steps, "max_steps"))
    return Relaxed(**solid.give(fields), _given=solid.given)
