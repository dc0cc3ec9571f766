"""Whatever is in memory or another library's, as a `Frame` or a `Trajectory`."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, Literal, TypeAlias, overload

import numpy as np

from . import _core, _foreign
from ._arrays import HOST, Array, Home, Placement, gpu_of, on_host
from ._errors import warn
from ._foreign.contents import Contents, Run
from ._identity import Join, has_row_numbers
from ._inputs import Periodic, dimension_of, framed, is_indexed, stacked
from ._locks import ObjectLock
from ._supply import Sample, SuppliedFrame, sample_from, sample_of
from ._trajectory import Frame, Trajectory, frame_from, geometry_of, periodic_flags

#: Positions, a frame, or several frames to average over; also another library's.
Source: TypeAlias = Array | Frame | Iterable[Frame]
Flips: TypeAlias = bool | Literal["particles", "cells"]


def checked_flips(flips: Any) -> Flips:
    checked: Any = flips if isinstance(flips, str) else bool(flips)
    if checked not in (True, False, "particles", "cells"):
        raise ValueError(f"flips is {flips!r}, but must be True, False, 'particles' or 'cells'")
    return checked  # type: ignore[no-any-return]


def flip_evidence(flips: Flips) -> _core.FlipEvidence:
    return _core.FlipEvidence[flips if isinstance(flips, str) else "auto"]


def check_dimension(dimension: int | None) -> None:
    if dimension not in (None, 2, 3):
        raise ValueError(f"dimension is {dimension}, but must be 2 or 3")


def _refuse_path(source: object, name: str) -> None:
    if isinstance(source, str | os.PathLike):
        raise ValueError(f"{name} is the path {str(source)!r}; open it with amorpha.read")


def _frame_of(sample: Sample) -> Frame:
    given = sample.given

    def copy(values: Array, name: str) -> Any:
        return None if values is None else np.array(on_host(values, name))

    checked = SuppliedFrame(sample, Placement(given.positions, None, None), copies=False)
    cell, origin = geometry_of(checked.cell)
    unflipped_cell, unflipped_origin = geometry_of(checked.unflipped)
    ids = np.arange(1, len(given.positions) + 1) if given.ids is None else given.ids
    codes = copy(checked.types, "types")
    known = given.provenance
    if given.ids is None:
        known = replace(known, ids_are_rows=True, type_codes=codes)
    return Frame(
        index=0,
        step=checked.step,
        time=checked.time,
        cell=cell,
        origin=origin,
        periodic=tuple(checked.cell.periodic[: len(cell)]),
        positions=copy(checked.positions, "positions"),
        ids=copy(ids, "ids").astype(np.int64),
        types=np.take(checked.type_names, codes) if checked.type_names else codes,
        columns={name: copy(values, name) for name, values in sample.columns.items()},
        unflipped_cell=unflipped_cell,
        unflipped_origin=unflipped_origin,
        images=copy(checked.images, "images"),
        is_unwrapped=checked.is_unwrapped,
        _provenance=known,
    )


def as_frame(
    source: Any,
    *,
    cell: Any = None,
    periodic: Periodic | None = None,
    dimension: int | None = None,
) -> Frame:
    """One configuration as a `Frame`, whose arrays are copies. A `Frame` stays as it is.

    Args:
        source: ASE's ``Atoms``; an OVITO data collection; an OVITO pipeline, an MDAnalysis
            universe or an atom group, at the frame that it is on; a GSD frame; freud's
            ``(box, points)``; a DataFrame of one frame; or positions or a dict, as for `analyze`.
        cell: For a source that has none.
        periodic: Replaces the source's periodicity.
        dimension: 2 or 3. By default another library's frame is 2D if it says so or z is constant.
    """
    check_dimension(dimension)
    _refuse_path(source, "source")
    frame = framed(source, cell, dimension)
    if cell is not None or not isinstance(frame, Frame):
        frame = _frame_of(sample_from(frame, cell, is_open=cell is None and periodic is not None))
    if dimension not in (None, frame.dimension):
        raise ValueError(f"dimension is {dimension}, but the positions have {frame.dimension}")
    if periodic is not None:
        flags = tuple(periodic_flags(periodic)[: frame.dimension])
        known = replace(frame._provenance, needs_cell=frame._provenance.needs_cell and any(flags))
        frame = replace(frame, periodic=flags, _provenance=known)
    return frame


class _FlipFollower:
    """Undoes the flips of a run as the runner does, for which it asks for each earlier frame."""

    def __init__(self, flips: Flips) -> None:
        self._native = _core.FlipFollower(flip_evidence(flips))
        self._history = int.from_bytes(os.urandom(8), "little") | 1
        self._placement = Placement(Home("numpy", HOST), None, None)

    def unflipped(self, frame: Frame, read: Callable[[int], Frame]) -> Frame:
        def supply(index: int) -> SuppliedFrame:
            given = sample_of(frame if index == frame.index else read(index), None, None)
            known = replace(given.provenance, history=0)
            images = None if known.is_centered else given.images
            given = replace(given, types=None, images=images, provenance=known)
            return SuppliedFrame(Sample(given), self._placement, copies=False)

        unflipped, unknown, doubts = self._native.follow(
            self._placement.executor, supply, frame.index
        )
        for message in doubts:
            warn(message)
        cell, origin = geometry_of(unflipped)
        images = frame.images
        if frame._provenance.is_centered and not np.array_equal(cell, frame.cell):
            origin, images = frame.origin - 0.5 * (cell - frame.cell).sum(axis=0), None
        known = replace(frame._provenance, history=self._history, last_unknown_flip=unknown)
        return replace(
            frame, unflipped_cell=cell, unflipped_origin=origin, images=images, _provenance=known
        )


class RunSource:
    """The frames behind a `Trajectory` that has no files."""

    length_unit = None

    def __init__(
        self,
        run: Run,
        cell: Any = None,
        periodic: Periodic | None = None,
        dimension: int | None = None,
        flips: Flips = True,
        has_one_cell: bool = False,
    ) -> None:
        self.format = run.name
        self.paths = None
        self.options: dict[str, Any] = {"flips": flips}
        self._run = run
        self._cell, self._periodic = cell, periodic
        self._dimension = dimension or dimension_of(cell)
        self._must_be_planar = False
        self._follower = _FlipFollower(flips) if flips and not has_one_cell else None
        self._lock = ObjectLock("Trajectory")

    def count(self) -> int:
        return self._run.length

    def superseded(self) -> list[range]:
        return []

    def _settle_dimension(self, contents: Contents) -> None:
        """A sheet may start flat and bulge later, so both ends of the run have a say."""
        ends = (self._run.read(index) for index in {0, self._run.length - 1})
        others = () if contents.is_2d else map(_foreign.contents_of, ends)
        self._must_be_planar = contents.is_planar and all(not c or c.is_planar for c in others)
        self._dimension = 2 if self._must_be_planar else 3

    def _converted(self, index: int) -> Frame:
        item = self._run.read(index)
        if contents := _foreign.contents_of(item):
            if self._dimension is None:
                self._settle_dimension(contents)
            if self._must_be_planar and len(contents.positions) > 1 and not contents.is_planar:
                raise ValueError(
                    f"z varies in frame {index}, but was constant in those that made the run 2D; "
                    "give the dimension, 2 or 3, to amorpha.as_frames"
                )
            item = frame_from(contents, self._dimension)
        frame = as_frame(item, cell=self._cell, periodic=self._periodic, dimension=self._dimension)
        return replace(frame, index=index)

    def read(self, index: int) -> Frame | None:
        return self.frame(index) if index < self._run.length else None

    def frame(self, index: int) -> Frame:
        with self._lock():
            frame = self._converted(index)
            known = frame._provenance  # With a history, its own run has followed it.
            if self._follower is None or known.history or known.needs_cell or known.is_replicated:
                return frame
            return self._follower.unflipped(frame, self._converted)


def _in_turn(items: Iterator[Any], open_run: Callable[[Run], RunSource]) -> Iterator[Frame]:
    """Looks one frame ahead only to see whether a flat start stays flat."""
    arrivals = (_foreign.contents_of(item) or item for item in items)
    held = dict(enumerate(islice(arrivals, 1)))
    if any(isinstance(c, Contents) and c.is_planar and not c.is_2d for c in held.values()):
        held.update(enumerate(islice(arrivals, 1), 1))
    source = open_run(Run("iterator", len(held), held.__getitem__))
    for index, item in enumerate(chain([*held.values()], arrivals)):
        held[index] = item
        yield source.frame(index)
        del held[index]


def _indexed(source: Any) -> Run | None:
    if run := _foreign.run_of(source):
        return run
    is_one = isinstance(source, Frame | Mapping) or getattr(source, "ndim", 0) == 2
    items = [source] if is_one or _foreign.is_frame(source) else source
    if isinstance(items, list | tuple | deque):
        _foreign.check_are_snapshots(items)
    if is_indexed(items):
        return Run("in-memory", len(items), items.__getitem__)
    return None


@overload
def as_frames(  # type: ignore[overload-overlap]
    source: Iterator[Any],
    *,
    cell: Any = None,
    periodic: Periodic | None = None,
    dimension: int | None = None,
    flips: Flips = True,
) -> Iterator[Frame]: ...
@overload
def as_frames(
    source: object,
    *,
    cell: Any = None,
    periodic: Periodic | None = None,
    dimension: int | None = None,
    flips: Flips = True,
) -> Trajectory: ...
def as_frames(
    source: Any,
    *,
    cell: Any = None,
    periodic: Periodic | None = None,
    dimension: int | None = None,
    flips: Flips = True,
) -> Trajectory | Iterator[Frame]:
    """Frames as a lazy `Trajectory` whose box flips are followed. An iterator gives an iterator.

    Args:
        source: An OVITO pipeline; an MDAnalysis universe or atom group, which stays on its frame;
            an open trajectory of ASE or gsd; a DataFrame; a (frames, n, dim) array; or a list or
            iterator of what `as_frame` takes.
        cell, periodic, dimension: As for `as_frame`. An array may have a cell for each frame.
        flips: As for `read`. To follow them, all frames before the one asked for are read once.
    """
    check_dimension(dimension)
    _refuse_path(source, "source")
    flips = checked_flips(flips)
    if isinstance(source, Trajectory) and all(x is None for x in (cell, periodic, dimension)):
        if flips is not True:
            raise ValueError("flips does not apply to a Trajectory, which has its own")
        return source
    source, cell = stacked(source, cell)
    open_run = partial(RunSource, cell=cell, periodic=periodic, dimension=dimension, flips=flips)
    if run := _indexed(source):
        return Trajectory(open_run(run))
    if not isinstance(source, Iterable):
        raise ValueError(f"source has the type {type(source).__name__}, which holds no frames")
    return _in_turn(iter(source), open_run)


def with_first(source: Any) -> tuple[Any, Any]:
    """The source, still whole, and its first item or None. Another library's frame or run, which
    is more than its items, stands for itself."""
    if _foreign.is_frame(source) or isinstance(source, Frame | Mapping) or hasattr(source, "shape"):
        return source, source
    if is_indexed(source):
        return source, source[0] if len(source) else None
    if not isinstance(source, Iterable):
        return source, source
    items = (item for item in source)  # chain would start gsd's own iterator again.
    first = next(items, None)
    return chain([] if first is None else [first], items), first


def frames_of(source: Source, cell: Any = None) -> tuple[bool, Iterable[Array | Frame]]:
    """Whether the source is a series of frames, and each configuration in it."""
    _refuse_path(source, "positions")
    if isinstance(source, Trajectory):
        return True, source.without_superseded()
    source, first = with_first(source)
    if _foreign.is_frame(first):
        frames: Any = as_frames(source, dimension=dimension_of(cell), flips=False)
        return first is not source or len(frames) > 1, frames
    if first is source:
        return False, [source]
    if first is None or isinstance(first, Frame):
        return True, (framed(item, cell) for item in source)
    return False, [list(source)]


def with_types(source: Source, cell: Any, types: Array) -> Iterator[tuple[Array | Frame, Array]]:
    """Each configuration with `types`, which follow the first one's rows, in its own rows."""
    first = None
    for frame in frames_of(source, cell)[1]:
        if first is None or types is None or has_row_numbers(frame):
            first = frame
            yield frame, types
            continue
        if not (join := Join(first, frame)).found.all():
            raise ValueError(f"frame {frame.index} has ids that the first lacks, so types has none")
        yield frame, join(np.asarray(types.tolist() if gpu_of(types) != HOST else types))
