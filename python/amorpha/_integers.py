"""Checks integer arguments."""

from __future__ import annotations

import operator
from typing import Any


def integer(value: Any, name: str, bits: int = 62) -> int:
    """Refuses a boolean too, which is most likely an argument in the wrong place."""
    try:
        number = operator.index(value)
    except TypeError:
        number = None
    if number is None or isinstance(value, bool):
        raise ValueError(f"{name} is {value!r}, but must be an integer")
    if abs(number) >> bits:
        raise ValueError(f"{name} is {number}, which is out of range")
    return number
