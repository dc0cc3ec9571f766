"""Turns keyword arguments into the C++ side's options, which hold the defaults and the limits."""

from __future__ import annotations

import enum
import numbers
import operator
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

from .._core import amg as core
from .._core.sparse import Precision
from .._inputs import choice

Method: TypeAlias = Literal["cg", "gmres"]
Smoother: TypeAlias = Literal["chebyshev", "l1-jacobi", "block-jacobi"]

SETUP = core.HierarchyOptions()
SOLVE = core.SolveOptions()
SMOOTHING = core.SmoothingOptions()

_Member = TypeVar("_Member", bound=enum.Enum)


def whole(name: str, value: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise ValueError(f"{name} is {value!r}, but must be an integer") from None
    if abs(number) >= 2**31:
        raise ValueError(f"{name} is {number}, but must fit in 31 bits")
    return number


def real(name: str, value: Any) -> float:
    """Also takes an array without axes, as a norm is in PyTorch and CuPy."""
    number = value.item() if getattr(value, "ndim", None) == 0 else value
    if not isinstance(number, numbers.Real):
        raise ValueError(f"{name} is {value!r}, but must be a real number")
    return float(number)


def _member(name: str, word: object, kind: type[_Member]) -> _Member:
    members = {member.name.replace("_", "-"): member for member in kind}
    spelled = str(word).lower().replace("_", "-")
    return members[choice(name, spelled if spelled in members else str(word), list(members))]


def hierarchy_options(
    *,
    block_size: int,
    smoother: Smoother | None,
    sweeps: int,
    cycle: str,
    precision: Any,
    threshold: float,
    coarsest_rows: int,
) -> core.HierarchyOptions:
    options = core.HierarchyOptions()
    options.block_size = whole("block_size", block_size)
    options.sweeps = whole("sweeps", sweeps)
    options.cycle = _member("cycle", cycle, core.Cycle)
    options.threshold = real("threshold", threshold)
    options.coarsest_rows = whole("coarsest_rows", coarsest_rows)
    if smoother is not None:
        options.smoother = _member("smoother", smoother, core.Smoother)
    if precision is not None:
        word = np.dtype(precision).name if isinstance(precision, type) else precision
        options.precision = _member("precision", word, Precision)
    return options


def solve_options(
    *, rtol: float, atol: float, max_iterations: int, method: Method | None, restart: int
) -> core.SolveOptions:
    options = core.SolveOptions()
    options.rtol = real("rtol", rtol)
    options.atol = real("atol", atol)
    options.max_iterations = whole("max_iterations", max_iterations)
    options.restart = whole("restart", restart)
    if method is not None:
        options.method = _member("method", method, core.Method)
    return options
