"""Results that are not by particle."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

Shape: TypeAlias = Literal["series", "profile", "curve", "map"]


class Table(Mapping[str, NDArray[Any]]):
    """Named columns of equal length, as a command writes them. `shape` says what a row is.

    A row of a "series" is a frame, and one of a "profile" is a slab of a frame. The first column
    of a "curve" is its coordinate. The first two of a "map" are those of a grid, and the second
    runs fastest.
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

    def __repr__(self) -> str:
        return f"<{self.shape} with the columns {', '.join(self)}>"
