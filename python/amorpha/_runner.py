"""Runs a job. Its options reach the C++ side as text, where each is declared and checked."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from . import _core
from ._arrays import Array, Placement
from ._errors import InputWarning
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
    if isinstance(value, Mapping):
        keys = ("-".join(map(str, key)) if isinstance(key, tuple) else key for key in value)
        pairs = zip(keys, value.values(), strict=True)
        return ",".join(f"{key}={_text(item, name)}" for key, item in pairs)
    if isinstance(value, Iterable):
        return ",".join(_text(item, name) for item in value)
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
    stacklevel: int = 3,
) -> dict[str, Any]:
    """What the job returns, and its "notes". Its warnings are raised at the caller's caller."""
    notes = []

    def take_messages(level: int) -> None:
        for is_warning, text in runner.take_messages():
            if is_warning:
                warnings.warn(text, InputWarning, stacklevel=level + 1)
            else:
                notes.append(text)

    def report(frames: int, fraction: float) -> None:
        take_messages(stacklevel + 1)
        if progress:
            progress(frames, fraction)

    supply = source if isinstance(source, Supply) else None
    paths = [] if isinstance(source, Supply) else source
    try:
        found = runner.run(
            placement.executor, paths, supply, supply and supply.size, progress and report
        )
    except BaseException:
        with suppress(InputWarning):  # A warning may be an error too, and must not hide this one.
            take_messages(stacklevel)
        raise
    take_messages(stacklevel)
    return {**found, "notes": notes}


class Average(NamedTuple):
    """A table's columns as the caller's kind of array. Those of a map have two axes."""

    columns: dict[str, Array]
    partial: dict[tuple[Any, Any], Array]  #: By ordered pair of types.
    chosen: dict[str, float]


def average(
    name: str,
    samples: Iterable[Sample],
    device: object,
    threads: int | None,
    **options: Any,
) -> dict[str, Average]:
    """Runs one analysis that averages over frames, and gives its tables by name."""

    def essentials(sample: Sample) -> Sample:
        types = sample.given.types if options.get("partial") else None
        return sample._replace(given=replace(sample.given, ids=None, images=None, types=types))

    supply = Supply(iter(samples), essentials, device, threads)
    runner = _core.Runner([(name, settings_of(options))], {}, None)
    averages = {}
    for result, table in run(runner, supply.placement, supply, stacklevel=4)["tables"].items():
        columns = {key: supply.placement.give(values) for key, values in table["columns"].items()}
        if table["shape"] == "map":
            columns = {key: c.reshape(math.isqrt(len(c)), -1) for key, c in columns.items()}
        partial = {
            pair: columns[column]
            for (a, b), column in table["partials"].items()
            for pair in ((a, b), (b, a))
        }
        averages[result] = Average(columns, dict(sorted(partial.items())), table["chosen"])
    return averages
