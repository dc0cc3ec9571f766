"""Picks frames by their number in the input of ``amorpha strain``."""

from __future__ import annotations

import operator
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

#: Frame numbers, or a slice of them. A negative one counts back from the end of the file.
Frames: TypeAlias = int | Sequence[int] | slice


def select(frames: Frames, count: int, number_at: Callable[[int], int], place: str) -> list[int]:
    """Where these frames are among the `count` of a file, in rising order.

    `number_at` may have to parse a frame, so the numbers, which rise, are bisected.
    """

    def position(number: int) -> int:
        if number < 0:
            return count + number
        if number < count and number_at(number) == number:
            return number
        return bisect_left(range(count), number, key=number_at)

    def missing(what: str) -> ValueError:
        if count <= 6:
            held = ", ".join(str(number_at(k)) for k in range(count)) or "none"
        else:
            held = f"{number_at(0)}, {number_at(1)}, … {number_at(count - 1)}"
        return ValueError(f"{place}: there is no frame {what}; the frames are {held}")

    if isinstance(frames, slice):
        start, stop = (
            None if end is None else max(position(end), 0) for end in (frames.start, frames.stop)
        )
        found = set(range(count)[start : stop : frames.step])
    else:
        found = set()
        for number in map(operator.index, np.atleast_1d(frames).tolist()):
            at = position(number)
            if not 0 <= at < count or (number >= 0 and number_at(at) != number):
                raise missing(str(number))
            found.add(at)
    if not found:
        raise missing("in that range")
    return sorted(found)
