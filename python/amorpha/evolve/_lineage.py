"""Mutations, and the line of them that led to an organism."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core import evolve as native
from .._describe import summarized
from .._scalars import choice, integer
from ._arguments import Genome, digits_of
from ._records import Records, records_of


class Mutation(NamedTuple):
    """One change to a genome. The manual's page on lineages gives each kind's arguments."""

    kind: str
    arguments: Sequence[int | str]


class FixedMutation(NamedTuple):
    """A `Mutation` on the line of descent of an organism."""

    kind: str
    arguments: Sequence[int | str]
    generation: int
    genome_size: int  #: Just before it.
    error_change: float  #: Its own, against the target of its generation.


@summarized
@dataclass(frozen=True, eq=False)
class Lineage:
    """The line of descent of one organism, from `Population.lineage`."""

    founder: str = field(repr=False)
    mutations: list[FixedMutation]  #: `mutate(founder, mutations)` is the organism's genome.
    ancestors: Records  #: One for each of `generations`, with the fields of `Statistics`.
    generations: NDArray[np.int64]  #: The multiples of `every` from 0, and the last.


def _event(mutation: Sequence[Any]) -> tuple[int, list[int], str]:
    try:
        name, arguments = choice("the kind", mutation[0], native.mutation_names), list(mutation[1])
    except (TypeError, LookupError):
        raise ValueError(f"{mutation!r} is no mutation, such as ('flip', [3])") from None
    kind = native.mutation_names.index(name)
    count = native.argument_counts[kind]
    wanted = count + (name == "small_insertion")
    if len(arguments) != wanted:
        raise ValueError(f"a {name} has {wanted} arguments, but got {arguments}")
    numbers = [integer(int(a) if isinstance(a, bool) else a, name, 31) for a in arguments[:count]]
    return kind, numbers + [0] * (5 - count), "".join(map(str, arguments[count:]))


def mutate(genome: Genome, mutations: Iterable[Sequence[Any]]) -> str:
    """The digits of a genome after these events, each a `Mutation` or a (kind, arguments) pair."""
    if not isinstance(mutations, Iterable):
        raise ValueError(f"mutations is {mutations!r}, but must be a list of them")
    return native.mutated(digits_of(genome), [_event(mutation) for mutation in mutations])


def lineage_of(executor: _core.Executor, state: native.State, cell: int, every: int = 1) -> Lineage:
    founder, events, traits, details, generations = native.trace_lineage(
        executor, state, cell, integer(every, "every")
    )
    mutations = [
        FixedMutation(
            native.mutation_names[kind],
            (*numbers[: native.argument_counts[kind]], *([bits] if bits else [])),
            generation,
            genome_size,
            error_change,
        )
        for kind, numbers, bits, generation, genome_size, error_change in events
    ]
    return Lineage(founder, mutations, records_of(traits, details, (-1,)), generations.numpy())
