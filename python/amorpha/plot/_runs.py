"""Finds the results in a folder that ``amorpha evolve run`` wrote."""

from __future__ import annotations

import pathlib
import re
from collections.abc import Mapping
from typing import Any

from .._core import evolve as native
from .._scalars import Path
from ..evolve import Evaluation, Population
from ..evolve._arguments import announced, digits_of, executor_for, model_setup
from ..evolve._evaluate import evaluate_with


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
    source: Path | Population | Evaluation, replicate: int | None, model: Mapping[str, Any]
) -> tuple[Evaluation, str]:
    """The one given or the best, and the start of a title. `model` scores a genome file."""
    path = None if isinstance(source, Population | Evaluation) else pathlib.Path(source)
    if path and not path.is_dir() and not native.is_checkpoint(path):
        parameters = announced(model_setup("the plot of a genome file", model)).parameters
        executor = executor_for(parameters, None, None)
        organism = evaluate_with(executor, digits_of(path), parameters)
        has_defaults = model.keys() <= {"rules"}
        return organism, f"With the defaults of {parameters.rules}: " if has_defaults else ""
    if model:
        raise ValueError(f"{min(model)} is for a genome file; this source has its own model")
    if isinstance(source, Evaluation):
        return source, ""
    population, chosen = population_of(source, replicate)
    return population.best(chosen), f"Best of generation {population.generation}: "
