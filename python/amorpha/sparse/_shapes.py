"""Checks the shapes of matrices and of their blocks."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

Pair: TypeAlias = tuple[int, int]


def pair_of(given: Sequence[int], name: str) -> Pair:
    try:
        rows, columns = map(operator.index, given)
    except (TypeError, ValueError):
        raise ValueError(f"{name} is {given!r}, but must be two integers") from None
    if not all(0 <= extent < 2**63 for extent in (rows, columns)):
        raise ValueError(f"{name} is {given!r}, but must not be negative or beyond 63 bits")
    return rows, columns


def block_of(block_size: Any) -> Pair:
    """From one side, or (rows, columns)."""
    sides = np.ravel(block_size).tolist()
    return pair_of(sides * 2 if len(sides) == 1 else sides, "block_size")
