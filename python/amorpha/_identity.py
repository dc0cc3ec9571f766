"""Joins per-particle arrays by id, since a file's rows may change order from frame to frame."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array, Home, as_array, copy_to, library_of, on_host
from ._foreign import contents_of
from ._foreign.contents import Provenance

#: A frame or a result, which has `ids`, or the ids themselves.
Identified: TypeAlias = Any

#: Ids are looked up in a table while it has at most this many slots for each of them.
_MAX_SLOTS_PER_ID = 8


def on_device_of(array: Array) -> AbstractContextManager[object]:
    """CuPy works on the current GPU, wherever its operands are."""
    return array.device if library_of(array) == "cupy" else nullcontext()


def _zeros(length: int, like: Array) -> Array:
    """So many rows of zeros, with the type, the row shape and the device of `like`."""
    shape = (length, *like.shape[1:])
    if library_of(like) == "torch":
        return like.new_zeros(shape)
    return sys.modules[library_of(like)].zeros(shape, like.dtype)


def rows_of(ids: Array, among: Array) -> Array:
    """For each id, its row in `among`, or −1 where it is absent.

    Both are int64 arrays of one kind on one device, and so is the result.

    Raises:
        ValueError: If `among` holds an id twice.
    """
    library = sys.modules[library_of(among)]
    with on_device_of(among):
        if len(among) == 0:
            return library.full_like(ids, -1)
        least, most = int(among.min()), int(among.max())
        if most - least < _MAX_SLOTS_PER_ID * len(among):
            rows = library.ones_like(among).cumsum(0) - 1
            table = _zeros(most - least + 1, rows)
            table[among - least] = rows
            repeated = among[table[among - least] != rows]
            candidates = table[ids.clip(least, most) - least]
        else:
            order = library.argsort(among)
            ascending = among[order]
            repeated = ascending[1:][ascending[1:] == ascending[:-1]]
            candidates = order[library.searchsorted(ascending, ids.clip(least, most))]
        if len(repeated):
            raise ValueError(f"matched_to: id {int(repeated.min())} appears twice")
        return library.where(among[candidates] == ids, candidates, -1)


def with_provenance(ids: Array, provenance: Provenance) -> Identified:
    return SimpleNamespace(ids=ids, _provenance=provenance)


def identified(source: Identified) -> Identified:
    """Another library's frame as its ids, and what is known of them. Anything else stays."""
    if (contents := contents_of(source)) is None:
        return source
    ids = np.arange(1, len(contents.positions) + 1) if contents.ids is None else contents.ids
    return with_provenance(ids, contents.provenance)


def has_row_numbers(source: Identified) -> bool:
    """Whether it is a frame from a file without ids."""
    return hasattr(source, "_provenance") and bool(source._provenance.ids_are_rows)


class Join:
    """Takes the arrays of a frame or a result to the rows of `target`, on their own device.

    A frame without ids has row + 1, as other libraries sort a file's rows by id.
    """

    def __init__(self, source: Identified, target: Identified) -> None:
        target = identified(target)
        ids = getattr(target, "ids", target)
        if source.ids is None or ids is None:
            raise ValueError(
                "matched_to: a result without ids cannot be matched by id; compute it from "
                "frames, or pass ids and current_ids"
            )
        if (ids := as_array(ids, "ids")).ndim != 1:
            raise ValueError(f"matched_to: ids has shape {tuple(ids.shape)}, but needs one axis")
        if has_row_numbers(target) and len(ids) != len(source.ids):
            raise ValueError(
                f"matched_to: the frame has no ids, so its {len(ids)} rows cannot be matched "
                f"with {len(source.ids)}"
            )
        if has_row_numbers(target) and getattr(source, "_ids_name_rows", False):
            ids = source.ids
        self.ids = copy_to(Home.of(source.ids), ids, "int64", "ids")  #: The target's.
        rows = rows_of(self.ids, source.ids)
        with on_device_of(rows):
            self.found = rows >= 0  #: By row of the target: whether the source has the particle.
            self._rows = rows[self.found]
        if has_row_numbers(target) and len(self._rows) < len(ids):
            raise ValueError(
                f"matched_to: the frame has no ids, and those to match are not 1 to {len(ids)}; "
                "give the frame its ids, or pass an array in its rows"
            )

    def __call__(self, values: Array) -> Array:
        """Zero where the source lacks the particle. None stays None."""
        if values is None:
            return None
        with on_device_of(values):
            if len(self._rows) == len(self.ids):
                return values[self._rows]
            joined = _zeros(len(self.ids), values)
            joined[self.found] = values[self._rows]
            return joined

    def source_rows(self) -> NDArray[np.int64]:
        """On the host, by row of the target; −1 where the source lacks the particle."""
        rows = np.full(len(self.ids), -1)
        rows[on_host(self.found, "ids")] = on_host(self._rows, "ids")
        return rows

    def fields(self, source: Identified, *names: str) -> dict[str, Array]:
        """These arrays of the source, joined, and the target's ids."""
        return {"ids": self.ids} | {name: self(getattr(source, name)) for name in names}
