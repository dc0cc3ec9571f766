"""The score of one genome."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core import evolve as native
from .._describe import summarized
from .._scalars import integer
from ._arguments import Gaussians, Genome, choices_of, digits_of, executor_for


class Rna(NamedTuple):
    """A transcript of the genome, from a promoter to a terminator."""

    strand: int  #: Strand 1, the reverse complement, is read towards lower positions.
    promoter: int  #: Its position; the transcript starts 22 bits further on.
    length: int  #: Of the transcript, with its terminator; −1 if the strand has none.
    expression: float
    coding: bool  #: Whether it carries a gene, functional or not.


class Protein(NamedTuple):
    """The product of one gene.

    Its triangle has the apex m, the half-base w and the signed height h · concentration.
    """

    strand: int
    position: int  #: Of the Shine-Dalgarno motif.
    codons: int  #: Those read, which the rule set may cap.
    m: float
    w: float
    h: float
    concentration: float  #: The summed expression of the RNAs that carry the gene.
    functional: bool


@summarized
@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `evaluate` finds in a genome: its RNAs, proteins, phenotype and error."""

    metabolic_error: float
    fitness: float
    rnas: list[Rna]  #: By strand, and along it.
    proteins: list[Protein]  #: In order of discovery.
    x: NDArray[np.float64]  #: Where the next two are given.
    phenotype: NDArray[np.float64]
    target: NDArray[np.float64]
    genome: str = field(repr=False)


def evaluate_with(
    executor: _core.Executor, digits: str, parameters: native.Parameters
) -> Evaluation:
    error, fitness, rnas, proteins, x, phenotype, target = native.evaluate(
        executor, digits, parameters
    )
    return Evaluation(
        error,
        fitness,
        [Rna(*rna) for rna in rnas],
        [Protein(*protein) for protein in proteins],
        x.numpy(),
        phenotype.numpy(),
        target.numpy(),
        "".join(digits.split()),
    )


def evaluate(
    genome: Genome,
    *,
    rules: str = "aevol5",
    w_max: float | None = None,
    k: float | None = None,
    gaussians: Gaussians | None = None,
    sampling: int = 300,
    fuzzy_flavor: int = 0,
    true_area: bool = False,
    device: object = None,
    threads: int | None = None,
) -> Evaluation:
    """Transcribes, translates and scores a circular genome.

    Args:
        genome: The digits 0 and 1, in which white space is skipped; an array of bits; or a
            `pathlib.Path` to a file of digits.
        rules: "aevol5", or one of the reduced rule sets "mini2018" and "mini2021".
        w_max: The widest triangle's half-base. Default: the rule set's.
        k: Fitness is exp(−k · error). Default: the rule set's.
        gaussians: The target's terms, each (height, center, width). Default: the standard three.
        sampling: Under aevol5, the target is exact at x = i / sampling, and straight between.
        fuzzy_flavor: Under aevol5, 0 for a piecewise linear phenotype and 1 for 300 samples.
        true_area: Under aevol5, the error is the exact area between phenotype and target. Aevol
            lets the two lobes cancel where they cross between two points.
        device: None and "auto" are the CPU.
    """
    choices = choices_of(rules=rules, w_max=w_max, k=k, gaussians=gaussians, true_area=true_area)
    parameters = native.new_setup(choices, None).parameters.sampled_as(
        integer(sampling, "sampling"), integer(fuzzy_flavor, "fuzzy_flavor")
    )
    return evaluate_with(executor_for(parameters, device, threads), digits_of(genome), parameters)
