"""A result as named columns, wherever it comes from, and the shape that they have."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arrays import on_host
from .._results import Table, partial_columns
from .._trajectory import column_of

Columns: TypeAlias = dict[str, NDArray[Any]]

#: The columns that say which frame a row belongs to.
FRAME_KEYS = ("frame", "step", "timestep", "time", "cell_strain", "total_strain")
#: The columns that place a slab of a profile.
SLAB_KEYS = ("x", "y", "z", "position", "r")


def require_column(place: str, name: str, names: Collection[str], way_out: str = "") -> None:
    if name not in names:
        fault = f"{place}: there is no column {name!r}; there are {', '.join(names)}"
        raise ValueError(f"{fault}; {way_out}" if way_out else fault)


def tuple_columns(result: Any) -> Columns:
    """A named tuple's arrays. A dict in it holds partials: such tuples by type, or else the second
    array's by pair of types."""
    fields = result._asdict()
    columns = {name: on_host(v, name) for name, v in fields.items() if getattr(v, "ndim", 0)}
    if counts := fields.get("time_counts"):
        columns[counts] = columns["time"]
    for partials in (v for v in fields.values() if isinstance(v, dict)):
        if not all(isinstance(own, tuple) for own in partials.values()):
            columns |= partial_columns(list(columns)[1], partials)
            continue
        for kind, own in partials.items():
            columns |= {f"{name}_{kind}": values for name, values in tuple_columns(own).items()}
    return columns


class Result:
    """A table's file, a mapping or a named tuple. Only the columns asked for are converted."""

    def __init__(self, source: Any, kind: str) -> None:
        self.place = kind  #: Leads each message.
        if isinstance(source, str | os.PathLike):
            self.place, self._executor = os.fspath(source), _core.Executor("cpu", 1)
            source = _core.TableReader(self._executor, source)
        elif isinstance(source, tuple):
            source = tuple_columns(source)
        self._source = source
        self._is_file = isinstance(source, _core.TableReader)
        self.names: list[str] = list(source.names if self._is_file else source)
        self._columns: Columns = {}

    def __getitem__(self, name: str) -> NDArray[np.float64]:
        require_column(self.place, name, self.names)
        if name not in self._columns:
            column = self.read([name])[name] if self._is_file else self._source[name]
            self._columns[name] = np.asarray(column, dtype=float).ravel()
        return self._columns[name]

    def text(self, name: str) -> NDArray[np.str_]:
        """A column of labels, which may all be numbers."""
        require_column(self.place, name, self.names)
        column = self.read([name], text=name)[name]
        return np.char.mod("%.15g", column) if column.dtype.kind == "f" else column.astype(str)

    def has_numbers(self, name: str) -> bool:
        try:
            return len(self[name]) > 0
        except ValueError:
            return False

    def among(self, *names: str) -> list[str]:
        """Those of the names that are columns."""
        return [name for name in dict.fromkeys(names) if name in self.names]

    def others(self, *keys: str) -> list[str]:
        """The columns that are not these keys, nor unnamed row labels."""
        if not (names := [name for name in self.names if name and name not in keys]):
            raise ValueError(f"{self.place}: there is no column of values to draw")
        return names

    def not_from(self, command: str) -> ValueError:
        return ValueError(
            f"{self.place}: this is not a table that amorpha {command} writes; "
            f"its columns are {', '.join(self.names)}"
        )

    def frames(self) -> list[int]:
        """Of a table with the column `frame`."""
        if not self._is_file:
            return [int(number) for number in np.unique(self["frame"])]
        return list(self._source.frames(self._executor))

    def read(self, names: Sequence[str], frame: int | None = None, text: str = "") -> Columns:
        """Columns of the table, or of one of its frames. The column `text` may hold labels."""
        if not self._is_file:
            rows = slice(None) if frame is None else self["frame"] == frame
            return {name: np.ravel(self._source[name])[rows] for name in names}
        places = {name: self.names.index(name) for name in names}
        read = self._source.read(self._executor, list(places.values()), frame, places.get(text))
        return {name: column_of(*column) for name, column in zip(places, read, strict=True)}

    def is_grid(self, across: str, up: str) -> bool:
        """Whether the rows are all pairs of two coordinates' values, and at least 2 × 2."""
        x, y = self[across], self[up]
        sides = len(np.unique(x)), len(np.unique(y))
        return min(sides) > 1 and sides[0] * sides[1] == len(x) == len(np.unique(x + 1j * y))

    @property
    def shape(self) -> str:
        """A field, curve, map, series or profile: as a `Table` says, or by its key columns."""
        if isinstance(self._source, Table):
            return self._source.shape
        names = self.others()
        by_frame = self.among("frame", "step", "timestep")
        if self.among("id", "d2min"):
            return "field"
        may_be_grid = not by_frame and len(names) > 2 and all(map(self.has_numbers, names[:2]))
        if may_be_grid and self.is_grid(*names[:2]):
            return "map"
        if len(self.among("x", "y", "z")) > 1 or self.among("x0"):
            return "field"
        return "curve" if not by_frame else "profile" if self.among(*SLAB_KEYS) else "series"
