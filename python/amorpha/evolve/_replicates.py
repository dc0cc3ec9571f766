"""What a population holds, and the ways to take that out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arrays import device_name
from .._core import evolve as native
from .._describe import counted
from .._locks import ObjectLock
from .._scalars import Path, integer
from ._arguments import executor_for, path_of
from ._settings import settings_from, summary_of


class Replicates:
    """The part of `Population` that shows, saves and pickles its state."""

    #: A replicated run of which `load` took the first replicate by default.
    _unchosen_run: Path | None = None

    def _start(
        self, setup: native.Setup, replicates: int | None, device: object, threads: int | None
    ) -> None:
        asked = None if replicates is None else integer(replicates, "replicates")
        count = native.replicates_for(setup, asked)
        self._threads = threads
        executor = executor_for(setup.parameters, device, threads, count)
        population = native.make_population(executor, setup, 0, count)
        self._hold(executor, population, range(setup.seed, setup.seed + count))

    def _continue(self, states: list[native.State], device: object, threads: int | None) -> None:
        self._threads = threads
        executor = executor_for(states[0].parameters, device, threads, len(states))
        self._hold(executor, native.Population(executor, states), [each.seed for each in states])

    def _hold(
        self, executor: _core.Executor, population: native.Population, seeds: Sequence[int]
    ) -> None:
        self._executor = executor
        self._population = population
        self._seeds = seeds
        self._lock = ObjectLock("Population")

    @property
    def generation(self) -> int:
        """The generation that the replicates have reached."""
        with self._lock():
            return self._population.generation

    @property
    def replicates(self) -> int:
        """The number of replicates."""
        return self._population.replicates

    @property
    def rules(self) -> str:
        """The name of the rule set, such as "aevol5"."""
        return self._population.parameters(0).rules

    @property
    def device(self) -> str:
        """Where it lives, such as "cpu" or "cuda:0"."""
        return device_name(self._executor.gpu)

    @property
    def settings(self) -> dict[str, Any]:
        """A copy of all the settings of replicate 0, which `Population(settings=...)` takes."""
        return self.settings_of(0)

    def settings_of(self, replicate: int) -> dict[str, Any]:
        """Replicates differ in their seeds and, if they have different sources, maybe in more."""
        number = integer(replicate, "replicate")
        return settings_from(self._population.parameters(number), self._seeds[number] % 2**32)

    def genomes(self, replicate: int = 0) -> list[str]:
        """The digits of each cell's genome. Clones share one string."""
        state = self._state(replicate)
        cells = state.cells().numpy().tolist()
        clones = [state.genome(clone) for clone in range(max(cells) + 1)]
        return [clones[clone] for clone in cells]

    def draw_counts(self, replicate: int = 0) -> NDArray[np.uint64]:
        """(2, cells): the random numbers that each cell has spent on selection and on mutation."""
        return self._state(replicate).draw_counts().numpy().reshape(2, -1)

    def save(self, path: Path, replicate: int = 0) -> None:
        """Writes one replicate's checkpoint, which appears only when whole."""
        self._state(replicate).save(self._executor, path_of(path, "path"))

    def save_fasta(self, path: Path, replicate: int | None = None) -> None:
        """Writes every genome, by default of all replicates. The name may end in .gz or .zst."""
        chosen = range(self.replicates) if replicate is None else [integer(replicate, "replicate")]
        with self._lock():
            native.write_fasta(self._executor, self._population, path_of(path, "path"), [*chosen])

    def __repr__(self) -> str:
        first = self._population.parameters(0)
        alike = all(self._population.parameters(r) == first for r in range(1, self.replicates))
        whose = "" if alike else "; they differ, and the first has"
        return (
            f"<{self.rules} population of {counted(self.replicates, 'replicate')} at generation "
            f"{self.generation}, on {self.device}{whose}: {summary_of(self.settings)}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        with self._lock():
            states = (self._population.state(r) for r in range(self.replicates))
            checkpoints = [state.to_bytes(self._executor) for state in states]
        held = ("_executor", "_population", "_seeds", "_lock")
        attributes = {name: value for name, value in vars(self).items() if name not in held}
        return {"checkpoints": checkpoints, "device": self.device, "attributes": attributes}

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        vars(self).update(pickled["attributes"])
        states = [native.state_from_bytes(each) for each in pickled["checkpoints"]]
        device = pickled["device"]
        try:
            _core.Executor(device, 1)
        except (RuntimeError, ValueError):  # It has the same bits on the CPU.
            device = "cpu"
        self._continue(states, device, self._threads)

    def _state(self, replicate: int) -> native.State:
        with self._lock():
            return self._population.state(integer(replicate, "replicate"))
