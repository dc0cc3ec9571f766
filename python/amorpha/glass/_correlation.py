"""The spatial correlation of a per-particle field."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from .._arrays import Array, Placement
from .._core import glass as native
from .._inputs import Periodic, particles
from .._trajectory import Frame
from ._arguments import Plane, Source, count_or_zero, frames_of, per_particle, plane_of, positive


class Correlation(NamedTuple):
    """Values are NaN at distances that no pair has."""

    r: Array  #: (bins + 1,), from 0 to rmax.
    radial: Array  #: The average over a circle or sphere.
    cos4: Array  #: The average of C cos 4θ over a circle in the plane.
    axis: Array  #: (2 pixels + 1,), from −rmax to rmax.
    map: Array  #: ``map[i, j]`` is C at ``(axis[i], axis[j])`` in the plane.
    length: float  #: Where `radial` first falls to 1/e of its start; NaN if it does not.
    smoothing: float
    plane: Plane


def _fields(source: Source, values: Any, selected: Any) -> Iterator[tuple[Any, Array, Array]]:
    """Each configuration, with its values and selection."""
    is_series, frames = frames_of(source)

    def paired(items: Iterator[Any], arrays: Any, name: str) -> Iterator[tuple[Any, Any]]:
        if not is_series or arrays is None or isinstance(arrays, str):
            yield from ((item, arrays) for item in items)
            return
        for item, array in zip_longest(items, arrays):
            if item is None or array is None:
                raise ValueError(f"{name} must have one array for each frame")
            yield item, array

    for (frame, field), chosen in paired(paired(frames, values, "values"), selected, "selected"):
        if not isinstance(values, str):
            yield frame, field, chosen
            continue
        columns = frame.columns if isinstance(frame, Frame) else {}
        if values not in columns:
            raise ValueError(f"there is no column {values!r}; there are {list(columns)}")
        if chosen is None and values != "valid" and "valid" in columns:
            chosen = columns["valid"] != 0
        yield frame, columns[values], chosen


def correlate(
    positions: Source,
    values: Array | str,
    *,
    cell: Any = None,
    periodic: Periodic | None = None,
    selected: Array = None,
    rmax: float | None = None,
    smoothing: float | None = None,
    bins: int | None = None,
    pixels: int | None = None,
    plane: Plane = "xy",
    tolerance: float = 1e-6,
    device: object = None,
    threads: int | None = None,
) -> Correlation:
    """C(r) = Σᵢⱼ δfᵢ δfⱼ G(r − rᵢⱼ) / Σᵢⱼ G(r − rᵢⱼ), with δf the field less its frame's mean.

    The sums include i = j and periodic images. Open axes are not wrapped.

    Args:
        positions: (n, 2) or (n, 3), a frame, or frames to average over. Those in which the field
            does not vary are left out.
        values: (n,), one such array for each frame, or the name of a column. With a name, a
            column ``valid`` is the default of `selected`.
        selected: The particles that count, such as `LocalStrain.valid`; likewise for each frame.
        rmax: By default, half the first frame's least width.
        smoothing: The standard deviation of the Gaussian G; by default half a particle spacing.
        bins, pixels: The steps from 0 to `rmax` of the curves and of the map.
        plane: Of the map and of θ.
        tolerance: Of each sum, relative to its value at r = 0.
    """
    options = native.CorrelationOptions(
        0.0 if rmax is None else positive(rmax, "rmax"),
        0.0 if smoothing is None else positive(smoothing, "smoothing"),
        count_or_zero(bins, "bins"),
        True,
        count_or_zero(pixels, "pixels"),
        plane_of(plane),
        positive(tolerance, "tolerance"),
    )
    if values is None:
        raise ValueError("values is None, but must be an array or the name of a column")
    placement = average = None
    for source, field, chosen in _fields(positions, values, selected):
        given = particles(source, "positions", cell=cell, periodic=periodic)
        placement = placement or Placement(given.positions, device, threads)
        frame = given.placed(placement)
        chosen = per_particle(placement, given, chosen, "bool", "selected")
        field = per_particle(placement, given, field, "float64", "values")
        average = average or native.CorrelationAverage(placement.executor, frame, chosen, options)
        average.add(placement.executor, frame, field, chosen)
    assert placement is not None
    assert average is not None
    results, length = average.result(placement.executor)
    r, radial, cos4, axis, pixel_values = map(placement.give, results)
    return Correlation(r, radial, cos4, axis, pixel_values, length, average.smoothing, plane)
