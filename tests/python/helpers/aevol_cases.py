"""Small runs, one for each part of the standard model, that are compared with Aevol's."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from amorpha.evolve import Population

DATA = Path(__file__).parents[2] / "data/evolution"
_STANDARD = [(1.2, 0.52, 0.12), (-1.4, 0.5, 0.07), (0.3, 0.8, 0.03)]
# Where a changing target crosses 0, Aevol leaves notches in it; see docs/aevol.md.
_POSITIVE = [(0.4, 0.33, 0.05), (0.4, 0.7, 0.05), (0.3, 0.8, 0.03)]
_KINDS = (
    "POINT_MUTATION SMALL_INSERTION SMALL_DELETION DUPLICATION DELETION TRANSLOCATION INVERSION"
)
#: The best organism's error and size at the end, and the mean error and size over the whole run.
OUTCOMES = ("best_error", "best_size", "mean_error", "mean_size")


class Case(NamedTuple):
    settings: dict[str, Any]
    wild_type: str | None
    generations: int
    gaussians: list[tuple[float, float, float]]


def _case(changes: dict[str, Any], *, rate: float = 2e-5, founded: bool = False) -> Case:
    settings = {
        "WORLD_SIZE": "8 8",
        "INIT_POP_SIZE": 64,
        "MAX_GENOME_LENGTH": 8000,
        "SELECTION_SCHEME": "fitness_proportionate 1000",
        **{f"{kind}_RATE": rate for kind in _KINDS.split()},
    }
    gaussians = _POSITIVE if "ENV_VARIATION" in changes else _STANDARD
    if founded:
        return Case(settings | changes, None, 500, gaussians)
    with (DATA / "golden_aevol5.jsonl").open() as records:
        return Case(settings | changes, json.loads(next(records))["genome"], 100, gaussians)


# Not 0, where all have one fitness and Aevol takes the first cell for the best.
_UNSELECTED = {"SELECTION_SCHEME": "fitness_proportionate 1e-6"}
CASES = {
    "founder": _case({}, founded=True),
    "proportionate": _case({}),
    "linear": _case({"SELECTION_SCHEME": "linear_ranking 1.6"}),
    "exponential": _case({"SELECTION_SCHEME": "exponential_ranking 0.8"}),
    "fittest": _case({"SELECTION_SCHEME": "fittest"}),
    "well_mixed": _case({"INDIV_MIXING": "WELL_MIXED"}),
    "partly_mixed": _case({"INDIV_MIXING": "PARTIAL 10"}),
    "sampled": _case({"FUZZY_FLAVOR": 1}),
    "centers": _case({"ENV_VARIATION": "autoregressive_mean_variation 0.02 3 {seed}"}),
    "heights": _case({"ENV_VARIATION": "autoregressive_height_variation 0.07 3 {seed}"}),
    "unselected": _case(_UNSELECTED, rate=5e-5),
    "limits": _case(_UNSELECTED | {"MIN_GENOME_LENGTH": 4000, "MAX_INDEL_SIZE": 900}, rate=5e-5),
}


def settings_with_seed(case: Case, seed: int) -> dict[str, str]:
    return {key: str(value).format(seed=seed) for key, value in case.settings.items()} | {
        "SEED": str(seed)
    }


def our_outcomes(case: Case, seeds: int) -> dict[str, NDArray[np.float64]]:
    rows = []
    for seed in range(1, seeds + 1):
        settings = settings_with_seed(case, seed)
        population = Population(
            wild_type=case.wild_type, gaussians=case.gaussians, settings=settings, threads=1
        )
        _, best, mean = population.step(case.generations)
        last = best[-1, 0]
        rows.append(
            [
                last.metabolic_error,
                last.genome_size,
                mean.metabolic_error.mean(),
                mean.genome_size.mean(),
            ]
        )
    as_printed = np.char.mod("%.7g", rows).astype(float)  # So that ties with Aevol's stay ties.
    return dict(zip(OUTCOMES, as_printed.T, strict=True))
