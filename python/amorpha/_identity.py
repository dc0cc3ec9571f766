"""Joins per-particle arrays by id, since a file's rows may change order from frame to frame."""

from __future__ import annotations

import sys

from ._arrays import Array, library_of

#: Ids are looked up in a table while it has at most this many slots for each of them.
_MAX_SLOTS_PER_ID = 8


def _counting(count: int, like: Array) -> Array:
    """0, 1, … count − 1, as the kind of array that `like` is and on its device."""
    library = sys.modules[library_of(like)]
    if library_of(like) == "torch":
        return library.arange(count, device=like.device)
    return library.arange(count, dtype="int64")


def rows_of(ids: Array, among: Array) -> Array:
    """For each id, its row in `among`, or −1 where it is absent.

    Both are int64 arrays of one kind on one device, and so is the result.

    Raises:
        ValueError: If `among` holds an id twice.
    """
    library = sys.modules[library_of(among)]
    if len(among) == 0:
        return library.full_like(ids, -1)
    rows = _counting(len(among), among)
    least, most = int(among.min()), int(among.max())
    if most - least < _MAX_SLOTS_PER_ID * len(among):
        table = library.zeros_like(_counting(most - least + 1, among))
        table[among - least] = rows
        repeated = among[table[among - least] != rows]
        candidates = table[ids.clip(least, most) - least]
    else:
        order = library.argsort(among)
        ascending = among[order]
        repeated = ascending[1:][ascending[1:] == ascending[:-1]]
        candidates = order[library.searchsorted(ascending, ids.clip(least, most))]
    if len(repeated):
        raise ValueError(f"id {int(repeated.min())} appears twice, so rows cannot be matched by id")
    return library.where(among[candidates] == ids, candidates, -1)
