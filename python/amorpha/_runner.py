"""Runs a job. Its options reach the C++ side as text, where each is declared and checked."""

from __future__ import annotations

import numbers
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from . import _core
from ._arrays import Array, Placement
from ._errors import InputWarning, warn
from ._scalars import Path
from ._supply import Sample, Supply
from ._tensors import refuse_tracked


def _text(value: Any, name: str) -> str:
    refuse_tracked(value, name)
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, slice | range):
        bounds = (value.start, value.stop, value.step)
        return ":".join("" if bound is None else str(bound) for bound in bounds)
    if isinstance(value, Mapping) and (
        name == "rename" or not any(isinstance(item, str) for item in value.values())
    ):
        keys = ("-".join(map(str, key)) if isinstance(key, tuple) else key for key in value)
        pairs = zip(keys, value.values(), strict=True)
        return ",".join(f"{key}={_text(item, name)}" for key, item in pairs)
    if isinstance(value, Iterable) and not isinstance(value, Mapping):
        return ",".join(_text(item, name) for item in value)
    if not isinstance(value, numbers.Real):
        raise ValueError(f"{name} cannot be this {type(value).__name__}; give a number or a path")
    return str(value)


def settings_of(options: Mapping[str, Any]) -> dict[str, str]:
    """None stands for the default."""
    given = {name: value for name, value in options.items() if value is not None}
    return {name.replace("_", "-"): _text(value, name) for name, value in given.items()}


def run(
    runner: _core.Runner,
    placement: Placement,
    source: Supply | Sequence[Path],
    progress: Callable[[int, float], object] | None = None,
    takes_gpu_if_faster: bool = False,
) -> dict[str, Any]:
    """What the job returns, and its "notes"."""
    notes = []

    def take_messages() -> None:
        for is_warning, text in runner.take_messages():
            if is_warning:
                warn(text)
            else:
                notes.append(text)

    def report(frames: int, fraction: float) -> None:
        take_messages()
        if progress:
            progress(frames, fraction)

    supply, paths = (source, []) if isinstance(source, Supply) else (None, source)
    size = supply.size if supply else None
    try:
        told = report if progress else None
        found = runner.run(placement.executor, paths, supply, size, told, takes_gpu_if_faster)
    except BaseException:
        with suppress(InputWarning):  # A warning may be an error too, and must not hide this one.
            take_messages()
        raise
    take_messages()
    return {**found, "notes": notes}


def average(
    name: str, samples: Iterable[Sample], device: object, threads: int | None, **options: Any
) -> tuple[dict[str, Any], Callable[[NDArray[Any]], Array]]:
    """Runs one analysis. Gives its tables, and a function that makes a column the caller's kind."""

    def essentials(sample: Sample) -> Sample:
        types = sample.given.types if options.get("partial") else None
        return sample._replace(given=replace(sample.given, ids=None, images=None, types=types))

    supply = Supply(iter(samples), essentials, device, threads)
    runner = _core.Runner([(name, settings_of(options))], {}, None)
    return run(runner, supply.placement, supply)["tables"], supply.placement.give


def partials(table: dict[str, Any], give: Callable[[Any], Array]) -> dict[tuple[Any, Any], Array]:
    """A table's columns by ordered pair of types."""
    by_pair = {pair: give(table["columns"][name]) for pair, name in table["partials"].items()}
    return dict(sorted((by_pair | {(b, a): part for (a, b), part in by_pair.items()}).items()))
