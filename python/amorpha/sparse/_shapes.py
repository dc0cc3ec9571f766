"""Converts the shapes of matrices and of their blocks."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .._scalars import integer

Pair: TypeAlias = tuple[int, int]


def pair_of(given: Sequence[int], name: str) -> Pair:
    try:
        rows, columns = map(operator.index, given)
    except (TypeError, ValueError):
        raise ValueError(f"{name} is {given!r}, but must be two integers") from None
    return integer(rows, f"an extent of {name}", 63), integer(columns, f"an extent of {name}", 63)


def block_of(block_size: Any) -> Pair:
    """From one side, or (rows, columns)."""
    sides = np.ravel(block_size).tolist()
    return pair_of(sides * 2 if len(sides) == 1 else sides, "block_size")
