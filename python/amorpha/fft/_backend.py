"""The protocol by which `scipy.fft` hands its calls to a backend."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _functions
from ._operands import array_of, element_of

__ua_domain__ = "numpy.scipy.fft"

_WORKERS_POSITION = 5


def __ua_function__(  # noqa: N807
    method: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    """Leaves to the next backend what amorpha lacks: other transforms, long double and plans."""
    function = getattr(_functions, method.__name__, None)
    if function is None or kwargs.get("plan") is not None:
        return NotImplemented
    try:
        element_of(array_of(args[0] if args else kwargs.get("x"), "x").dtype)
    except ValueError:
        return NotImplemented
    workers = args[_WORKERS_POSITION] if len(args) > _WORKERS_POSITION else kwargs.get("workers")
    if workers is None:
        workers = sys.modules["scipy.fft"].get_workers()
    return function(*args[:_WORKERS_POSITION], **{**kwargs, "workers": workers})
