"""Frames, and lazy sequences of them."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._describe import counted, summarized
from ._foreign.contents import Contents, Provenance
from ._identity import Identified, Join, has_row_numbers, identified
from ._results import DataFrame, components, data_frame
from ._scalars import Path

Reals: TypeAlias = NDArray[np.float64]


@summarized
@dataclass(frozen=True, eq=False)
class Frame:
    """One configuration, as NumPy arrays in the file's row order."""

    index: int  #: From 0, through all files.
    step: int | None
    time: float | None
    cell: Reals  #: (dim, dim) as stored; the rows are the cell vectors.
    origin: Reals
    periodic: tuple[bool, ...]
    positions: Reals  #: (n, dim), Cartesian.
    ids: NDArray[np.int64]  #: Row + 1 if the file has none.
    types: NDArray[Any] | None  #: Integers or labels.
    columns: dict[str, NDArray[Any]]  #: All the file's other columns.
    unflipped_cell: Reals = field(repr=False)  #: With the box flips since frame 0 undone.
    unflipped_origin: Reals = field(repr=False)
    #: (n, dim) image flags, if the file has them: positions + images @ cell is continuous in time.
    images: NDArray[np.int32] | None = field(default=None, repr=False)
    is_unwrapped: bool = field(default=False, repr=False)  #: The positions are, as they stand.
    _provenance: Provenance = field(default=Provenance(has_origin=True), repr=False)

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def dimension(self) -> int:
        """2 or 3."""
        return len(self.periodic)

    @property
    def diameters(self) -> Reals | None:
        """From the column ``diameter``, or twice ``radius``."""
        columns = {name.lower(): values for name, values in self.columns.items()}
        if "diameter" in columns:
            return columns["diameter"].astype(float, copy=False)
        return 2.0 * columns["radius"].astype(float) if "radius" in columns else None

    def matched_to(self, other: Identified) -> Frame:
        """A copy with the rows of another frame, of a result or of an array of ids.

        Raises:
            ValueError: If it lacks one of those particles, or a frame's file has no ids.
        """
        other = identified(other)
        if has_row_numbers(self) or has_row_numbers(other):
            raise ValueError("matched_to: a frame's file has no ids, so its rows cannot be matched")
        join = Join(self, other)
        if len(absent := join.ids[~join.found]):
            raise ValueError(
                f"matched_to: frame {self.index} lacks {len(absent)} of the ids, such as "
                f"{absent[0]}; match both frames to numpy.intersect1d of their ids"
            )
        columns = {name: join(values) for name, values in self.columns.items()}
        return replace(self, columns=columns, **join.fields(self, "positions", "types", "images"))

    def _columns(self) -> dict[str, Any]:
        own = {"frame": self.index, "step": self.step, "id": self.ids, "type": self.types}
        return own | components("{}", self.positions) | self.columns

    def to_pandas(self) -> DataFrame:
        """The columns frame, step, id, type, x, y and z, as far as known, and then `columns`."""
        return data_frame(self._columns())


class _OnFirstUse:
    """A field that may be given as a `partial`. Making row numbers and labels takes as long as
    reading a binary frame, and many a loop needs neither."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, frame: Frame | None, _: type | None = None) -> Any:
        if frame is None:
            return self
        if isinstance(value := vars(frame)[self._name], partial):
            value = vars(frame)[self._name] = value()
        return value

    def __set__(self, frame: Frame, value: Any) -> None:
        vars(frame)[self._name] = value


for _name in ("ids", "types"):
    setattr(Frame, _name, _OnFirstUse(_name))


def column_of(values: _core.Result, names: list[str]) -> NDArray[Any]:
    """Numbers, or the names that they are codes of."""
    return np.array(names).take(values.numpy()) if names else values.numpy()


def geometry_of(cell: _core.Cell) -> tuple[Reals, Reals]:
    size = cell.dimension
    return np.array(cell.vectors)[:size, :size].copy(), np.array(cell.origin[:size])


def frame_of(members: dict[str, Any]) -> Frame:
    """From what the C++ side gives."""
    cell, origin = geometry_of(members["cell"])
    unflipped_cell, unflipped_origin = geometry_of(members["unflipped"])
    positions = members["positions"].numpy()
    count = len(positions)
    ids: Any = members["ids"].numpy()
    if len(ids) < count:
        ids = partial(np.arange, 1, count + 1, dtype=np.int64)
    codes, labels = members["types"][0].numpy(), members["types"][1]
    types: Any = partial(np.take, labels, codes) if labels else codes
    columns = {name: column_of(*column) for name, column in members["columns"].items()}
    for names, values in members["packed_columns"]:
        columns.update(zip(names, values.numpy().T, strict=True))
    images = members["images"].numpy()
    return Frame(
        index=members["index"],
        step=members["step"],
        time=members["time"],
        cell=cell,
        origin=origin,
        periodic=tuple(members["cell"].periodic[: len(cell)]),
        positions=positions,
        ids=ids,
        types=types if len(codes) == count else None,
        columns=columns,
        unflipped_cell=unflipped_cell,
        unflipped_origin=unflipped_origin,
        images=images if images.size else None,
        is_unwrapped=members["is_unwrapped"],
        _provenance=Provenance(
            ids_are_rows=members["ids_are_rows"],
            type_codes=codes if members["ids_are_rows"] and len(codes) == count else None,
            has_origin=members["has_origin"],
            cell_is_assumed=members["cell_was_given"],
            history=members["history"],
            last_unknown_flip=members["last_unknown_flip"],
        ),
    )


def frame_from(contents: Contents, dimension: int | None) -> Frame:
    """By default it is 2D if it is planar."""
    size = dimension or (2 if contents.is_planar else 3)
    cell, origin = contents.cell[:size, :size].copy(), contents.origin[:size]
    known, types, images = contents.provenance, contents.types, contents.images
    if known.ids_are_rows and types is not None:
        known = replace(known, type_codes=np.unique(types, return_inverse=True)[1].astype(np.int32))
    rows = np.arange(1, len(contents.positions) + 1, dtype=np.int64)
    return Frame(
        index=0,
        step=contents.step,
        time=contents.time,
        cell=cell,
        origin=origin,
        periodic=contents.periodic[:size],
        positions=np.ascontiguousarray(contents.positions[:, :size]),
        ids=rows if contents.ids is None else contents.ids,
        types=types,
        columns=contents.columns,
        unflipped_cell=cell,
        unflipped_origin=origin,
        images=None if images is None else np.ascontiguousarray(images[:, :size]),
        is_unwrapped=contents.is_unwrapped,
        _provenance=known,
    )


class _Source(Protocol):
    """What is behind a trajectory and its slices."""

    @property
    def format(self) -> str: ...
    @property
    def length_unit(self) -> str | None: ...
    @property
    def paths(self) -> list[Path] | None: ...
    @property
    def options(self) -> dict[str, Any]:
        """Those that give the runner the same frames."""

    def count(self) -> int: ...
    def superseded(self) -> list[range]: ...
    def read(self, index: int) -> Frame | None: ...


class Trajectory(Sequence[Frame]):
    """A lazy sequence of frames, made by `read` or `as_frames`. Each is read when asked for.

    Iterating and indexing from the start read only as far as they must. `len`, negative indices
    and slices first scan the whole input.
    """

    def __init__(self, source: _Source, indices: Sequence[int] | None = None) -> None:
        self._source = source
        self._indices = indices

    @property
    def format(self) -> str:
        """Such as "LAMMPS dump"."""
        return self._source.format

    @property
    def length_unit(self) -> str | None:
        """That of the format, before any `scale`; None if the writing program chose it."""
        return self._source.length_unit

    def _all_indices(self) -> Sequence[int]:
        return range(self._source.count()) if self._indices is None else self._indices

    def _as_opened(self) -> tuple[list[Path] | None, dict[str, Any]] | None:
        """The paths and options that give the runner the same frames; None for a slice."""
        return (self._source.paths, self._source.options) if self._indices is None else None

    def without_superseded(self) -> Trajectory:
        """The frames that remain once restarts have replaced those that they ran again.

        It scans the whole input.
        """
        if getattr(self._source, "is_pipe", False):
            return self
        indices = self._all_indices()
        last = max(indices, default=0)
        dropped = {k for frames in self._source.superseded() if frames.stop <= last for k in frames}
        return Trajectory(self._source, [k for k in indices if k not in dropped])

    def __len__(self) -> int:
        return len(self._all_indices())

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> Trajectory: ...
    def __getitem__(self, index: int | slice) -> Frame | Trajectory:
        if isinstance(index, slice):
            return Trajectory(self._source, self._all_indices()[index])
        index = operator.index(index)
        frame = None
        if self._indices is None and 0 <= index < 2**62:
            frame = self._source.read(index)
        elif -len(self) <= index < len(self):
            frame = self._source.read(self._all_indices()[index])
        if frame is None:
            raise IndexError(f"there is no frame {index}: the trajectory has {len(self)}")
        return frame

    def __iter__(self) -> Iterator[Frame]:
        for index in range(2**62) if self._indices is None else self._indices:
            frame = self._source.read(index)
            if frame is None:
                return
            yield frame

    def to_pandas(self) -> DataFrame:
        """One long table of all frames."""
        return data_frame(*(frame._columns() for frame in self))

    def __repr__(self) -> str:
        """Counts only a slice's frames, since counting scans the files."""
        frames = "" if self._indices is None else f" of {counted(len(self), 'frame')}"
        return f"<{self.format} trajectory{frames}>"


def periodic_flags(periodic: bool | Sequence[bool]) -> list[bool]:
    """For x, y and z."""
    given = np.atleast_1d(periodic)
    if given.dtype.kind not in "biu" or given.shape not in ((1,), (2,), (3,)):
        raise ValueError(f"periodic is {periodic!r}, but must be one to three booleans")
    flags = [bool(flag) for flag in given]
    return flags * 3 if len(flags) == 1 else [*flags, False][:3]


def periodic_word(periodic: bool | Sequence[bool]) -> str:
    """As the runner's option has it, such as "xy" or "none"."""
    axes = zip("xyz", periodic_flags(periodic), strict=True)
    return "".join(axis for axis, flag in axes if flag) or "none"
