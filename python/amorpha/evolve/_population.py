"""Populations that evolve step by step."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core import evolve as native
from .._describe import summarized
from .._errors import warn
from .._scalars import Path, integer, integer_in
from ._arguments import (
    Gaussians,
    Genome,
    Settings,
    announced,
    choices_of,
    path_of,
    setup_of,
)
from ._evaluate import Evaluation, evaluate_with
from ._genealogy import Genealogy, genealogy_of
from ._lineage import Lineage, lineage_of
from ._records import Records, records_of
from ._replicates import Replicates
from ._robustness import LineageRobustness, Outcomes, lineage_robustness_of, robustness_with


@summarized
class Statistics(NamedTuple):
    """The statistics of the best and the mean organism in each generation.

    `best` and `mean` are (generations, replicates) record arrays.

    Their fields are fitness, metabolic_error, genome_size, coding_rnas, non_coding_rnas,
    functional_genes, non_functional_genes and mutations, which are those at birth. aevol5 adds
    those of its statistics files; see `best.dtype.names`.
    """

    generation: NDArray[np.int64]
    best: Records  #: Of the first cell among those with the lowest error.
    mean: Records


class Population(Replicates):
    """Independent replicates of the Aevol model, resident on one device.

    Results have the same bits on every device. Cell (x, y) has the index x · height + y. An
    argument that is given overrides `params`, and `settings` override both. For those that say how
    a genome is scored, see `evaluate`. A population can be pickled and copied; without its GPU, it
    is unpickled on the CPU.

    Args:
        params: Aevol's ``param.in`` file.
        width: Of the grid; like `height`, 32 by default.
        genome_size: Of the random founder; 5000 bits by default.
        wild_type: The founder itself: digits, bits, or the name of a file.
        population: Or all organisms: the name of a FASTA file, or a list of genomes. The grid is by
            default the file's, and one of another size is filled as in `branch`.
        mutation_rate: Events of each kind, for each bit and generation; 1e-5 by default. A kind
            that `params` or a branch's source has switched off stays off.
        seed: Of 32 bits. Replicate r has seed + r.
        replicates: By default 1, or one for each in the file of `population`.
        record_tree: Keeps the ancestry, for `lineage`.
        settings: Keywords of ``param.in``, as in ``{"SELECTION_SCHEME": ("linear_ranking", 2)}``.
            They also set the sampling and the fuzzy flavor.
        device: None is the CPU, and "auto" the faster device for 10,000 generations of this size.

    Raises:
        ValueError: Also if no random genome does better than having no genes.
    """

    def __init__(
        self,
        *,
        rules: str | None = None,
        params: Path | None = None,
        width: int | None = None,
        height: int | None = None,
        genome_size: int | None = None,
        wild_type: Genome | None = None,
        population: Path | Sequence[Genome] | None = None,
        mutation_rate: float | None = None,
        seed: int | None = None,
        replicates: int | None = None,
        w_max: float | None = None,
        k: float | None = None,
        gaussians: Gaussians | None = None,
        true_area: bool | None = None,
        record_tree: bool | None = None,
        settings: Settings | None = None,
        device: object = None,
        threads: int | None = None,
    ) -> None:
        arguments = dict(locals())
        for name in ("self", "wild_type", "population", "replicates", "device", "threads"):
            del arguments[name]
        choices = choices_of(**arguments)
        setup = setup_of(choices, wild_type, population)
        self._start(announced(setup), replicates, device, threads)

    @classmethod
    def load(
        cls,
        path: Path | Sequence[Path],
        *,
        replicate: int | Literal["all"] | None = None,
        generation: int | None = None,
        device: object = None,
        threads: int | None = None,
    ) -> Population:
        """Continues from a checkpoint or a ``.zae`` file, or from one for each replicate.

        A folder of ``amorpha evolve run`` stands for the checkpoint of `replicate` (default: the
        first; or "all") at `generation` (default: the last, or with a warning the last that is not
        damaged).
        """
        given = path if isinstance(path, list | tuple) else [path]
        paths = [path_of(each, "path") for each in given]
        takes_all = isinstance(replicate, str) and replicate == "all"
        chosen = None if replicate is None or takes_all else integer(replicate, "replicate")
        generation = None if generation is None else integer(generation, "generation")
        states = []
        for each in paths:
            for source in native.replicate_sources(each).values() if takes_all else [each]:
                state, faults = native.read_state(source, chosen, generation)
                states.append(state)
                for fault in faults:
                    warn(fault)
        if not states:
            raise ValueError("there is no checkpoint to load")
        loaded = cls.__new__(cls)
        loaded._continue(states, device, threads)
        if replicate is None:
            replicated = (each for each in paths if native.count_replicates(each) > 1)
            loaded._unchosen_run = next(replicated, None)
        return loaded

    def branch(
        self,
        replicate: int | None = None,
        *,
        replicates: int | None = None,
        device: object = None,
        threads: int | None = None,
        **changes: Any,
    ) -> Population:
        """A new population at generation 0, whose replicates continue these in turn.

        Args:
            replicate: The only one to continue; by default each is.
            replicates: A multiple of the number of those that are continued; by default as many.
            changes: Arguments of `Population`, but for the rules and the founder. The seed is by
                default a new one, drawn from the first source's seed and generation. A grid of
                another size gets each organism equally often, give or take one.
        """
        setup = native.branch_setup(choices_of(**changes), self._branch_sources(replicate))
        branch = type(self).__new__(type(self))
        branch._start(announced(setup), replicates, device, threads)
        return branch

    def _branch_sources(self, replicate: int | None) -> list[native.State]:
        if replicate is None and self._unchosen_run is not None:
            raise ValueError(
                f"branch: the run in {self._unchosen_run} has several replicates, and only the "
                'first is loaded; choose with Population.load(..., replicate=r) or replicate="all"'
            )
        chosen = range(self.replicates) if replicate is None else [integer(replicate, "replicate")]
        with self._lock():
            return [self._population.state(number) for number in chosen]

    def step(self, generations: int = 1) -> Statistics:
        """Runs some generations. After Ctrl-C, it stands at a whole generation and can go on."""
        count = integer(generations, "generations")
        with self._lock():
            first = self._population.generation + 1
            traits, details = self._population.step(count)
        shape = (count, self.replicates, 2)
        both = records_of(traits, details if self.rules == "aevol5" else None, shape)
        best, mean = (both[..., which].view(np.recarray) for which in range(2))
        return Statistics(np.arange(first, first + count), best, mean)

    def metabolic_errors(self) -> NDArray[np.float64]:
        """(replicates, width, height)."""
        with self._lock():
            return self._population.metabolic_errors().numpy()

    def best(self, replicate: int = 0) -> Evaluation:
        """Evaluates the first organism among those with the lowest error."""
        state, _, genome = self._organism(replicate, None)
        return evaluate_with(self._executor, genome, state.current_parameters())

    def lineage(self, replicate: int = 0, cell: int | None = None, *, every: int = 1) -> Lineage:
        """The line of descent of an organism, by default the best. It needs `record_tree`.

        Args:
            every: Generations between the ancestors whose statistics are listed.
        """
        state, chosen, _ = self._organism(replicate, cell)
        return lineage_of(self._executor, state, chosen, every)

    def genealogy(
        self,
        replicate: int = 0,
        *,
        cells: Iterable[int] | None = None,
        sample: int | None = None,
        seed: int = native.default_seed,
    ) -> Genealogy:
        """The family tree of `cells`, of a random `sample`, or of all. It needs `record_tree`."""
        return genealogy_of(self._state(replicate), cells, sample, seed)

    def lineage_robustness(
        self,
        replicate: int = 0,
        cell: int | None = None,
        *,
        every: int | None = None,
        offspring: int = 1000,
        seed: int = native.default_seed,
    ) -> LineageRobustness:
        """`robustness` of an organism's ancestors, `every` so many generations."""
        state, chosen, _ = self._organism(replicate, cell)
        return lineage_robustness_of(self._executor, state, chosen, every, offspring, seed)

    def robustness(
        self,
        replicate: int = 0,
        cell: int | None = None,
        *,
        offspring: int = 1000,
        seed: int = native.default_seed,
    ) -> dict[str, Outcomes]:
        """`amorpha.evolve.robustness` of an organism, by default the best, under this model."""
        state, _, genome = self._organism(replicate, cell)
        return robustness_with(self._executor, genome, state.current_parameters(), offspring, seed)

    def _organism(self, replicate: int, cell: int | None) -> tuple[native.State, int, str]:
        with self._lock():
            state = self._population.state(integer(replicate, "replicate"))
            errors = self._population.metabolic_errors().numpy()[replicate]
        cell = integer_in(errors.argmin() if cell is None else cell, "cell", 0, errors.size - 1)
        return state, cell, state.genome(int(state.cells().numpy()[cell]))
