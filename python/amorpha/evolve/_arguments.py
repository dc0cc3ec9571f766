"""The arguments that say what evolves, how, and where."""

from __future__ import annotations

import os
import pathlib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._arrays import Array, as_array, executor_named, thread_count
from .._core import evolve as native
from .._errors import warn
from .._scalars import Path, integer, integer_in, real

#: The terms of the target, each (height, center, width).
Gaussians: TypeAlias = Sequence[Sequence[float]]
#: Digits, in which white space is skipped; an array of bits; or a `pathlib.Path` to a file.
Genome: TypeAlias = str | bytes | os.PathLike[str] | Array
#: Keywords of param.in, each with a value, a tuple of them, or a tuple for each line.
Settings: TypeAlias = Mapping[str, Any]

# What device="auto" plans for, since it cannot know how long the run will be.
_TYPICAL_GENERATIONS = 10_000
_MODEL = ("rules", "params", "settings", "mutation_rate", "w_max", "gaussians", "true_area")


def digits_of(genome: Genome) -> str:
    if isinstance(genome, os.PathLike):
        return native.read_genome(genome)
    if isinstance(genome, bytes):
        return genome.decode("utf-8-sig", "replace")
    if isinstance(genome, str):
        return genome.encode(errors="replace").decode("utf-8-sig")
    bits = np.asarray(as_array(genome, "the genome").tolist())
    if bits.ndim != 1 or bits.dtype.kind not in "biuf" or not np.isin(bits, (0, 1)).all():
        raise ValueError("the genome must be a string of digits, or a flat array of 0 and 1")
    return (bits.astype(np.uint8) + ord("0")).tobytes().decode()


def path_of(path: Any, name: str) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise ValueError(f"{name} is {path!r}, but must be the name of a file")
    return os.fsdecode(path)


def seed_of(seed: Any) -> int:
    return integer_in(seed, "seed", -(2**31), 2**32 - 1) % 2**32


def _terms(gaussians: Gaussians) -> list[list[float]]:
    try:
        terms: list[list[float]] = np.array(gaussians, float).reshape(len(gaussians), 3).tolist()
    except (TypeError, ValueError):
        raise ValueError(
            f"gaussians is {gaussians!r}, but must be a list of (height, center, width)"
        ) from None
    return terms


def _lines(settings: Settings) -> list[str]:
    if not isinstance(settings, Mapping):
        raise ValueError(f"settings is {settings!r}, but must map keywords to their values")
    lines = []
    for keyword, value in settings.items():
        rows = np.atleast_2d(np.array(value, object))
        lines += [" ".join(map(str, [keyword, *row])) for row in rows]
    return lines


def choices_of(
    *,
    rules: str | None = None,
    params: Path | None = None,
    width: int | None = None,
    height: int | None = None,
    genome_size: int | None = None,
    mutation_rate: float | None = None,
    w_max: float | None = None,
    k: float | None = None,
    gaussians: Gaussians | None = None,
    seed: int | None = None,
    true_area: bool | None = None,
    record_tree: bool | None = None,
    settings: Settings | None = None,
) -> native.Choices:
    choices = native.Choices()
    for name, value in {"width": width, "height": height, "genome_size": genome_size}.items():
        setattr(choices, name, None if value is None else integer(value, name))
    for name, number in {"mutation_rate": mutation_rate, "w_max": w_max, "k": k}.items():
        setattr(choices, name, None if number is None else real(number, name))
    for name, flag in {"true_area": true_area, "record_tree": record_tree}.items():
        if flag not in (None, True, False):
            raise ValueError(f"{name} is {flag!r}, but must be True or False")
        setattr(choices, name, None if flag is None else bool(flag))
    choices.seed = None if seed is None else seed_of(seed)
    choices.settings = _lines(settings or {})
    if rules is not None:
        choices.set_rules(str(rules))
    if params is not None:
        choices.params = path_of(params, "params")
    if gaussians is not None:
        choices.set_gaussians(_terms(gaussians))
    return choices


def setup_from_genomes(
    choices: native.Choices, population: Path | Sequence[Genome]
) -> native.Setup:
    if isinstance(population, str | bytes | os.PathLike):
        return native.fasta_setup(choices, path_of(population, "population"))
    if not isinstance(population, Iterable):
        raise ValueError(f"population is {population!r}, but must be a file or a list of genomes")
    return native.genomes_setup(choices, [digits_of(genome) for genome in population])


def setup_of(
    choices: native.Choices, wild_type: Genome | None, population: Path | Sequence[Genome] | None
) -> native.Setup:
    """Of a new run, from a random founder unless one of the two is given."""
    if isinstance(wild_type, str) and not re.match(r"\ufeff?[01\s]*$|[01\s]{40}", wild_type):
        wild_type = pathlib.Path(wild_type)
    if population is None:
        setup = native.new_setup(choices, None if wild_type is None else digits_of(wild_type))
    elif wild_type is None:
        setup = setup_from_genomes(choices, population)
    else:
        raise ValueError("a run starts from a wild type or from a population; give only one")
    return setup


def model_setup(operation: str, model: Mapping[str, Any]) -> native.Setup:
    """From those arguments of `Population` that bear on one organism."""
    if others := model.keys() - _MODEL:
        raise ValueError(f"{operation} takes no {min(others)}, but {', '.join(_MODEL)}")
    return native.new_setup(choices_of(**model), None)


def announced(setup: native.Setup) -> native.Setup:
    for message in setup.warnings:
        warn(message)
    return setup


def executor_for(
    parameters: native.Parameters, device: object, threads: int | None, replicates: int = 0
) -> _core.Executor:
    """Without replicates, the work is on one genome, for which the CPU is the faster."""
    count = thread_count(threads)
    name = "cpu" if device is None else str(device)
    if name == "auto" and not (
        replicates and native.gpu_is_faster(parameters, replicates, _TYPICAL_GENERATIONS, count)
    ):
        name = "cpu"
    return executor_named(name, count)
