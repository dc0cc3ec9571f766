"""The static structure factor."""

from __future__ import annotations

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array, Placement, as_array, library_of
from .._core import glass as native
from .._describe import summarized
from .._inputs import Particles, Periodic
from ._arguments import (
    Plane,
    Source,
    count_or_zero,
    frames_of,
    periodic_sample_of,
    plane_of,
    positive,
)


@summarized
class StructureFactor(NamedTuple):
    """For shells the arrays have one axis. In a plane, ``total[i, j]`` is at ``(q[i], q[j])``."""

    q: Array  #: The mean |q| of each shell, or the pixels' middles along either axis.
    total: Array  #: The mean of |f(q)|²/N; NaN where there is no wavevector.
    modes: Array  #: The number of wavevectors, over all frames.
    partial: dict[tuple[Any, Any], Array]  #: By ordered pair of types; they add up to `total`.
    plane: Plane | None


def _host_types(given: Particles) -> Array:
    if given.types is None:
        raise ValueError("partial structure factors need the particles' types")
    types = as_array(given.types, "types")
    if tuple(types.shape) != (len(given.positions),):
        raise ValueError(
            f"types has shape {tuple(types.shape)}, but there are {len(given.positions)} particles"
        )
    library = library_of(types)
    return (
        types.cpu().numpy() if library == "torch" else types.get() if library == "cupy" else types
    )


def _codes(types: Array, names: Array) -> Array:
    if not (known := np.isin(types, names)).all():
        raise ValueError(f"the type {types[~known][0]} is not in the first frame")
    return np.searchsorted(names, types)


def structure_factor(
    positions: Source,
    *,
    qmax: float,
    cell: Any = None,
    periodic: Periodic | None = None,
    bins: int | None = None,
    plane: Plane | None = None,
    partial: bool = False,
    types: Array = None,
    tolerance: float = 1e-6,
    device: object = None,
    threads: int | None = None,
) -> StructureFactor:
    """S(q) by shell or in a plane.

    Args:
        positions: (n, 2) or (n, 3), a frame, or frames to average over, such as a trajectory.
        bins: Shells up to `qmax`, or pixels from 0 to `qmax`. By default as fine as the first
            cell allows, up to 200 shells or 100 pixels.
        plane: Gives square pixels in this plane, in 3D one pixel thick.
        partial: Also gives Re(fₐ conj f_b)/N for each pair of types. `types` implies it.
        types: Integers or labels; by default the frames' own.
        tolerance: As for `density_modes`.
    """
    samples = (
        periodic_sample_of(frame, cell, periodic, types) for frame in frames_of(positions)[1]
    )
    first = next(samples)
    placement = Placement(first.positions, device, threads)
    names = np.unique(_host_types(first)) if partial or types is not None else np.empty(0)
    average = None
    for given in itertools.chain([first], samples):
        frame = given.placed(
            placement, codes=_codes(_host_types(given), names) if len(names) else None
        )
        average = average or native.StructureFactorAverage(
            frame,
            positive(qmax, "qmax"),
            count_or_zero(bins, "bins"),
            None if plane is None else plane_of(plane),
            len(names),
            positive(tolerance, "tolerance"),
        )
        average.add(placement.executor, frame)
    assert average is not None
    q, modes, total, pairs = map(placement.give, average.result())
    shape = (len(total),) if plane is None else (math.isqrt(len(total)),) * 2
    by_pair = {
        (a, b): pairs[i, j].reshape(shape)
        for (i, a), (j, b) in itertools.product(enumerate(names.tolist()), repeat=2)
    }
    return StructureFactor(
        q[: shape[0], -1], total.reshape(shape), modes.reshape(shape), by_pair, plane
    )
