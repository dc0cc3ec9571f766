"""Checks that a number is one that the C++ side can take."""

from __future__ import annotations

import operator
from typing import Any


def whole(value: Any, name: str, least: int = -(2**63), most: int = 2**63 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise ValueError(f"{name} is {value!r}, but must be an integer") from None
    if not least <= number <= most:
        raise ValueError(f"{name} is {number}, but must be {least} to {most}")
    return number


def real(value: Any, name: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} is {value!r}, but must be a real number") from None
