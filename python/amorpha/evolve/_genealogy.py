"""How the organisms of a population are related."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .._core import evolve as native
from .._describe import summarized
from .._scalars import integer
from ._arguments import seed_of
from ._records import Records

_COALESCENCE = [
    (name, np.int64) for name in ("generation", "generations_ago", "lines", "cells", "lines_left")
]


@summarized
@dataclass(frozen=True, eq=False)
class Genealogy:
    """How the organisms of a population are related, as a tree.

    Its nodes are the organisms in `cells`, and then the ancestors in `coalescences`.
    """

    cells: NDArray[np.int64]
    parents: NDArray[np.int64]  #: Of each node; −1 for a root.
    ages: NDArray[np.int64]  #: Generations since each node's birth.
    #: The ancestors at which lines meet, from the latest back, with the fields generation,
    #: generations_ago, lines, cells and lines_left.
    coalescences: Records
    horizon: int  #: How many generations back the lines are known.
    newick: str = field(repr=False)  #: A line for each root, with lengths in generations.

    @property
    def time_to_common_ancestor(self) -> int | None:
        """Generations since the most recent one; None if the lines do not meet within `horizon`."""
        return int(self.ages[-1]) if np.count_nonzero(self.parents < 0) == 1 else None

    def pairwise_times(self) -> NDArray[np.float64]:
        """(cells, cells): generations since each pair's common ancestor, NaN if none is known."""
        tips, parents = len(self.cells), self.parents.tolist()
        sizes = [1] * tips + self.coalescences.cells.tolist()
        # Tips are placed so that those of any node are adjacent. Index −1 stands above the roots.
        starts, ends = [0] * (len(parents) + 1), [0] * (len(parents) + 1)
        times = np.full((tips, tips), np.nan)
        for node, parent in reversed(list(enumerate(parents))):
            starts[node] = ends[node] = ends[parent]
            ends[parent] += sizes[node]
            if parent >= 0:
                own, earlier = (
                    slice(starts[node], ends[parent]),
                    slice(starts[parent], starts[node]),
                )
                times[own, earlier] = times[earlier, own] = self.ages[parent]
        np.fill_diagonal(times, 0)
        return times[np.ix_(starts[:tips], starts[:tips])]


def genealogy_of(
    state: native.State,
    cells: Iterable[int] | None = None,
    sample: int | None = None,
    seed: int = native.default_seed,
) -> Genealogy:
    """Of these cells, or of so many random ones, or else of all."""
    if cells is None:
        count = state.cells().numpy().size if sample is None else integer(sample, "sample")
        chosen = native.sample_cells(state, count, seed_of(seed))
    elif sample is not None:
        raise ValueError("genealogy: cells and sample both choose the cells; give only one")
    elif isinstance(cells, Iterable):
        chosen = [integer(cell, "a cell") for cell in cells]
    else:
        raise ValueError(f"cells is {cells!r}, but must be a list; for so many, give sample")
    horizon, parents, ages, rows, newick = native.trace_genealogy(state, chosen)
    coalescences = rows.numpy().view(_COALESCENCE).view(np.recarray)
    return Genealogy(np.array(chosen), parents.numpy(), ages.numpy(), coalescences, horizon, newick)
