"""Finds the results in a folder that ``amorpha evolve run`` wrote."""

from __future__ import annotations

import pathlib
import re

from .._core import evolve as native
from .._trajectory import Path
from ..evolve import Evaluation, Population, evaluate


def replicate_folders(folder: pathlib.Path, replicate: int | None) -> list[pathlib.Path]:
    """All of them, or the one asked for. A single run is replicate 0."""
    matches = (re.fullmatch(r"replicate_(\d+)", entry.name) for entry in folder.iterdir())
    found = {int(match[1]): folder / match[0] for match in matches if match} or {0: folder}
    if replicate is None:
        return [found[number] for number in sorted(found)]
    if replicate not in found:
        raise ValueError(f"{folder}: there is no replicate {replicate}; the last is {max(found)}")
    return [found[replicate]]


def statistics_file(folder: pathlib.Path, which: str) -> pathlib.Path:
    """With the "best" or the "mean" error: that of a run under way, or else the finished one."""
    names = [f"stat_fitness_{which.replace('mean', 'glob')}.out", f"stats_simd_{which}.csv"]
    paths = [folder / "stats" / (name + suffix) for suffix in (".partial", "") for name in names]
    return next((path for path in paths if path.exists()), paths[2])


def population_of(source: Path | Population, replicate: int | None) -> tuple[Population, int]:
    """A population and a replicate of it; from a folder, its last checkpoint."""
    if not isinstance(source, Population):
        return Population.load(source, replicate=replicate), 0
    if not 0 <= (replicate or 0) < source.replicates:
        raise ValueError(f"there is no replicate {replicate}; the last is {source.replicates - 1}")
    return source, replicate or 0


def organism_of(
    source: Path | Population | Evaluation, replicate: int | None
) -> tuple[Evaluation, str]:
    """The one given or the best, and the start of a title. A genome file is read as aevol5."""
    if isinstance(source, Evaluation):
        return source, ""
    if not isinstance(source, Population):
        path = pathlib.Path(source)
        if not path.is_dir() and not native.is_checkpoint(path):
            return evaluate(path), "With the defaults of aevol5: "
    population, chosen = population_of(source, replicate)
    return population.best(chosen), f"Best of generation {population.generation}: "
