"""Converts numbers and words to what the C++ side takes, which checks their ranges."""

from __future__ import annotations

import operator
import os
from collections.abc import Collection
from enum import Enum
from functools import cache
from typing import Any, TypeAlias, TypeVar

from ._tensors import refuse_tracked

Path: TypeAlias = str | os.PathLike[str]
_Member = TypeVar("_Member", bound=Enum)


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


def choice(name: str, value: str, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} is {value!r}, but must be {' or '.join(map(repr, allowed))}")
    return value


@cache
def _members(kind: type[Enum], separator: str) -> dict[str, Any]:
    return {each.name.replace("_", separator): each for each in kind}


def member(name: str, word: str, kind: type[_Member], separator: str = "_") -> _Member:
    """The member of a C++ enumeration that a word names, with `separator` between its parts."""
    members: dict[str, _Member] = _members(kind, separator)
    return members[choice(name, word, members)]
