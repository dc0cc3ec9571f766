"""How an organism's offspring fare."""

from __future__ import annotations

from typing import Any, NamedTuple

from .. import _core
from .._core import evolve as native
from .._scalars import integer
from ._arguments import Genome, announced, digits_of, executor_for, model_setup, seed_of


class Outcomes(NamedTuple):
    """Shares of the offspring, by their error against their parent's. The first three sum to 1."""

    better: float
    neutral: float
    worse: float
    unmutated: float  #: A part of `neutral`: no event was drawn, or each was dropped.
    mean_error_change: float


def robustness_with(
    executor: _core.Executor, digits: str, parameters: native.Parameters, offspring: int, seed: int
) -> dict[str, Outcomes]:
    count = integer(offspring, "offspring")
    found = native.measure_robustness(executor, digits, parameters, count, seed_of(seed))
    rows = found.numpy().reshape(-1, len(Outcomes._fields)).tolist()
    kinds = ["replication", *native.mutation_names]
    return {kind: Outcomes(*row) for kind, row in zip(kinds, rows, strict=True)}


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
