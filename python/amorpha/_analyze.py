"""The runner behind the command's analyses."""

from __future__ import annotations

import os
import pathlib
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from . import _core
from ._arrays import HOST, Home, Placement
from ._describe import counted
from ._foreign import is_data_frame, is_frame, is_table
from ._frames import as_frames, with_first
from ._inputs import dimension_of, stacked
from ._read import read, refuse_options
from ._results import DataFrame, Table, data_frame
from ._runner import run, settings_of
from ._supply import Supply, sample_from
from ._trajectory import Frame, Trajectory, frame_of, periodic_word

_BOX_OPTIONS = ("box", "shear", "centered")


class Analysis:
    """An analysis for `analyze`, named as its subcommand, with options that are for it alone."""

    def __init__(self, name: str, **options: Any) -> None:
        self.name = name.replace("_", "-")
        self.options = options
        self._purpose, described = _core.describe_analysis(self.name)
        self._keywords = dict(described)

    def help(self) -> str:
        """What it is for, and every keyword that a job with it takes."""
        return "\n".join([self._purpose, *(f"  {k}={text}" for k, text in self._keywords.items())])

    def __repr__(self) -> str:
        keywords = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"Analysis({self.name!r}{keywords})"


class Fields(list[Frame]):
    """The frames that a job returns. Their `columns` hold its results."""

    def to_pandas(self) -> DataFrame:
        """One long table of all frames."""
        return data_frame(*(frame._columns() for frame in self))


class Results(dict[str, Any]):
    """What `analyze` returns.

    It maps each result's name to a `Table`, except that "fields" is a list of frames.
    """

    files: list[pathlib.Path]  #: Those that were written.
    notes: list[str]  #: What the command would have said, besides warnings.

    def __repr__(self) -> str:
        shown = {
            name: f"<{counted(len(found), 'frame')}>" if name == "fields" else repr(found)
            for name, found in self.items()
        }
        return f"Results({', '.join(f'{name}={text}' for name, text in shown.items())})"


def _paths_of(source: Any) -> Sequence[Any] | None:
    if isinstance(source, str | os.PathLike):
        return [source]
    if not isinstance(source, list | tuple) or not source:
        return None
    return source if all(isinstance(item, str | os.PathLike) for item in source) else None


def _periodic_of(options: Mapping[str, Any]) -> list[bool] | None:
    word = options.get("periodic")
    return None if word is None else [axis in word for axis in "xyz"]


def _opened_table(table: DataFrame, cell: Any, options: dict[str, Any]) -> Trajectory:
    """Takes the options that describe the table out of `options`."""
    given = {name: options.pop(name, None) for name in ("rename", "scale", *_BOX_OPTIONS)}
    if cell is None and given["box"] is None and options.get("periodic") != "none":
        raise ValueError(
            "the table has no cell; pass periodic=False for open space, as in an experiment, or "
            "give a periodic one with box=(Lx, Ly[, Lz])"
        )
    for name, text in given.items():
        if isinstance(text, str) and name == "rename":
            given[name] = dict(pair.partition("=")[::2] for pair in text.split(","))
        elif isinstance(text, str) and name in ("scale", "box"):
            given[name] = text.split(",")
    given["dimension"] = options.get("dimension") or dimension_of(cell)
    return read(table, **{name: value for name, value in given.items() if value is not None})


def _in_memory(source: Any, cell: Any, options: dict[str, Any], follows_flips: bool) -> Any:
    """A list or iterator of frames. Those of another library come converted, with flips undone."""
    describes_table = any(options.get(name) is not None for name in ("rename", "scale", "box"))
    if is_table(source) or (is_data_frame(source) and describes_table):
        source = _opened_table(source, cell, options)
    for_files = ("rename", "scale", "atom_style", "topology", "cells", *_BOX_OPTIONS)
    given = {name: options.get(name) for name in for_files}
    refuse_options("frames in memory", **{k: v for k, v in given.items() if v is not False})
    if isinstance(source, Trajectory):
        return source.without_superseded()
    source, first = with_first(source)
    is_converted = isinstance(first, Frame) and first._provenance.is_centered
    if is_frame(first) or is_converted:
        flips: Any = options.get("flips")
        flips = {None: True, "auto": True, "none": False}.get(flips, flips)
        flips = flips if follows_flips else False
        dimension = options.get("dimension") or dimension_of(cell)
        periodic = _periodic_of(options) if cell is None else None
        return as_frames(source, periodic=periodic, dimension=dimension, flips=flips)
    is_one = isinstance(source, Frame | Mapping) or getattr(source, "ndim", 0) == 2
    return [source] if is_one else source


def _reductions_as_text(options: Mapping[str, Any]) -> dict[str, Any]:
    """Spells the dicts and pairs that stand for the flags of reductions."""

    def several(value: Any) -> Any:
        return [value] if isinstance(value, str | int | tuple) else value

    def joined(value: Any, between: str) -> str:
        return between.join(map(str, value)) if isinstance(value, tuple | list) else str(value)

    spelled = dict(options)
    if isinstance(reduce := options.get("reduce"), Mapping):
        spelled["reduce"] = [f"{name}:{joined(how, ':')}" for name, how in reduce.items()]
    if isinstance(by := options.get("by"), Mapping):
        if len(by) != 1:
            raise ValueError("by must have one key: a column, or a tuple of them")
        ((names, classes),) = by.items()
        spelled["by"] = f"{joined(names, ',')}={','.join(joined(c, '-') for c in several(classes))}"
    if isinstance(pairs := options.get("rank_correlation"), tuple | list):
        is_one = len(pairs) == 2 and all(isinstance(p, str) and ":" not in p for p in pairs)
        spelled["rank_correlation"] = [joined(pair, ":") for pair in ([pairs] if is_one else pairs)]
    return spelled


def _print_progress(frames: int, fraction: float) -> None:
    print(f"\r{fraction:4.0%}  {counted(frames, 'frame')}", end="", file=sys.stderr, flush=True)


def analyze(
    source: Any,
    *analyses: str | Analysis,
    cell: Any = None,
    returns: str | Iterable[str] | None = None,
    progress: bool | Callable[[int, float], object] = False,
    device: object = None,
    threads: int | None = None,
    **options: Any,
) -> Results:
    """Runs analyses in one pass over a trajectory, and returns their results or writes them.

    Args:
        source: A file, a pattern, a list of files or a `Trajectory`; or frames from a list, an
            iterator or a (frames, n, dim) array. Such a frame is a `Frame`, an array of positions,
            or a dict with "positions" and any of "cell", "origin", "periodic", "ids", "types",
            "images", "unwrapped", "step", "time" and "columns". Or another library's frames, as
            for `as_frames`; a DataFrame takes the options that `read` has for it.
        analyses: The name of a subcommand, such as "strain", "voronoi" or "summarize", or an
            `Analysis`.
        cell: For frames in memory that have none. A (frames, n, dim) array may have one for each.
        returns: The names of the results to return. By default those of each analysis that writes
            no file. "fields" takes memory for every frame.
        progress: True shows a line on standard error. A function is called after each frame, with
            the number of frames done and the fraction of the job.
        device: None is where the first positions are, and the CPU for files. For files, "auto"
            is whichever should finish sooner.
        options: The command's flags as keywords, which ``Analysis(name).help()`` lists. Each goes
            to all analyses that have it, and the name of an output to the first. With an
            analysis's name in front, as in ``order_nearest=12``, it is for that analysis alone.

    Raises:
        KeyboardInterrupt: At Ctrl-C. A job from files to files then goes on with ``resume=True``.
            One with ``follow=True`` that has caught up ends and returns instead.
    """
    chosen = [each if isinstance(each, Analysis) else Analysis(str(each)) for each in analyses]
    compares = any({"lag", "lags"} & analysis._keywords.keys() for analysis in chosen)
    compares |= options.get("average") is not None  # A window looks back as a pair does.
    paths = _paths_of(source)
    if isinstance(source, Trajectory) and cell is None and (opened := source._as_opened()):
        paths, reading = opened
        options = {k: v for k, v in reading.items() if compares or k != "flips"} | options
    if options.get("periodic") is not None and not isinstance(options["periodic"], str):
        options["periodic"] = periodic_word(options["periodic"])
    if paths is None:
        source, cell = stacked(source, cell)
        # `convert` needs the flips too, as one spoils HOOMD-blue's image flags.
        copies = any(analysis.name == "convert" for analysis in chosen)
        source = _in_memory(source, cell, options, compares or copies)
    runner = _core.Runner(
        [(analysis.name, settings_of(analysis.options)) for analysis in chosen],
        settings_of(_reductions_as_text(options)),
        None if returns is None else [returns] if isinstance(returns, str) else list(returns),
    )
    frames: Supply | Sequence[Any]
    if paths is None:
        is_open = cell is None and options.get("periodic") is not None
        describe = partial(sample_from, cell=cell, is_open=is_open)
        frames = Supply(source, describe, device, threads, looks_back=compares)
        placement = frames.placement
        frames.amend = getattr(chosen[0], "amend", None) if chosen else None  # As `write` has.
    elif cell is None:
        start = "cpu" if device == "auto" else device  # The job knows the size, and decides.
        frames, placement = paths, Placement(Home("numpy", HOST), start, threads)
    else:
        raise ValueError("cell is for frames in memory; a file without a cell takes box")
    try:
        told = _print_progress if progress is True else progress or None
        found = run(runner, placement, frames, told, takes_gpu_if_faster=device == "auto")
    finally:
        if progress is True:
            print(file=sys.stderr)

    results = Results()
    results.files, results.notes = found["files"], found["notes"]
    if found["frames"]:
        results["fields"] = Fields(map(frame_of, found["frames"]))
    for name, table in found["tables"].items():
        columns = {key: np.asarray(values) for key, values in table["columns"].items()}
        results[name] = Table(table["shape"], columns)
    return results
