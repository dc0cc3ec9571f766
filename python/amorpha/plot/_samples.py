"""One per-particle field of one frame, from a file or from memory."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import HOST, Array, Placement, as_array, dtype_name, gpu_of
from .._errors import FormatError
from .._strain import LocalStrain
from .._trajectory import Frame, Path, Reals, read
from ._selection import Frames, select
from ._tables import Columns, Table, require_column
from ._vectors import default_field, parts_of, vector_of, with_length

_MEASURES = ("d2min", "shear_strain", "volumetric_strain", "neighbors", "valid")


@dataclass(frozen=True, eq=False)
class Sample:
    place: str  #: Leads each message.
    field: str
    columns: Columns
    number: int | None = None  #: The frame's.
    frame: Frame | None = None  #: Tables and arrays have none.

    def __post_init__(self) -> None:
        require_column(self.place, self.field, self.columns)

    @property
    def is_text(self) -> bool:
        return self.columns[self.field].dtype.kind in "USO"

    @cached_property
    def values(self) -> NDArray[Any]:
        return self.columns[self.field].astype(str if self.is_text else float)

    @cached_property
    def valid(self) -> NDArray[np.bool_]:
        """False where the fit is underdetermined, the value is not finite, and for rattlers."""
        valid = np.full(len(self.values), True) if self.is_text else np.isfinite(self.values)
        if self.field not in ("valid", "neighbors", "type", "rattler"):
            valid &= self.columns.get("valid", 1) != 0
            valid &= self.columns.get("rattler", 0) == 0
        return valid

    @property
    def title(self) -> str:
        step = self.frame.step if self.frame else self.columns.get("step", [None])[0]
        parts = {"frame": self.number, "step": step}
        return ", ".join(f"{name} {int(n)}" for name, n in parts.items() if n is not None)

    def vectors(self, pattern: str) -> Reals | None:
        """The two or three columns that a pattern such as "{}0" names, if they are there."""
        names = [pattern.format(axis) for axis in "xyz"]
        if names[0] not in self.columns or names[1] not in self.columns:
            return None
        parts = [self.columns[name] for name in names if name in self.columns]
        return np.column_stack(parts).astype(float)


def on_host(array: Array, name: str) -> NDArray[Any]:
    array = as_array(array, name)
    if gpu_of(array) != HOST:
        array = Placement(np.empty(0), None, None).take(array, dtype_name(array), name)
    return np.asarray(array)


def _split(vectors: NDArray[Any], pattern: str) -> Columns:
    return {pattern.format(axis): part for axis, part in zip("xyz", vectors.T, strict=False)}


def _frame_columns(frame: Frame) -> Columns:
    types = {} if frame.types is None else {"type": frame.types}
    return {"id": frame.ids, **types, **_split(frame.positions, "{}"), **frame.columns}


def _number_of(frame: Frame) -> int:
    numbers = frame.columns.get("frame", np.empty(0))
    return int(numbers[0]) if len(numbers) else frame.index


def _strain_columns(strain: LocalStrain) -> Columns:
    columns = {name: on_host(getattr(strain, name), name) for name in _MEASURES}
    for axis, row in zip("xyz", on_host(strain.gradient, "gradient").swapaxes(0, 1), strict=False):
        columns |= _split(row, f"F{axis}{{}}")
    if strain.nonaffine_displacement is not None:
        columns |= _split(on_host(strain.nonaffine_displacement, "displacement"), "nonaffine_{}")
    return columns


def from_memory(place: str, particles: Array | Frame, values: Array, field: str | None) -> Sample:
    """`particles` is a frame, (n, dim) positions or None; `values` may be a `LocalStrain`."""
    frame = particles if isinstance(particles, Frame) else None
    columns = {} if frame is None else _frame_columns(frame)
    if frame is None and particles is not None:
        positions = on_host(particles, "positions")
        if positions.shape[1:] not in ((2,), (3,)):
            raise ValueError(
                f"{place}: the positions have shape {positions.shape}, but need (n, 2) or (n, 3)"
            )
        columns = _split(positions, "{}")
    field = field or default_field(columns if values is None else [])
    if isinstance(values, LocalStrain):
        columns |= _strain_columns(values)
    elif values is not None:
        columns[field] = on_host(values, "values")
    columns = with_length(columns, field)
    sample = Sample(place, field, columns, None if frame is None else _number_of(frame), frame)
    count = columns.get("x", columns[field]).size
    if columns[field].shape != (count,):
        raise ValueError(
            f"{place}: the values have shape {columns[field].shape}, but need ({count},)"
        )
    return sample


def _from_trajectory(path: str, frames: Frames, field: str | None) -> Iterator[Sample]:
    trajectory = read(path)
    frame_at = lru_cache(maxsize=1)(lambda at: trajectory[at])
    number_at = cache(lambda at: _number_of(frame_at(at)))
    for at in select(frames, len(trajectory), number_at, path):
        frame, number = frame_at(at), number_at(at)
        field = field or default_field(frame.columns)
        columns = with_length(_frame_columns(frame), field)
        yield Sample(f"{path}, frame {number}", field, columns, number, frame)


def _from_table(
    path: str, frames: Frames, field: str | None, extra: Sequence[str]
) -> Iterator[Sample]:
    table = Table(path)
    if "mean_d2min" in table.names:
        kind = "summary" if "max_d2min" in table.names else "profile"
        raise ValueError(f"{path}: this table has no particles; draw it with amorpha plot {kind}")
    field = field or default_field(table.names)
    vector = vector_of(field, table.names)
    if vector is None:
        require_column(path, field, table.names)
    parts = parts_of(vector, table.names) if vector else []
    is_numbered = "frame" in table.names
    wanted = [field, *parts, "valid", "rattler", "step", *extra, *([] if is_numbered else ["id"])]
    names = [name for name in dict.fromkeys(wanted) if name in table.names]
    numbers = table.frame_numbers()
    chosen = [numbers[at] for at in select(frames, len(numbers), numbers.__getitem__, path)]
    maybe_text = field if field in names else ""
    for number, parsed in zip(chosen, table.frames(chosen, names, maybe_text), strict=True):
        columns = with_length(parsed, field)
        if is_numbered:
            yield Sample(f"{path}, frame {number}", field, columns, number)
        elif "id" in columns and len(np.unique(columns["id"])) < len(columns["id"]):
            raise FormatError(
                f"{path}: ids repeat, but there is no column 'frame' to tell the frames apart; "
                "add it to amorpha strain's --columns"
            )
        else:
            yield Sample(path, field, columns)


def from_file(
    path: Path, frames: Frames, field: str | None, extra: Sequence[str] = ()
) -> Iterator[Sample]:
    """One frame at a time. Of a table, only `field` and the `extra` columns are parsed."""
    path = os.fspath(path)
    if re.search(r"\.(csv|txt)(\.gz|\.zst)?$", path, re.IGNORECASE):
        return _from_table(path, frames, field, extra)
    return _from_trajectory(path, frames, field)
