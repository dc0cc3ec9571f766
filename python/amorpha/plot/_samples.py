"""Per-particle fields of frames, from a file or from memory."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from itertools import chain, islice
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from .._arrays import Array, on_host
from .._errors import FormatError
from .._fields import Result as Computed
from .._fields import field_name
from .._foreign import is_frame
from .._frames import as_frames
from .._identity import Join
from .._inputs import framed, holds_frames
from .._local_strain import LocalStrain
from .._read import read
from .._trajectory import Frame, Reals, Trajectory
from ._labels import Labels
from ._loading import SHEAR_COLUMNS, Loading, Strain, estimated_shear, leading
from ._result import Columns, Result, require_column
from ._selection import Frames, select
from ._vectors import COARSE, default_field, parts_of, vector_of, with_length

_MEASURES = ("d2min", "shear_strain", "volumetric_strain", "neighbors", "valid")
_FLAGS = {
    "order_valid": r"(psi|q|w)\d+(_average)?(_angle)?",
    "voronoi_valid": r"volume|faces|n[3-7]|voronoi_index",
    "strain_valid": r"d2min|(shear|volumetric)_strain|[FHERU][xyz]{2}|nonaffine(_[xyz])?",
}
#: The command that writes each of the usual columns.
_WRITERS = {
    "strain -o": r"d2min|(shear|volumetric)_strain|F[xyz]{2}",
    "strain --columns default,nonaffine -o": r"nonaffine(_[xyz])?",
    "strain --clusters THRESHOLD -o": r"cluster",
    "order -o": r"psi6(_angle)?|[qw][46]",
    "voronoi -o": r"volume|faces|n[3-7]",
    "moduli --modes N --fields": r"softness|mode_\d+(_[xyz])?",
    "moduli --dipole ID --fields": r"dipole(_[xyz])?",
    "stiffness -o": r"local_(bulk|shear)_modulus",
}


def _require_field(place: str, field: str, names: Collection[str]) -> None:
    writer = next((writer for writer, own in _WRITERS.items() if re.fullmatch(own, field)), None)
    way_out = f"to get {field}, run amorpha {writer} FILE and draw that file" if writer else ""
    require_column(place, field, names, way_out)


@dataclass(frozen=True, eq=False)
class Sample:
    place: str  #: Leads each message.
    field: str
    columns: Columns
    number: int | None = None  #: The frame's.
    frame: Frame | None = None  #: Tables and arrays have none.
    others: tuple[str, ...] = ()  #: The fields that go beside `field`.
    loading: Loading | None = None
    known_strain: Strain | None = None

    def __post_init__(self) -> None:
        for field in self.fields:
            _require_field(self.place, field, self.columns)

    @property
    def fields(self) -> tuple[str, ...]:
        return self.field, *self.others

    def of(self, field: str) -> Sample:
        return self if field == self.field else replace(self, field=field, others=())

    @property
    def is_grid(self) -> bool:
        """Whether the rows are the points of a coarse-grained map, and no particles."""
        return self.field.startswith(COARSE) and self.frame is None and "id" not in self.columns

    @property
    def quantity(self) -> str:
        return self.field.removeprefix(f"{COARSE}_")

    @property
    def is_text(self) -> bool:
        return self.columns[self.field].dtype.kind in "USO"

    @cached_property
    def values(self) -> NDArray[Any]:
        return self.columns[self.field].astype(str if self.is_text else float)

    @property
    def _own_flags(self) -> str:
        """Where analyses share a table, `valid` is the first one's."""
        found = (flags for flags, own in _FLAGS.items() if re.fullmatch(own, self.field))
        return next(found, "valid")

    @cached_property
    def valid(self) -> NDArray[np.bool_]:
        """False where the fit is underdetermined, the value is not finite, and for rattlers."""
        valid = np.full(len(self.values), True) if self.is_text else np.isfinite(self.values)
        if self.field not in ("valid", "neighbors", "type", "rattler"):
            valid &= self.columns.get(self._own_flags, self.columns.get("valid", 1)) != 0
            valid &= self.columns.get("rattler", 0) == 0
        return valid

    def _first(self, column: str) -> float | None:
        """Of a column that is the same for all of a frame's rows."""
        values = self.columns.get(column, np.empty(0))
        return float(values[0]) if len(values) and values.dtype.kind in "iuf" else None

    @cached_property
    def strain(self) -> Strain | None:
        """By the best witness: a column, the cells, or the particles' mean shear."""
        if (total := self._first("total_strain")) is not None:
            return Strain(total)
        by_cell = self.loading.strain(self.frame) if self.loading and self.frame else None
        if by_cell and (by_cell.value or not by_cell.since):
            return by_cell
        return self.known_strain or estimated_shear(self.columns) or by_cell

    def title(self, words: Labels, decimals: int | None = None, *, is_short: bool = False) -> str:
        """The strain or the time, then the frame and step. With `decimals`, a strain of 0 too."""
        step = self.frame.step if self.frame else self._first("step")
        time = self.frame.time if self.frame else self._first("time")
        counts = {"frame": self.number, "step": step}
        place = [f"{name} {int(n)}" for name, n in counts.items() if n is not None]
        if self.strain and (self.strain.value or decimals is not None):
            lead = self.strain.words(decimals)
            # The longer forms leave no room for the step.
            place = place[:1] if self.strain.since else place
        elif time is not None:
            lead, place = f"time {words.amount(time, 'time', 6)}", place[:1]
        else:
            return ", ".join(place[:1] if is_short or step == self.number else place)
        return lead if is_short or not place else f"{lead} ({', '.join(place)})"

    def stacked(self, names: Sequence[str]) -> Reals:
        return np.column_stack([self.columns[name] for name in names]).astype(float)


def _split(vectors: NDArray[Any], pattern: str) -> Columns:
    return {pattern.format(axis): part for axis, part in zip("xyz", vectors.T, strict=False)}


def _frame_columns(frame: Frame) -> Columns:
    types = {} if frame.types is None else {"type": frame.types}
    return {"id": frame.ids, **types, **_split(frame.positions, "{}"), **frame.columns}


def _number_of(frame: Frame) -> int:
    numbers = frame.columns.get("frame", np.empty(0))
    return int(numbers[0]) if len(numbers) else frame.index


def _computed_columns(result: Computed) -> Columns:
    if not isinstance(result, LocalStrain):
        return {name: on_host(values, name) for name, values in result._columns().items()}
    columns = {name: on_host(getattr(result, name), name) for name in _MEASURES}
    for axis, row in zip("xyz", on_host(result.gradient, "gradient").swapaxes(0, 1), strict=False):
        columns |= _split(row, f"F{axis}{{}}")
    if result.nonaffine_displacement is not None:
        columns |= _split(on_host(result.nonaffine_displacement, "displacement"), "nonaffine_{}")
    return columns


def _in_rows_of(frame: Frame | None, result: Frame | Computed) -> Columns:
    """The result's columns, matched by id if it has ids. Particles that it lacks are invalid."""
    columns = dict(result.columns) if isinstance(result, Frame) else _computed_columns(result)
    if frame is None or result.ids is None:
        return columns
    rows = Join(result, frame).source_rows()
    columns = {name: values[rows] for name, values in columns.items()}
    for name, values in columns.items():
        if values.dtype.kind in "biuf":
            columns[name] = np.where(rows < 0, np.nan, values)
    return columns | {"valid": np.where(rows < 0, 0, columns.get("valid", 1))}


def _fields_among(fields: Sequence[str], names: Collection[str]) -> list[str]:
    """A comma parts several, unless it is in a column's name."""
    parted = (
        part for field in fields for part in ([field] if field in names else field.split(","))
    )
    return [*parted] or [default_field(names)]


def _from_memory(
    place: str,
    particles: Array | Frame,
    values: Array,
    fields: Sequence[str],
    loading: Loading | None = None,
) -> Sample:
    """`particles` is a frame, (n, dim) positions or None; `values` may be a result or a frame."""
    frame = particles if isinstance(particles, Frame) else None
    columns = {} if frame is None else _frame_columns(frame)
    if frame is None and particles is not None:
        positions = on_host(particles, "positions")
        if positions.shape[1:] not in ((2,), (3,)):
            raise ValueError(
                f"{place}: the positions have shape {positions.shape}, but need (n, 2) or (n, 3)"
            )
        columns = _split(positions, "{}")
    known = None
    if isinstance(values, LocalStrain) and values.affine_gradient is not None:
        known = Strain(leading(values.affine_gradient), "the reference")
    if isinstance(values, Computed):
        columns = {name: column for name, column in columns.items() if name not in _FLAGS}
        fields = fields or [field_name(values, None)]
    if isinstance(values, Computed | Frame):
        columns |= _in_rows_of(frame, values)
    elif values is not None:
        fields = fields or ["d2min"]
        columns[fields[0]] = on_host(values, "values")
    field, *others = _fields_among(fields, columns)
    for name in (field, *others):
        columns = with_length(columns, name)
    number = None if frame is None else _number_of(frame)
    if frame is not None and loading is None:
        loading = Loading(replace(frame, columns=columns), _number_of(frame), lambda: None)
    sample = Sample(place, field, columns, number, frame, tuple(others), loading, known)
    count = columns.get("x", columns[field]).size
    if columns[field].shape != (count,):
        raise ValueError(
            f"{place}: the values have shape {columns[field].shape}, but need ({count},)"
        )
    return sample


class _Samples(Sequence[Sample]):
    """Reads each when it is asked for, and keeps the latest."""

    def __init__(self, read: Callable[[int], Sample], places: Sequence[int]) -> None:
        self._read, self._places = read, places

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Sample]: ...
    def __getitem__(self, index: int | slice) -> Sample | Sequence[Sample]:
        if isinstance(index, slice):
            return _Samples(self._read, self._places[index])
        return self._read(self._places[index])

    def __iter__(self) -> Iterator[Sample]:
        return map(self._read, self._places)


def _kept_from_pipe(place: str, run: Trajectory, frames: Frames) -> tuple[list[Frame], list[Frame]]:
    """A pipe is read once, so its first two frames are held, and those that may be chosen."""
    stream = iter(run)
    opening = list(islice(stream, 2))
    everything = chain(opening, stream)
    if not isinstance(frames, int):
        return opening, list(everything)
    if frames < 0:
        return opening, list(deque(everything, maxlen=-frames))
    if (
        found := next((frame for frame in everything if _number_of(frame) == frames), None)
    ) is None:
        raise ValueError(f"{place}: there is no frame {frames}")
    return opening, [found]


def _from_frames(
    place: str, run: Sequence[Frame], frames: Frames, fields: Sequence[str]
) -> Sequence[Sample]:
    if not isinstance(run, Trajectory) and len(run) > 1 and run[0].index == run[-1].index:
        run = [replace(frame, index=at) for at, frame in enumerate(run)]  # Each was made alone.
    opening = run
    if isinstance(run, Trajectory) and run.format == "pipe":
        opening, run = _kept_from_pipe(place, run, frames)
    frame_at = lru_cache(maxsize=1)(lambda at: run[at])
    number_at = cache(lambda at: _number_of(frame_at(at)))
    chosen = select(frames, len(run), number_at, place)

    def numbered(at: int) -> tuple[Frame, int]:
        frame = frame_at(at) if opening is run else opening[at]
        return frame, _number_of(frame)

    loading = Loading(*numbered(0), lambda: numbered(1) if len(opening) > 1 else None)

    def read(at: int) -> Sample:
        return _from_memory(f"{place}, frame {number_at(at)}", frame_at(at), None, fields, loading)

    return _Samples(lru_cache(maxsize=1)(read), chosen)


def _from_table(
    table: Result, frames: Frames, fields: Sequence[str], extra: Sequence[str]
) -> Sequence[Sample]:
    path = table.place
    first, *others = fields = _fields_among(fields, table.names)
    wanted = [*_FLAGS, "valid", "rattler", "step", "time", "total_strain", *SHEAR_COLUMNS, *extra]
    for field in fields:
        vector = vector_of(field, table.names)
        if vector is None and field not in table.names:
            if table.shape == "field":
                _require_field(path, field, table.names)
            kind = "summary" if table.among("max_d2min") else table.shape
            raise ValueError(
                f"{path}: this table has no particles; draw it with amorpha plot {kind}"
            )
        wanted += parts_of(vector or "", table.names)

    # One reading may take one column as text.
    texts = table.among(*others, *{"type"} & {*extra} - {first})

    def read(number: int | None) -> Sample:
        names = table.among(first, *wanted, *["id"] * (number is None or first.startswith(COARSE)))
        columns = table.read([name for name in names if name not in texts], number, first)
        for field in texts:
            columns |= table.read([field], number, field)
        if (
            number is None
            and "id" in columns
            and len(np.unique(columns["id"])) < len(columns["id"])
        ):
            raise FormatError(
                f"{path}: ids repeat, but there is no column 'frame' to tell the frames apart; "
                "add it to amorpha strain's --columns"
            )
        for field in fields:
            columns = with_length(columns, field)
        place = path if number is None else f"{path}, frame {number}"
        return Sample(place, first, columns, number, others=tuple(others))

    if not table.among("frame"):
        select(frames, 1, int, path)
        return [read(None)]
    numbers = table.frames()
    chosen = select(frames, len(numbers), numbers.__getitem__, path)
    return _Samples(lru_cache(maxsize=1)(read), [numbers[at] for at in chosen])


def is_table_file(source: object) -> bool:
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    return bool(re.search(r"\.(csv|txt)(\.gz|\.zst)?$", name, re.IGNORECASE))


def converted(source: Any, values: Any = None) -> Any:
    """Another library's frames as ours. With `values`, a universe or pipeline is one frame."""
    if isinstance(source, Trajectory):
        return source
    if is_frame(source) and values is not None:
        return framed(source)
    if isinstance(source, Iterator):
        return list(as_frames(source, flips=False))
    if is_frame(source) or (holds_frames(source) and is_frame(source[0])):
        return as_frames(source, flips=False)
    return source


def has_frames(source: Any) -> bool:
    """Whether it is a file or a sequence of frames."""
    if isinstance(source, Trajectory | str | os.PathLike):
        return True
    return isinstance(source, Sequence) and len(source) > 0 and isinstance(source[0], Frame)


def samples_of(
    kind: str,
    source: Any,
    values: Any,
    frames: Frames,
    fields: Sequence[str],
    extra: Sequence[str] = (),
) -> Sequence[Sample]:
    """One frame at a time. Of a table, only the `fields` and the `extra` columns are parsed."""
    if isinstance(source, Mapping):
        return _from_table(Result(source, kind), frames, fields, extra)
    source = converted(source, values)
    if not has_frames(source):
        return [_from_memory(kind, source, framed(values), fields)]
    if values is not None:
        raise ValueError(f"{kind}: a file or run brings its own values; name them with field")
    if is_table_file(source):
        return _from_table(Result(source, kind), frames, fields, extra)
    if isinstance(source, str | os.PathLike):
        return _from_frames(os.fspath(source), read(source), frames, fields)
    return _from_frames(kind, source, frames, fields)
