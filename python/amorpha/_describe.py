"""How results and objects print: on one line, and without an array's numbers."""

from __future__ import annotations

import dataclasses
from typing import Any, TypeVar

from ._arrays import HOST, device_name, dtype_name, gpu_of

_Result = TypeVar("_Result", bound=type)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def brief(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {brief(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"<list of {len(value)}>"
    if not hasattr(value, "__array__") or not value.shape:
        return repr(value)
    kind = "records" if getattr(value.dtype, "names", None) else dtype_name(value)
    place = "" if gpu_of(value) == HOST else f" on {device_name(gpu_of(value))}"
    return f"<{kind} {tuple(value.shape)}{place}>"


def _summary(result: Any) -> str:
    if dataclasses.is_dataclass(result):
        names = [field.name for field in dataclasses.fields(result) if field.repr]
    else:
        names = result._fields
    fields = ", ".join(f"{name}={brief(getattr(result, name))}" for name in names)
    return f"{type(result).__name__}({fields})"


def summarized(result_type: _Result) -> _Result:
    """Makes a dataclass or named tuple print each array as its type and shape."""
    result_type.__repr__ = _summary  # type: ignore[method-assign, assignment]
    return result_type
