"""Finds the results in a folder that ``amorpha evolve run`` wrote."""

from __future__ import annotations

import errno
import os
import pathlib
import re

from .._trajectory import Path
from ..evolve import Population


def _numbered(folder: pathlib.Path, pattern: str) -> dict[int, pathlib.Path]:
    entries = sorted(folder.iterdir(), reverse=True) if folder.is_dir() else []
    matches = ((re.fullmatch(pattern, entry.name), entry) for entry in entries)
    return dict(sorted({int(match[1]): entry for match, entry in matches if match}.items()))


def replicate_folders(folder: pathlib.Path, replicate: int | None) -> list[pathlib.Path]:
    """All of them, or the one asked for. A single run is replicate 0."""
    found = _numbered(folder, r"replicate_(\d+)") or {0: folder}
    if replicate is None:
        return list(found.values())
    if replicate not in found:
        raise ValueError(f"{folder}: there is no replicate {replicate}; the last is {max(found)}")
    return [found[replicate]]


def statistics_file(folder: pathlib.Path, which: str) -> pathlib.Path:
    """That of a run under way, if there is one, or else the finished one."""
    finished = folder / "stats" / f"stats_simd_{which}.csv"
    partial = finished.with_suffix(".csv.partial")
    return partial if partial.exists() else finished


def population_of(source: Path | Population, replicate: int | None) -> tuple[Population, int]:
    """A population and a replicate of it; from a folder, its last checkpoint."""
    if not isinstance(source, Population):
        path = pathlib.Path(source)
        if path.is_dir():
            backup = replicate_folders(path, replicate)[0] / "backup"
            saved = _numbered(backup, r"backup_(\d+)\.(?:ckpt|zae)")
            if not saved:
                raise FileNotFoundError(errno.ENOENT, "there is no checkpoint", os.fspath(backup))
            path, replicate = saved[max(saved)], 0
        source = Population.load(path)
    if not 0 <= (replicate or 0) < source.replicates:
        raise ValueError(f"there is no replicate {replicate}; the last is {source.replicates - 1}")
    return source, replicate or 0
