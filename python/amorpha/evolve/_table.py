"""Many runs in one table."""

from __future__ import annotations

import os
from collections.abc import Iterable

import numpy as np

from .._arrays import executor_named, thread_count
from .._core import evolve as native
from .._errors import warn
from .._results import Table
from .._scalars import Path, choice, integer
from ._arguments import path_of

_RECORDS = ("lineage", "best", "mean")


def tabulated(
    runs: Path | Iterable[Path],
    of: str | None = None,
    threads: int | None = None,
    **window: int | None,
) -> Table:
    """`window` may also give `stretches`, the number of rows of the longest run."""
    is_one = isinstance(runs, str | bytes | os.PathLike) or not isinstance(runs, Iterable)
    folders = [path_of(run, "a run") for run in ([runs] if is_one else runs)]  # type: ignore[union-attr]
    numbers = {name: integer(value, name) for name, value in window.items() if value is not None}
    members, messages = native.tabulate_runs(
        executor_named("cpu", thread_count(threads)),
        folders,
        None if of is None else _RECORDS.index(choice("of", of, _RECORDS)),
        *map(numbers.get, ("start", "end", "every", "stretches")),
    )
    for message in messages:
        warn(message)
    return Table("rows", {name: np.asarray(cells) for name, cells in members["columns"].items()})


def table(
    runs: Path | Iterable[Path],
    *,
    of: str | None = None,
    start: int | None = None,
    end: int | None = None,
    every: int | None = None,
    threads: int | None = None,
) -> Table:
    """The table of ``amorpha evolve table``: for each run, its settings and time averages.

    Args:
        runs: One or more folders, each of a run, of replicates or of a sweep.
        of: "lineage" for the ancestors of the last best organism, or "best" or "mean" for those
            statistics. Default: the lineage, or the best if no run has a tree.
        start: The first generation. Default: the second half is taken, or with `every` all.
        end: The last generation, which is included. Default: each run's last.
        every: Gives a row for each run and so many generations.
    """
    return tabulated(runs, of, threads, start=start, end=end, every=every)
