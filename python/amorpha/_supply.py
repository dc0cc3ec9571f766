"""Hands frames that are in memory to the runner."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from ._arrays import (
    HOST,
    Array,
    Home,
    Placement,
    as_array,
    coded_labels,
    copied,
    copy_to,
    dtype_name,
    gpu_of,
)
from ._inputs import Particles, Periodic, framed, has_own_cell, holds_frames, native_cell, particles
from ._scalars import integer, real
from ._trajectory import Frame

_KEYS = ["positions", "cell", "origin", "periodic", "ids", "types", "images", "unwrapped"]
_KEYS += ["step", "time", "columns"]


class Sample(NamedTuple):
    """One frame, as the caller described it."""

    given: Particles
    columns: Mapping[str, Array] = {}
    step: int | None = None
    time: float | None = None
    names_are_callers: bool = False  #: Of the columns, which then come from no file or library.


def sample_of(
    source: Array | Frame, cell: Any, periodic: Periodic | None, **more: Any
) -> Particles:
    """Particles in two or three dimensions. `more` is as for `particles`."""
    source = framed(source, cell)
    if not isinstance(source, Frame) and not holds_frames(source):
        source = as_array(source, "positions")
        if source.ndim != 2 or source.shape[1] not in (2, 3):
            raise ValueError(
                f"positions has shape {tuple(source.shape)}, but must have 2 or 3 columns and a "
                "row for each particle; several frames must come as Frame objects, or go to analyze"
            )
    return particles(source, "positions", cell=cell, periodic=periodic, **more)


def sample_from(item: Any, cell: Any, is_open: bool) -> Sample:
    """From a frame, a dict or positions."""
    item = framed(item, cell)
    if cell is not None and (has_own_cell(item) or (isinstance(item, Mapping) and "cell" in item)):
        raise ValueError("the frames have their own cells, so cell does not apply")
    if isinstance(item, Frame):
        return Sample(sample_of(item, cell, None), item.columns, item.step, item.time)
    frame = item if isinstance(item, Mapping) else {"positions": item}
    if "positions" not in frame or not frame.keys() <= set(_KEYS):
        raise ValueError(
            f"a frame has the keys {list(frame)}, but needs positions, and takes {_KEYS}"
        )
    if np.ndim(frame.get("unwrapped", False)):
        raise ValueError("unwrapped must be True or False: it says what the positions are")
    periodic = frame.get("periodic", False if is_open else None)
    known = {key: frame.get(key) for key in ("origin", "ids", "types")}
    given = sample_of(frame["positions"], frame.get("cell", cell), periodic, **known)
    given = replace(
        given,
        images=frame.get("images"),
        is_unwrapped=frame.get("unwrapped", False),
        provenance=replace(given.provenance, cell_is_assumed="cell" not in frame),
    )
    columns = frame.get("columns", {})
    return Sample(given, columns, frame.get("step"), frame.get("time"), names_are_callers=True)


class SuppliedFrame:
    """A sample as packed arrays, each on the host or the job's device. The bindings read these."""

    def __init__(self, sample: Sample, placement: Placement, copies: bool) -> None:
        given, columns, step, time, _ = sample
        self._placement = placement
        self._copies = copies
        self._count, dimension = given.positions.shape
        self._columns = {name: self._own(values, name) for name, values in columns.items()}
        self.column_names = list(columns)
        self.step = None if step is None else integer(step, "step")
        self.time = None if time is None else real(time, "time")
        self.provenance = given.provenance
        self.is_unwrapped = bool(given.is_unwrapped)
        self.cell = self.unflipped = native_cell(
            given.cell, given.origin, given.periodic, dimension
        )
        if given.unflipped:
            self.unflipped = native_cell(*given.unflipped, given.periodic, dimension)
        self.positions = self._placed(given.positions, "float64", "positions", dimension)
        ids = None if given.provenance.ids_are_rows else given.ids
        self.ids = self._placed(ids, "int64", "ids")
        self.images = self._placed(given.images, "int32", "images", dimension)
        types, self.type_names = given.types, list[str]()
        if types is not None and "int" not in dtype_name(types := as_array(types, "types")):
            if dtype_name(types).startswith(("float", "bool")):
                types = copy_to(Home("numpy", HOST), 1.0 * types, "float64", "types")
            is_whole = dtype_name(types) == "float64" and (types == np.rint(types)).all()
            types, self.type_names = (
                (types.astype(np.int64), []) if is_whole else coded_labels(types)
            )
        self.types = self._placed(types, "int32", "types")

    def moved_to(self, positions: Array) -> SuppliedFrame:
        """The same frame with other positions, which is far quicker than making it anew."""
        frame = copy(self)
        frame.positions = self._placed(positions, "float64", "positions", positions.shape[-1])
        return frame

    def _own(self, values: Array, name: str) -> Array:
        return copied(as_array(values, name)) if self._copies else values

    def _placed(self, values: Array, dtype: str, name: str, *width: int) -> Array:
        if values is None:
            return None
        values = as_array(self._own(values, name), name)
        if (shape := tuple(values.shape)) != (self._count, *width):
            raise ValueError(f"{name} has shape {shape}, but there are {self._count} particles")
        stays_on_host = gpu_of(values) == HOST != self._placement.gpu
        placement = Placement(values, "cpu", None) if stays_on_host else self._placement
        return placement.take(values, dtype, name, packed=True)

    def column(self, name: str) -> tuple[Array, list[str]]:
        """Its values, and their labels if they are codes."""
        values = as_array(self._columns[name], name)
        kind = dtype_name(values)
        if kind.startswith(("str", "object")):
            codes, labels = coded_labels(values)
            return self._placed(codes, "int32", name), labels
        dtype = "bool" if kind == "bool" else "int64" if "int" in kind else "float64"
        return self._placed(values, dtype, name), []


class Supply:
    """Gives the runner a sequence's frames in any order, and any other iterable's in turn.

    With `looks_back`, an iterable's arrays are copied, as a running simulation reuses them.
    """

    def __init__(
        self,
        items: Iterable[Any],
        describe: Callable[[Any], Sample],
        device: object,
        threads: int | None,
        looks_back: bool = False,
    ) -> None:
        is_sequence = isinstance(items, Sequence) or hasattr(items, "shape")
        self._items = cast(Sequence[Any], items)
        self.size = len(self._items) if is_sequence else None
        self._rest = None if is_sequence else iter(items)
        self._describe = describe
        self._looks_back = looks_back
        self._copies = looks_back and not is_sequence
        self._last: tuple[int, Sample | None] = (-1, None)
        if (first := self._sample(0)) is None:
            raise ValueError("there are no frames or positions")
        self._is_stack = getattr(items, "ndim", 0) == 3
        self._like: SuppliedFrame | None = None  # Another frame of the stack.
        self.placement = Placement(first.given.positions, device, threads)
        #: May change the frame that is asked for by its index, which is None past the end.
        self.amend: Callable[[Supply, int, Sample | None], Sample | None] | None = None

    def _sample(self, index: int) -> Sample | None:
        last, sample = self._last
        if index == last:
            return sample
        if self._rest is None:
            item = self._items[index] if index < len(self._items) else None
        elif index < last:
            raise ValueError(
                f"frame {index} is needed after frame {last}, but the source gives its frames "
                "only once; pass a list of them"
            )
        else:
            for _ in range(last, index):
                if (item := next(self._rest, None)) is None:
                    break
        self._last = index, None if item is None else self._describe(item)
        return self._last[1]

    def __call__(self, index: int) -> SuppliedFrame | None:
        if self._like and index < len(self._items):
            return self._like.moved_to(self._items[index])
        sample = self._sample(index)
        if sample and self._looks_back:
            sample.given.provenance.check_is_comparable()
        sample = self.amend(self, index, sample) if self.amend else sample
        frame = SuppliedFrame(sample, self.placement, self._copies) if sample else None
        if self._is_stack and not self.amend:
            self._like = self._like or frame
        return frame
