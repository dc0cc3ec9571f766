"""The values that are correlated, and the particles that count, frame by frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

import numpy as np

from .._arrays import Array, as_array, dtype_name
from .._trajectory import Frame
from ._arguments import Source, frames_of


def _columns(source: Array | Frame) -> dict[str, Array]:
    if not isinstance(source, Frame):
        return {}
    own = dict(zip("xyz", source.positions.T, strict=False), id=source.ids, type=source.types)
    return {name: values for name, values in own.items() if values is not None} | source.columns


def _column(source: Array | Frame, given: Array | str) -> Array:
    if not isinstance(given, str):
        return given
    columns = _columns(source)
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


def _counted(columns: dict[str, Array], field: str) -> Array:
    """Valid particles, without the rattlers for which amorpha moduli wrote zeros; None for all."""
    flags = []
    if field != "valid" and "valid" in columns:
        flags.append(columns["valid"] != 0)
    if field != "rattler" and {"rattler", "nonaffine_xy_x"} <= columns.keys():
        flags.append(columns["rattler"] == 0)
    return np.all(flags, axis=0) if flags else None


def _field(source: Array | Frame, values: Array | str, selected: Any) -> tuple[Array, Array]:
    if selected is None and isinstance(values, str) and isinstance(source, Frame):
        selected = _counted(source.columns, values)
    chosen = None if selected is None else _flags(_column(source, selected))
    field = _column(source, values)
    if isinstance(field, np.ma.MaskedArray):
        field, unmasked = field.data, ~np.ma.getmaskarray(field)
        if chosen is None:
            chosen = unmasked
        elif tuple(chosen.shape) == unmasked.shape:  # The caller refuses other shapes.
            chosen = np.asarray(chosen.tolist()) & unmasked
    field = as_array(field, "values")
    return (1 * field if dtype_name(field) == "bool" else field), chosen


def fields_of(source: Source, values: Any, selected: Any) -> Iterator[tuple[Any, Array, Array]]:
    """Each configuration, with its values and its flags or None."""
    is_series, frames = frames_of(source)

    def paired(items: Iterator[Any], arrays: Any, name: str) -> Iterator[tuple[Any, Any]]:
        if not is_series or arrays is None or isinstance(arrays, str):
            yield from ((item, arrays) for item in items)
            return
        for item, array in zip_longest(items, arrays if isinstance(arrays, Iterable) else ()):
            if item is None or array is None or np.isscalar(array):
                raise ValueError(f"{name} must have one array for each frame, or name a column")
            yield item, array

    for (frame, field), chosen in paired(paired(frames, values, "values"), selected, "selected"):
        yield frame, *_field(frame, field, chosen)
