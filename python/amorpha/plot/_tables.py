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


def wrong_table(place: str, command: str, names: Collection[str]) -> ValueError:
    return ValueError(
        f"{place}: this is not a table that amorpha {command} writes; "
        f"its columns are {', '.join(names)}"
    )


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


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return cell.isascii() and "_" not in cell


class Table:
    """A header row, then data; plain or compressed.

    Cells are separated by commas, semicolons, tabs or spaces. Only the columns asked for are read.
    """

    def __init__(self, path: Path) -> None:
        self.path = os.fspath(path)
        header = next(_lines(path), "").lstrip("# ").rstrip()
        if not header or not header.expandtabs().isprintable():
            raise FormatError(f"{self.path}:1: the file does not start with a row of column names")
        unquoted = "".join(header.split('"')[::2])
        self._delimiter = next((mark for mark in "\t;," if mark in unquoted), None)
        self.names = self._cells(header)
        self._line, self._row = 1, header
        self._check_first_row()

    def _cells(self, row: str) -> list[str]:
        """Without the empty ones at the end."""
        if self._delimiter is None:
            return [cell.strip('"') for cell in row.split()]
        row = row.rstrip(self._delimiter + " \n")
        reader = csv.reader([row], delimiter=self._delimiter, skipinitialspace=True)
        return [cell.strip() for cell in next(reader)]

    def _check_first_row(self) -> None:
        """A title, row labels or decimal commas would put values under the wrong names."""
        row = next(self._rows())
        if len(self._cells(row)) > len(self.names) or not any(map(str.isdigit, row)):
            raise FormatError(
                f"{self.path}:{self._line}: the row {row.strip()[:40]!r} does not fit the "
                f"{len(self.names)} names in line 1; a table is one row of column names, then "
                "rows of numbers with decimal points"
            )

    def _rows(self) -> Iterator[str]:
        lines = _lines(self.path)
        next(lines)
        is_empty = True
        for self._line, self._row in enumerate(lines, start=2):
            if self._row.lstrip(',;" \t\n'):
                is_empty = False
                yield self._row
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
            raise self._bad_row(names, maybe_text) from None
        columns = {name: parts[name] for name in names}
        if maybe_text:
            with suppress(ValueError):
                columns[maybe_text] = parts[maybe_text].astype(float)
        return columns

    def _bad_row(self, names: Sequence[str], maybe_text: str = "") -> FormatError:
        cells = dict(zip(self.names, self._cells(self._row), strict=False))
        place = f"{self.path}:{self._line}: expected numbers"
        for name in names:
            cell = cells.get(name, "")
            if not cell:
                return FormatError(f"{place}, but {name} has no value; write nan if it is unknown")
            if name != maybe_text and not _is_number(cell):
                advice = "; write decimals with a point" if "," in cell else ""
                return FormatError(f"{place}, but {name} is {cell[:40]!r}{advice}")
        return FormatError(f"{place} for {', '.join(names)}")

    def _frames(self) -> Iterator[tuple[int, Iterator[str]]]:
        at = self.names.index("frame") if "frame" in self.names else None

        def number(row: str) -> int:
            if at is None:
                return 0
            try:
                cells = self._cells(row) if '"' in row else row.split(self._delimiter, at + 1)
                if (value := float(cells[at])).is_integer():
                    return int(value)
            except (ValueError, IndexError):
                pass
            raise self._bad_row(["frame"])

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
        raise wrong_table(place, f"strain --{kind}", present)
    for name in required:
        require_column(place, name, present)
    names = [name for name in dict.fromkeys([*required, *optional]) if name in present]
    if table:
        return place, table.columns(names)
    return place, {name: np.asarray(source[name], dtype=float) for name in names}
