"""Writes a figure to a file."""

from __future__ import annotations

import os
import pathlib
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


def save(figure: Figure, path: Path, *, dpi: float = 200) -> None:
    """Writes a PNG, SVG or PDF file that appears only when whole, and holds no date or path."""
    target = pathlib.Path(path)
    extension = target.suffix.lower()
    if extension not in _METADATA:
        raise ValueError(f"{target}: the extension must be .png, .svg or .pdf")
    try:
        # A temporary file would be private to its owner; a file in a temporary folder is not.
        with TemporaryDirectory(prefix=".amorpha-", dir=target.parent) as folder:
            partial = pathlib.Path(folder, "picture")
            with partial.open("wb") as file, mpl.rc_context(_SETTINGS):
                figure.savefig(
                    file,
                    format=extension[1:],
                    dpi=dpi,
                    bbox_inches="tight",
                    metadata=_METADATA[extension],
                )
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
