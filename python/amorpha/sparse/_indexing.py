"""What ``a[key]`` selects, by SciPy's rules."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from .._arrays import Array, Placement, dtype_name, library_of
from ._operands import Pair, as_numbers, view_of


def is_integer(key: Any) -> bool:
    return hasattr(key, "__index__") and getattr(key, "ndim", 0) == 0


def position(key: Any, shape: Pair) -> Pair:
    """Of one number."""
    try:
        row, column = map(operator.index, key)
    except (TypeError, ValueError):
        raise TypeError(f"a sparse matrix is set by two integer indices, not {key!r}") from None
    rows, columns = shape
    if not (-rows <= row < rows and -columns <= column < columns):
        raise IndexError(f"({row}, {column}) lies outside the {rows} × {columns} matrix")
    return row % rows, column % columns


def is_mask(array: Array) -> bool:
    return dtype_name(array) == "bool"


def indices_or_mask(key: Any, count: int, name: str) -> Array:
    """A mask as it is, and indices in range, with negative ones counted from the end."""
    array = as_numbers(key, name)
    if is_mask(array):
        return array
    if 0 in array.shape:
        return np.zeros(array.shape, np.int64)
    if not dtype_name(array).startswith(("int", "uint")):
        raise IndexError(f"{name} must be integers or booleans, but are {dtype_name(array)}")
    least, most = int(array.min()), int(array.max())
    if least < -count or most >= count:
        bad = most if most >= count else least
        raise IndexError(f"{name} include {bad}, but the matrix has {count}")
    if least >= 0:
        return array
    wide = array.long() if library_of(array) == "torch" else array.astype("int64")
    return as_numbers(wide % count, name)


def _axis(key: Any, count: int, name: str) -> Array | None:
    """None for all."""
    if key is Ellipsis:
        return None
    if isinstance(key, slice):
        return None if range(count)[key] == range(count) else np.arange(*key.indices(count))
    array = indices_or_mask(key, count, name)
    if is_mask(array) and tuple(array.shape) != (count,):
        raise IndexError(f"a mask of {name} has the shape {tuple(array.shape)}, not ({count},)")
    return array


def _true_places(array: Array) -> Array:
    if not is_mask(array):
        return array
    return array.nonzero()[:, 0] if library_of(array) == "torch" else array.nonzero()[0]


def _is_outer(rows: Array, columns: Array) -> bool:
    """Whether the rows stand in a column and the columns in a row, as from ``np.ix_``."""
    return tuple(rows.shape[1:]) == (1,) and tuple(columns.shape[:-1]) in ((), (1,))


class Selection:
    """Either a submatrix, or with `shape` one number for each pair of a row and a column."""

    def __init__(self, key: Any, shape: Pair) -> None:
        keys = (*key, ...)[: max(len(key), 2)] if isinstance(key, tuple) else (key, ...)
        if len(keys) != 2:
            raise IndexError(f"a sparse matrix takes one or two indices, not {len(key)}")
        self._rows = _axis(keys[0], shape[0], "the rows")
        self._columns = _axis(keys[1], shape[1], "the columns")
        self.shape: tuple[int, ...] | None = None
        arrays = [
            axis
            for axis, given in zip((self._rows, self._columns), keys, strict=True)
            if axis is not None and axis.ndim > 0 and not isinstance(given, slice)
        ]
        if len(arrays) == 2 and not _is_outer(*arrays):
            self._rows, self._columns = map(_true_places, arrays)
            shapes = tuple(self._rows.shape), tuple(self._columns.shape)
            try:
                self.shape = np.broadcast_shapes(*shapes)
            except ValueError:
                raise IndexError(
                    f"two index arrays are taken in pairs, but have the shapes {shapes[0]} and "
                    f"{shapes[1]}; for a submatrix use a[rows][:, cols] or np.ix_"
                ) from None
        elif len(arrays) == 1 and arrays[0].ndim > 1:
            raise IndexError(f"an index array has {arrays[0].ndim} axes, but must have one")

    def views(self, placement: Placement) -> tuple[Any, Any]:
        rows, columns = [
            None
            if axis is None
            else view_of(axis, placement, name, self.shape, is_mask=is_mask(axis))
            for axis, name in ((self._rows, "the rows"), (self._columns, "the columns"))
        ]
        return rows, columns
