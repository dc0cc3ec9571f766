"""How an organism's offspring fare."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core import evolve as native
from .._describe import summarized
from .._scalars import integer
from ._arguments import Genome, announced, digits_of, executor_for, model_setup, seed_of
from ._records import Records

_KINDS = ["replication", *native.mutation_names]


class Outcomes(NamedTuple):
    """Shares of the offspring, by their error against their parent's. The first three sum to 1."""

    better: float
    neutral: float
    worse: float
    unmutated: float  #: A part of `neutral`: no event was drawn, or each was dropped.
    mean_error_change: float


@summarized
class LineageRobustness(NamedTuple):
    """How the offspring of an organism's ancestors fare, from `Population.lineage_robustness`."""

    generations: NDArray[np.int64]  #: The multiples of `every` from 0, and the last.
    #: For "replication" and each kind of event, a record of `Outcomes` for each generation.
    outcomes: dict[str, Records]


def lineage_robustness_of(
    executor: _core.Executor,
    state: native.State,
    cell: int,
    every: int | None = None,
    offspring: int = 1000,
    seed: int = native.default_seed,
) -> LineageRobustness:
    step = None if every is None else integer(every, "every")
    generations, numbers = native.measure_lineage_robustness(
        executor, state, cell, step, integer(offspring, "offspring"), seed_of(seed)
    )
    records = numbers.numpy().view([(name, float) for name in Outcomes._fields])
    by_kind = records.reshape(-1, len(_KINDS)).T.view(np.recarray)
    return LineageRobustness(generations.numpy(), dict(zip(_KINDS, by_kind, strict=True)))


def robustness_with(
    executor: _core.Executor, digits: str, parameters: native.Parameters, offspring: int, seed: int
) -> dict[str, Outcomes]:
    count = integer(offspring, "offspring")
    found = native.measure_robustness(executor, digits, parameters, count, seed_of(seed))
    rows = found.numpy().reshape(-1, len(Outcomes._fields)).tolist()
    return {kind: Outcomes(*row) for kind, row in zip(_KINDS, rows, strict=True)}


def robustness(
    genome: Genome,
    *,
    offspring: int = 1000,
    seed: int = native.default_seed,
    device: object = None,
    threads: int | None = None,
    **model: Any,
) -> dict[str, Outcomes]:
    """Makes so many offspring of a genome for each row, under aevol5.

    The row "replication" is at the model's rates. Each other has one event of the kind it names.

    Args:
        model: `params`, `settings`, `mutation_rate`, `gaussians` and so on, as for `Population`.
    """
    parameters = announced(model_setup("robustness", model)).parameters
    executor = executor_for(parameters, device, threads)
    return robustness_with(executor, digits_of(genome), parameters, offspring, seed)
