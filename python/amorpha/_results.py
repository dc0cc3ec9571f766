"""Results as named columns, as the command writes them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array, on_host

Shape: TypeAlias = Literal["series", "profile", "curve", "map", "rows"]
Columns: TypeAlias = dict[str, NDArray[Any]]
DataFrame: TypeAlias = Any  #: That of pandas, which is imported only when one is asked for.


def data_frame(*tables: Mapping[str, Array]) -> DataFrame:
    """The rows of all tables. A column may be one value for all rows, or None to be left out."""
    try:
        import pandas
    except ModuleNotFoundError as error:
        raise ImportError(f"to_pandas needs pandas ({error}); run: pip install pandas") from None

    def one(table: Mapping[str, Array]) -> DataFrame:
        arrays = {name: on_host(v, name) for name, v in table.items() if v is not None}
        rows = next((len(values) for values in arrays.values() if values.ndim), 1)
        return pandas.DataFrame({name: np.broadcast_to(v, rows) for name, v in arrays.items()})

    parts = [*map(one, tables or [{}])]
    return parts[0] if len(parts) == 1 else pandas.concat(parts, ignore_index=True)


def components(pattern: str, values: Array) -> Columns:
    """(n, dim) vectors or (n, dim, dim) tensors, with their axes' letters put into the pattern."""
    if values is None:
        return {}
    values = on_host(values, pattern)
    return {
        pattern.format("".join("xyzw"[axis] for axis in axes)): values[(slice(None), *axes)]
        for axes in np.ndindex(values.shape[1:])
    }


def partial_columns(total: str, partials: Mapping[tuple[Any, Any], Array]) -> Columns:
    """One for each pair of types, in the order in which it first comes."""
    columns: Columns = {}
    for (a, b), values in partials.items():
        if f"{total}_{b}_{a}" not in columns:
            columns[f"{total}_{a}_{b}"] = on_host(values, "partial").ravel()
    return columns


def grid_columns(names: Iterable[str], axis: Array) -> Columns:
    """The two coordinates of a square map's rows."""
    axis = on_host(axis, "axis")
    return dict(zip(names, (np.repeat(axis, len(axis)), np.tile(axis, len(axis))), strict=True))


class Table(Mapping[str, NDArray[Any]]):
    """Named columns of equal length, as a command writes them. `shape` says what a row is.

    A row of a "series" is a frame, and one of a "profile" is a slab of a frame. The first column
    of a "curve" is its coordinate. The first two of a "map" are those of a grid, and the second
    runs fastest. A table of "rows" has any number for each frame, such as its events.
    """

    def __init__(self, shape: Shape, columns: Mapping[str, NDArray[Any]]) -> None:
        self.shape = shape
        self._columns = dict(columns)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def to_pandas(self) -> DataFrame:
        """The same columns as a DataFrame."""
        return data_frame(self)

    def __repr__(self) -> str:
        return f"<{self.shape} with the columns {', '.join(self)}>"
