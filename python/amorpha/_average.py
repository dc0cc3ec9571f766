"""Positions averaged over windows of frames, which takes out thermal vibration."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, overload

from . import _core
from ._arrays import HOST, Home, Placement
from ._describe import counted
from ._errors import warn
from ._frames import as_frames
from ._inputs import Periodic, particles
from ._locks import ObjectLock
from ._scalars import choice, integer_in
from ._trajectory import Frame, Trajectory


class _Placed(NamedTuple):
    frame: Frame
    native: _core.Frame


class _Averager:
    def __init__(
        self, size: int, takes_record: bool, unwrapped: bool, match: str, placement: Placement
    ) -> None:
        self.size = size
        self._takes_record, self._unwrapped = takes_record, unwrapped
        self._match = _core.Match[match]
        self._placement = placement

    def placed(self, frame: Frame) -> _Placed:
        given = particles(frame, "a frame", cell=None, periodic=None)
        native = given.placed_to_compare(
            self._placement, takes_record=self._takes_record, unwrapped=self._unwrapped
        )
        return _Placed(frame, native)

    def averaged(self, window: Sequence[_Placed]) -> Frame:
        first, last = window[0].frame, window[-1].frame
        name = f"the window of frames {first.index} to {last.index}"
        if first._provenance.last_unknown_flip != last._provenance.last_unknown_flip:
            raise ValueError(
                f"in {name}, a box flip cannot be told from true shear; read them with flips=False "
                'if the box never flips, or flips="cells" if the tilt moves by less than half the '
                "cell a frame"
            )
        natives = [each.native for each in window]
        try:
            means, doubts = _core.average_positions(self._placement.executor, natives, self._match)
        except ValueError as error:
            raise ValueError(f"{name} cannot be averaged: {error}") from None
        if doubts:
            warn(f"{name} {' and '.join(doubts)}")
        central = window[(self.size - 1) // 2].frame
        is_unwrapped = central.is_unwrapped or self._unwrapped
        return replace(central, positions=self._placement.give(means), is_unwrapped=is_unwrapped)

    def check_length(self, count: int) -> None:
        if count < self.size:
            raise ValueError(f"window is {self.size}, but the source has {counted(count, 'frame')}")

    def in_turn(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        window: deque[_Placed] = deque(maxlen=self.size)
        for frame in frames:
            window.append(self.placed(frame))
            if len(window) == self.size:
                yield self.averaged(window)
        self.check_length(len(window))


class _AveragedSource:
    """The frames behind an averaged `Trajectory`. It keeps the last window for the next."""

    paths = None

    def __init__(self, frames: Trajectory, averager: _Averager) -> None:
        averager.check_length(len(frames))
        self.format = f"averaged {frames.format}"
        self.length_unit = frames.length_unit
        self.options: dict[str, Any] = {"flips": frames._source.options.get("flips", True)}
        self._frames, self._averager = frames, averager
        self._window: dict[int, _Placed] = {}
        self._lock = ObjectLock("Trajectory")

    def count(self) -> int:
        return len(self._frames) - self._averager.size + 1

    def superseded(self) -> list[range]:
        return []

    def read(self, index: int) -> Frame | None:
        if index >= self.count():
            return None
        with self._lock():
            self._window = {
                k: self._window.get(k) or self._averager.placed(self._frames[k])
                for k in range(index, index + self._averager.size)
            }
            return self._averager.averaged([*self._window.values()])


@overload
def average_frames(source: Iterator[Any], window: int, **options: Any) -> Iterator[Frame]: ...
@overload
def average_frames(source: object, window: int, **options: Any) -> Trajectory: ...
def average_frames(  # type: ignore[misc]
    source: Any,
    window: int,
    *,
    cell: Any = None,
    periodic: Periodic | None = None,
    images: Literal["recorded", "nearest"] = "recorded",
    unwrapped: bool = False,
    match: Literal["id", "row"] | None = None,
    device: object = None,
    threads: int | None = None,
) -> Trajectory | Iterator[Frame]:
    """Frames whose positions are averaged over `window` frames, as by the command's ``--average``.

    There is one for each whole window, so ``window - 1`` fewer than the source has. Each is the
    window's central frame, with its index, step, cell and columns, and the mean of the particles'
    non-affine motion added to its positions. An even window has one frame more after its centre.
    The result is a lazy `Trajectory`; an iterator or a pipe gives an iterator.

    Args:
        source: A `Trajectory`, or whatever `as_frames` takes. Superseded frames are left out.
        cell, periodic: As for `as_frames`.
        images, unwrapped, match: As for `local_strain`.
    """
    averager = _Averager(
        integer_in(window, "window", 1, _core.max_window),
        choice("images", images, ("recorded", "nearest")) == "recorded",
        bool(unwrapped),
        "auto" if match is None else choice("match", match, ("id", "row")),
        Placement(Home("numpy", HOST), device, threads),
    )
    if isinstance(source, Trajectory):
        is_pipe = getattr(source._source, "is_pipe", False)
        source = iter(source) if is_pipe else source.without_superseded()
    frames = as_frames(source, cell=cell, periodic=periodic)
    if isinstance(frames, Trajectory):
        return Trajectory(_AveragedSource(frames, averager))
    return averager.in_turn(frames)
