"""The spatial correlation of a per-particle field."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

import numpy as np

from .._arrays import Array, as_array, dtype_name, on_host
from .._describe import summarized
from .._fields import values_on
from .._frames import Source, frames_of
from .._inputs import Periodic, framed
from .._local_strain import LocalStrain
from .._results import DataFrame, data_frame, grid_columns
from .._runner import average
from .._scalars import choice
from .._supply import Sample, sample_of
from .._trajectory import Frame
from ._structure_factor import Plane


@summarized
class Correlation(NamedTuple):
    """The spatial correlation of a field, from `correlate`.

    Values are NaN at distances that no pair has.
    """

    r: Array  #: (bins + 1,), from 0 to rmax.
    radial: Array  #: The average over a circle or sphere.
    cos4: Array  #: The average of C cos 4θ over a circle in the plane.
    axis: Array  #: (2 pixels + 1,), from −rmax to rmax.
    map: Array  #: ``map[i, j]`` is C at ``(axis[i], axis[j])`` in the plane.
    length: float  #: Where `radial` first falls to 1/e of its start; NaN if it does not.
    smoothing: float
    plane: Plane

    def _columns(self, part: str) -> dict[str, Array]:
        radial = on_host(self.radial, "radial")
        values = on_host(self.map, "map").ravel() if part == "map" else radial
        both = {"correlation": values, "normalized": values / radial[0]}
        if part == "map":
            return grid_columns(self.plane, self.axis) | both
        rest = {"cos4": on_host(self.cos4, "cos4")}
        rest["correlation_length"] = np.full(len(radial), self.length)
        return {"r": on_host(self.r, "r")} | both | rest

    def to_pandas(self, part: Literal["curves", "map"] = "curves") -> DataFrame:
        """Either table of ``amorpha correlate``."""
        return data_frame(self._columns(choice("part", part, ("curves", "map"))))


def _column(source: Array | Frame, given: Array | str) -> Array:
    if not isinstance(given, str):
        return given
    columns: dict[str, Array] = {}
    if isinstance(source, Frame):
        own = dict(zip("xyz", source.positions.T, strict=False), id=source.ids, type=source.types)
        columns = {name: own[name] for name in own if own[name] is not None} | source.columns
    if given not in columns:
        raise ValueError(f"there is no column {given!r}; there are {list(columns)}")
    return columns[given]


def _flags(selected: Array) -> Array:
    """Files store flags as numbers. Others than 0 and 1 are more likely rows or weights."""
    is_masked = isinstance(selected, np.ma.MaskedArray)
    selected = as_array(selected.filled(0) if is_masked else selected, "selected")
    if dtype_name(selected) != "bool" and not ((selected == 0) | (selected == 1)).all():
        raise ValueError("selected must hold a flag for each particle: booleans, or 0 and 1")
    return selected != 0


def _columns(source: Array | Frame, name: str, values: Any, selected: Any) -> dict[str, Array]:
    """The field under `name`, and the columns by which the runner leaves particles out."""
    chosen = None if selected is None else _flags(_column(source, selected))
    values, chosen = values_on(source, values, None, chosen)
    field = _column(source, values)
    columns = dict(source.columns) if selected is None and isinstance(values, str) else {}
    if chosen is not None:
        columns["valid"] = chosen
    if isinstance(field, np.ma.MaskedArray):
        field, unmasked = field.data, ~np.ma.getmaskarray(field)
        valid = np.asarray(columns.get("valid", unmasked).tolist()) != 0
        columns["valid"] = valid & unmasked if valid.shape == unmasked.shape else valid
    return columns | {name: field}


def _is_one_field(values: Any) -> bool:
    """Rather than an array for each frame."""
    if hasattr(values, "ndim"):
        return bool(values.ndim == 1 and values.dtype != object)
    return isinstance(values, list | tuple) and bool(values) and np.isscalar(values[0])


def _paired(items: Iterable[Any], arrays: Any, name: str) -> Iterator[tuple[Any, Any]]:
    if arrays is None or isinstance(arrays, str):
        yield from ((item, arrays) for item in items)
        return
    for item, array in zip_longest(items, arrays if isinstance(arrays, Iterable) else ()):
        if item is None or array is None or np.isscalar(array):
            raise ValueError(f"{name} must have one array for each frame, or name a column")
        yield item, array


def correlate(
    positions: Source,
    values: Array | str,
    *,
    cell: Any = None,
    periodic: Periodic | None = None,
    selected: Array | str = None,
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
            does not vary, or no particle is selected, are left out.
        values: (n,), one such array for each frame, or the name of a column. With a name, a
            column ``valid`` is the default of `selected`. Masked values are left out. A
            `LocalStrain` stands for the D²min of its valid particles, matched to the frame by id.
        selected: The particles that count, such as `LocalStrain.valid`: booleans or 0 and 1,
            given in any of those ways.
        rmax: By default, half the first frame's least width.
        smoothing: The standard deviation of the Gaussian G; by default half a particle spacing.
        bins, pixels: The steps from 0 to `rmax` of the curves and of the map.
        plane: Of the map and of θ.
        tolerance: Of each sum, relative to its value at r = 0.

    Warns:
        InputWarning: If the length is under twice the smoothing, near that of uncorrelated values.
    """
    if values is None:
        raise ValueError("values is None, but must be an array or the name of a column")
    if isinstance(values, LocalStrain) or _is_one_field(values):
        positions = framed(positions, cell)  # A universe or pipeline is then the frame it is on.
    is_series, frames = frames_of(positions, cell)
    name = values if isinstance(values, str) and selected is None else "values"

    def samples() -> Iterator[Sample]:
        cases: Iterable[Any] = (((frame, values), selected) for frame in frames)
        if is_series:
            cases = _paired(_paired(frames, values, "values"), selected, "selected")
        for (frame, field), chosen in cases:
            given, columns = sample_of(frame, cell, periodic), _columns(frame, name, field, chosen)
            if is_series:  # The first frame says which columns are read.
                columns.setdefault("valid", np.ones(len(given.positions), dtype=bool))
            yield Sample(given, columns)

    options: dict[str, Any] = {"rmax": rmax, "smoothing": smoothing, "bins": bins, "pixels": pixels}
    options |= {"field": name, "plane": plane, "tolerance": tolerance}
    tables, give = average("correlate", samples(), device, threads, **options)
    r, radial, _, cos4, lengths = tables["correlation"]["columns"].values()
    _, across, pixel_values, _ = tables["correlation_map"]["columns"].values()
    side = math.isqrt(len(across))
    arrays = map(give, (r, radial, cos4, across[:side], pixel_values.reshape(side, side)))
    return Correlation._make(
        [*arrays, float(lengths[0]), tables["correlation"]["chosen"]["smoothing"], plane]
    )
