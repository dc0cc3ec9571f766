"""Streams columns out of the CSV and text tables that ``amorpha strain`` writes.

`amorpha.read` takes a table as one frame and holds all of it. These tables have many frames.
"""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._errors import FormatError
from .._trajectory import Path

Columns: TypeAlias = dict[str, NDArray[Any]]


def require_column(place: str, name: str, names: Collection[str]) -> None:
    if name not in names:
        raise ValueError(f"{place}: there is no column {name!r}; there are {', '.join(names)}")


class _Decompressed(io.RawIOBase):
    def __init__(self, path: Path) -> None:
        self._read = _core.open_input(path)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._read(np.frombuffer(buffer, np.uint8))


def _lines(path: Path) -> Iterator[str]:
    buffered = io.BufferedReader(_Decompressed(path))
    with io.TextIOWrapper(buffered, encoding="utf-8-sig", errors="replace") as lines:
        yield from lines


class Table:
    """A header row, then data; separated by commas or by spaces, plain or compressed."""

    def __init__(self, path: Path) -> None:
        self.path = os.fspath(path)
        header = next(_lines(path), "").lstrip("# ").strip()
        if not header or not header.isprintable():
            raise FormatError(f"{self.path}:1: the file does not start with a row of column names")
        self._delimiter = "," if "," in header else None
        self.names = next(csv.reader([header])) if self._delimiter else header.split()
        self._line = 1

    def _rows(self) -> Iterator[str]:
        lines = _lines(self.path)
        next(lines)
        is_empty = True
        for self._line, row in enumerate(lines, start=2):
            if not row.isspace():
                is_empty = False
                yield row
        if is_empty:
            raise FormatError(f"{self.path}: the table has no rows")

    def _parse(self, rows: Iterable[str], names: Sequence[str], maybe_text: str = "") -> Columns:
        try:
            parts = np.loadtxt(
                rows,
                dtype=[(name, object if name == maybe_text else float) for name in names],
                delimiter=self._delimiter,
                comments=None,
                quotechar='"',
                usecols=[self.names.index(name) for name in names],
                ndmin=1,
            )
        except FormatError:
            raise
        except ValueError:
            raise self._bad_row(names) from None
        columns = {name: parts[name] for name in names}
        if maybe_text:
            with suppress(ValueError):
                columns[maybe_text] = parts[maybe_text].astype(float)
        return columns

    def _bad_row(self, names: Sequence[str]) -> FormatError:
        return FormatError(f"{self.path}:{self._line}: expected numbers for {', '.join(names)}")

    def _frames(self) -> Iterator[tuple[int, Iterator[str]]]:
        at = self.names.index("frame") if "frame" in self.names else None

        def number(row: str) -> int:
            try:
                return 0 if at is None else int(row.split(self._delimiter, at + 1)[at])
            except (ValueError, IndexError):
                raise self._bad_row(["frame"]) from None

        return groupby(self._rows(), number)

    def columns(self, names: Sequence[str]) -> Columns:
        """Whole columns of numbers."""
        return self._parse(self._rows(), names)

    def frame_numbers(self) -> list[int]:
        """Without a `frame` column, all rows are frame 0."""
        numbers: list[int] = []
        for number, _ in self._frames():
            if numbers and number < numbers[-1]:
                raise FormatError(
                    f"{self.path}:{self._line}: frame {number} follows frame {numbers[-1]}, "
                    "but the rows must be in order of frame"
                )
            numbers.append(number)
        return numbers

    def frames(
        self, numbers: Sequence[int], names: Sequence[str], maybe_text: str
    ) -> Iterator[Columns]:
        """These columns of these frames, in rising order. One column may hold text."""
        frames = self._frames()
        for wanted in numbers:
            rows = next(rows for number, rows in frames if number == wanted)
            yield self._parse(rows, names, maybe_text)


def statistics(
    source: Any, kind: str, required: Sequence[str], optional: Sequence[str]
) -> tuple[str, Columns]:
    """A name for messages, and the columns of a summary or profile: a file or a mapping."""
    table = Table(source) if isinstance(source, str | os.PathLike) else None
    place, present = (table.path, table.names) if table else (kind, list(source))
    if "mean_d2min" not in present or ("max_d2min" in present) != (kind == "summary"):
        raise ValueError(f"{place}: this is not a table that amorpha strain --{kind} writes")
    for name in required:
        require_column(place, name, present)
    names = [name for name in dict.fromkeys([*required, *optional]) if name in present]
    if table:
        return place, table.columns(names)
    return place, {name: np.asarray(source[name], dtype=float) for name in names}
