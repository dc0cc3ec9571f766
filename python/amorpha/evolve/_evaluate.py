"""The score of one genome."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arrays import Array, as_array, thread_count
from .._core import evolve as native
from ._model import Gaussians, model_of


class Rna(NamedTuple):
    strand: int  #: The reduced rule sets have only strand 0.
    promoter: int  #: Its position; the transcript starts 22 bits later.
    length: int  #: Of the transcript, with its terminator.
    expression: float
    coding: bool  #: Whether it carries a gene, functional or not.


class Protein(NamedTuple):
    """Its triangle has the apex m, the half-base w and the signed height h · concentration."""

    strand: int
    position: int  #: Of the Shine-Dalgarno motif.
    codons: int  #: Those read, which the rule set may cap.
    m: float
    w: float
    h: float
    concentration: float  #: The summed expression of the RNAs that carry the gene.
    functional: bool


@dataclass(frozen=True, eq=False)
class Evaluation:
    metabolic_error: float
    fitness: float
    rnas: list[Rna]  #: By position.
    proteins: list[Protein]  #: In order of discovery.
    x: NDArray[np.float64]  #: Where the next two are sampled.
    phenotype: NDArray[np.float64]
    target: NDArray[np.float64]


def _digits(genome: str | bytes | Array) -> str:
    if isinstance(genome, bytes):
        return genome.decode("utf-8-sig", "replace")
    if isinstance(genome, str):
        return genome.encode(errors="replace").decode("utf-8-sig")
    bits = np.asarray(as_array(genome, "the genome").tolist())
    if bits.ndim != 1 or bits.dtype.kind not in "biuf" or not np.isin(bits, (0, 1)).all():
        raise ValueError("the genome must be a string of digits, or a flat array of 0 and 1")
    return (bits.astype(np.uint8) + ord("0")).tobytes().decode()


def evaluate_with(executor: _core.Executor, digits: str, model: native.Model) -> Evaluation:
    error, fitness, rnas, proteins, *curves = native.evaluate(executor, digits, model)
    return Evaluation(
        error,
        fitness,
        [Rna(*rna) for rna in rnas],
        [Protein(*protein) for protein in proteins],
        *(curve.numpy() for curve in curves),
    )


def evaluate(
    genome: str | bytes | Array,
    *,
    rules: str,
    w_max: float | None = None,
    k: float | None = None,
    gaussians: Gaussians | None = None,
    sampling: int = 300,
    fuzzy_flavor: int = 0,
    device: object = None,
    threads: int | None = None,
) -> Evaluation:
    """Transcribes, translates and scores a circular genome.

    Args:
        genome: The digits 0 and 1, in which white space is skipped, or an array of bits.
        rules: "mini2018" or "mini2021".
        w_max: The widest triangle's half-base. Default: the rule set's.
        k: Fitness is exp(−k · error). Default: the rule set's.
        gaussians: The target's terms, each (height, center, width). Default: the standard three.
        sampling: These rule sets have only 300 samples.
        fuzzy_flavor: They have one kind of phenotype each, so this must stay 0.
        device: None and "auto" are the CPU, which is the faster for one genome.
    """
    model = model_of(rules, w_max, k, gaussians)
    for name, value, only in (("sampling", sampling, 300), ("fuzzy_flavor", fuzzy_flavor, 0)):
        if value != only:
            raise ValueError(f"{name} is {value!r}, but must be {only} under {model.rules}")
    name = "cpu" if device in (None, "auto") else str(device)
    return evaluate_with(_core.Executor(name, thread_count(threads)), _digits(genome), model)
