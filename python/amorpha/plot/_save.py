"""Writes a figure to a file."""

from __future__ import annotations

import os
import pathlib
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from .._scalars import Path

# Each of these would otherwise hold the date or matplotlib's version.
_METADATA: dict[str, dict[str, Any]] = {
    ".png": {"Software": None},
    ".svg": {"Date": None, "Creator": None},
    ".pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}
# Without a salt, SVG ids are random. Journals refuse the default Type 3 fonts.
_SETTINGS: Any = {"svg.hashsalt": "amorpha", "pdf.fonttype": 42}


@contextmanager
def whole_or_absent(path: Path) -> Iterator[pathlib.Path]:
    """A file to write, which takes the place of `path` if the block ends without an error."""
    target = pathlib.Path(path)
    try:
        # A temporary file would be private to its owner; a file in a temporary folder is not.
        with TemporaryDirectory(prefix=".amorpha-", dir=target.parent) as folder:
            yield (partial := pathlib.Path(folder, "partial"))
            with partial.open("rb") as file:
                os.fsync(file.fileno())
            partial.replace(target)
    except OSError as error:
        if error.errno is None or ".amorpha-" not in str(error.filename or ".amorpha-"):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def save(figure: Figure, path: Path, *, dpi: float | None = None) -> None:
    """Writes a PNG, SVG or PDF file that appears only when whole, and holds no date or path.

    By default `dpi` is 300, as print needs, and 200 for the images inside an SVG file.
    """
    target = pathlib.Path(path)
    extension = target.suffix.lower()
    if extension not in _METADATA:
        raise ValueError(f"{target}: the extension must be .png, .svg or .pdf")
    with whole_or_absent(path) as partial, partial.open("wb") as file, mpl.rc_context(_SETTINGS):
        metadata, dpi = _METADATA[extension], dpi or (200 if extension == ".svg" else 300)
        figure.savefig(file, format=extension[1:], dpi=dpi, bbox_inches="tight", metadata=metadata)
