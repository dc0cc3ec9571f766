"""Checks that a number is one that the C++ side can take."""

from __future__ import annotations

import operator
from typing import Any

from ._tensors import refuse_tracked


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


def positive_integer(value: Any, name: str, bits: int = 62) -> int:
    """For a count that the C++ side does not get, or where it gives 0 or −1 a meaning."""
    number = integer(value, name, bits)
    if number < 1:
        raise ValueError(f"{name} is {number}, but must be at least 1")
    return number


def integer_in(value: Any, name: str, least: int, most: int) -> int:
    number = integer(value, name, 65)
    if not least <= number <= most:
        raise ValueError(f"{name} is {number}, but must be {least} to {most}")
    return number


def real(value: Any, name: str) -> float:
    refuse_tracked(value, name)
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} is {value!r}, but must be a real number") from None
