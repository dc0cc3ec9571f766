"""Populations that evolve step by step."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arrays import device_name, thread_count
from .._core import evolve as native
from .._scalars import real, whole
from .._trajectory import Path
from ._evaluate import Evaluation, evaluate_with
from ._model import Gaussians, model_of

_TRAITS = np.dtype(
    [
        (name, np.float64)
        for name in (
            "fitness",
            "metabolic_error",
            "genome_size",
            "coding_rnas",
            "non_coding_rnas",
            "functional_genes",
            "non_functional_genes",
            "mutations",
        )
    ]
)
# What device="auto" plans for, since it cannot know how long the run will be.
_TYPICAL_GENERATIONS = 10_000


class Statistics(NamedTuple):
    """`best` and `mean` are (generations, replicates) record arrays.

    Their fields are fitness, metabolic_error, genome_size, coding_rnas, non_coding_rnas,
    functional_genes, non_functional_genes and mutations, which are those at birth.
    """

    generation: NDArray[np.int64]
    best: np.recarray[Any, Any]  #: Of the first cell among those with the lowest error.
    mean: np.recarray[Any, Any]


def _executor(
    device: object, threads: int | None, parameters: native.Parameters, replicates: int
) -> _core.Executor:
    count = thread_count(threads)
    stays_on_cpu = device is None or (
        device == "auto"
        and not native.gpu_is_faster(parameters, replicates, _TYPICAL_GENERATIONS, count)
    )
    return _core.Executor("cpu" if stays_on_cpu else str(device), count)


class Population:
    """Independent replicates of the Aevol model, resident on one device.

    Results have the same bits on every device. Cell (x, y) has the index x · height + y.

    Args:
        rules: "mini2018" or "mini2021". For this and the other arguments that say how a genome is
            scored, see `evaluate`.
        mutation_rate: Flips for each bit and generation.
        seed: Of 32 bits. Replicate r has seed + r.
        device: None is the CPU, and "auto" the faster device for 10,000 generations of this size.

    Raises:
        ValueError: Also if no random genome does better than having no genes.
    """

    def __init__(
        self,
        *,
        rules: str,
        width: int = 32,
        height: int = 32,
        genome_size: int = 5000,
        mutation_rate: float = 1e-5,
        seed: int = native.default_seed,
        replicates: int = 1,
        w_max: float | None = None,
        k: float | None = None,
        gaussians: Gaussians | None = None,
        device: object = None,
        threads: int | None = None,
    ) -> None:
        parameters = native.Parameters(
            model_of(rules, w_max, k, gaussians),
            whole(width, "width"),
            whole(height, "height"),
            whole(genome_size, "genome_size"),
            real(mutation_rate, "mutation_rate"),
        )
        seed = whole(seed, "seed", -(2**31), 2**32 - 1) % 2**32
        replicates = whole(replicates, "replicates")
        executor = _executor(device, threads, parameters, replicates)
        self._hold(executor, native.Population(executor, parameters, seed, replicates))

    def _hold(self, executor: _core.Executor, population: native.Population) -> None:
        self._executor = executor
        self._population = population
        self._lock = threading.Lock()

    @classmethod
    def load(
        cls, path: Path | Sequence[Path], *, device: object = None, threads: int | None = None
    ) -> Population:
        """Continues from a checkpoint, or from one for each replicate; ``.zae`` files too."""
        paths = [path] if isinstance(path, str | os.PathLike) else path
        states = [native.read_state(each) for each in paths]
        if not states:
            raise ValueError("there is no checkpoint to load")
        executor = _executor(device, threads, states[0].parameters, len(states))
        loaded = cls.__new__(cls)
        loaded._hold(executor, native.Population(executor, states))
        return loaded

    @property
    def generation(self) -> int:
        with self._lock:
            return self._population.generation

    @property
    def replicates(self) -> int:
        return self._population.replicates

    @property
    def rules(self) -> str:
        return self._population.parameters.model.rules

    @property
    def device(self) -> str:
        return device_name(self._executor.gpu)

    def step(self, generations: int = 1) -> Statistics:
        """Runs some generations. After Ctrl-C, it stands at a whole generation and can go on."""
        count = whole(generations, "generations")
        with self._lock:
            first = self._population.generation + 1
            traits = self._population.step(count).numpy().view(_TRAITS)[..., 0].view(np.recarray)
        best, mean = (traits[..., which].view(np.recarray) for which in range(2))
        return Statistics(np.arange(first, first + count), best, mean)

    def metabolic_errors(self) -> NDArray[np.float64]:
        """(replicates, width, height)."""
        with self._lock:
            return self._population.metabolic_errors().numpy()

    def genomes(self, replicate: int = 0) -> list[str]:
        """The digits of each cell's genome. Clones share one string."""
        state = self._state(replicate)
        cells = state.cells().numpy().tolist()
        clones = [state.genome(clone) for clone in range(max(cells) + 1)]
        return [clones[clone] for clone in cells]

    def best(self, replicate: int = 0) -> Evaluation:
        """Evaluates the first organism among those with the lowest error."""
        with self._lock:
            state = self._population.state(whole(replicate, "replicate"))
            cell = self._population.metabolic_errors().numpy()[replicate].argmin()
        genome = state.genome(int(state.cells().numpy()[cell]))
        return evaluate_with(self._executor, genome, state.parameters.model)

    def draw_counts(self, replicate: int = 0) -> NDArray[np.uint64]:
        """(2, cells): the random numbers that each cell has spent on selection and on mutation."""
        return self._state(replicate).draw_counts().numpy().reshape(2, -1)

    def save(self, path: Path, replicate: int = 0) -> None:
        """Writes one replicate's checkpoint, which appears only when whole."""
        self._state(replicate).save(self._executor, path)

    def _state(self, replicate: int) -> native.State:
        with self._lock:
            return self._population.state(whole(replicate, "replicate"))
