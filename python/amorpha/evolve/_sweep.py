"""Whole experiments, written to a folder."""

from __future__ import annotations

import inspect
import pathlib
from collections.abc import Iterable, Mapping
from typing import Any

from .._arrays import executor_named, thread_count
from .._core import evolve as native
from .._errors import warn
from .._scalars import Path, integer
from ._arguments import choices_of, path_of, setup_of
from ._population import Population

_FOUNDERS = {"wild_type", "population"}
_ARGUMENTS = {*inspect.signature(choices_of).parameters, *_FOUNDERS}


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _text_of(value: Any) -> str:
    return " ".join(map(_text_of, value)) if _is_list(value) else str(value)


def _setup(source: Population | None, arguments: dict[str, Any]) -> native.Setup:
    founders = {name: arguments.pop(name, None) for name in _FOUNDERS}
    if source is None:
        return setup_of(choices_of(**arguments), **founders)
    if any(founder is not None for founder in founders.values()):
        raise ValueError("a run starts from a source, a wild type or a population; give only one")
    return native.branch_setup(choices_of(**arguments), source._branch_sources(None))


def _plan(
    vary: Mapping[str, Iterable[Any]],
    source: Population | None,
    replicates: int | None,
    common: dict[str, Any],
) -> native.Sweep:
    if not isinstance(vary, Mapping) or not all(map(_is_list, vary.values())):
        raise ValueError(f"vary is {vary!r}, but must map each keyword to a list of values")
    if len({keyword.lower() for keyword in vary}) < len(vary):
        raise ValueError("vary has a keyword twice; list all its values once")
    listed = {keyword: list(values) for keyword, values in vary.items()}
    texts = {keyword: list(map(_text_of, values)) for keyword, values in listed.items()}

    def setup_of_condition(chosen: list[str]) -> native.Setup:
        arguments = dict(common)
        for keyword, text in zip(listed, chosen, strict=True):
            value = listed[keyword][texts[keyword].index(text)]
            if keyword in _ARGUMENTS:
                arguments[keyword] = value
            else:
                arguments["settings"] = {**(arguments.get("settings") or {}), keyword: value}
        return _setup(source, arguments)

    return native.plan_sweep(list(texts.items()), replicates, setup_of_condition)


def sweep(
    folder: Path,
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    source: Population | None = None,
    replicates: int | None = None,
    generations: int | None = None,
    until: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    device: object = None,
    threads: int | None = None,
    **common: Any,
) -> pathlib.Path:
    """Runs every combination of the values, as ``amorpha evolve sweep``, and returns `folder`.

    Ctrl-C writes a checkpoint first. `table` gathers the results.

    Args:
        vary: The values of arguments of `Population`, or of keywords of ``param.in``, as in
            ``{"mutation_rate": [1e-5, 1e-4], "WORLD_SIZE": [(8, 8), (16, 16)]}``.
        source: Each condition is a branch of this population.
        replicates: Of each condition; by default 1, or one for each that is continued. Replicate r
            of condition c has the seed + c · replicates + r, unless the seed is varied.
        generations: How many to run; by default 1000, or with `resume` up to the planned end.
        until: Or the last one.
        resume: Continues the sweep or run in `folder`, with the settings that it has.
        overwrite: Replaces a run that is in `folder`.
        device: None is the CPU, and "auto" the faster device for the job.
        common: Arguments of `Population`, for all conditions. The steps of checkpoints and
            statistics are the `settings` BACKUP_STEP, STATS_BEST and STATS_POP.
    """
    if unknown := common.keys() - _ARGUMENTS:
        raise TypeError(f"sweep() got an unexpected keyword argument {min(unknown)!r}")
    if generations is not None and until is not None:
        raise ValueError("give generations or until, and not both")
    if resume and (common or overwrite or any(x is not None for x in (vary, source, replicates))):
        raise ValueError("with resume, the settings come from the folder; give only an end")
    if source is not None and not isinstance(source, Population):
        raise ValueError(f"source is {source!r}, but must be a Population; see Population.load")
    given = {"replicates": replicates, "generations": generations, "until": until}
    replicates, generations, until = (n if n is None else integer(n, k) for k, n in given.items())
    path = path_of(folder, "folder")
    planned = None if resume else _plan(vary or {}, source, replicates, common)
    is_auto = str(device) == "auto"
    name = "cpu" if device is None or is_auto else str(device)
    executor = executor_named(name, thread_count(threads))

    native.run_sweep(executor, path, planned, generations, until, bool(overwrite), is_auto, warn)
    return pathlib.Path(path)
