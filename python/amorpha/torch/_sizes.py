"""Lengths that come from a tensor's shape, and so must stay variables of a traced graph."""

from typing import Any

import torch

from .._scalars import integer
from ._linear import Tensor


def size_of(value: Any, name: str) -> Any:
    """An int, or a stand-in: a SymInt, which the compiler shows as an int, or a traced tensor."""
    is_variable = (
        isinstance(value, torch.SymInt)
        or (type(value) is int and torch.compiler.is_compiling())
        or (isinstance(value, torch.Tensor) and torch.jit.is_tracing())
    )
    return value if is_variable else integer(value, name)


# torch.jit.trace follows sizes only into PyTorch's own operators and into TorchScript.


def are_traced(sizes: list[Any]) -> bool:
    return any(isinstance(size, torch.Tensor) for size in sizes)


def as_tensors(sizes: list[Any]) -> list[Tensor]:
    return [torch.zeros((), dtype=torch.int64, device="cpu") + size for size in sizes]


@torch.jit.script_if_tracing  # type: ignore[untyped-decorator]
def traced_transform(
    x: torch.Tensor, kernel: str, direction: str, s: list[torch.Tensor], axes: list[int], norm: str
) -> torch.Tensor:
    return torch.ops.amorpha.fft_transform(x, kernel, direction, [int(n) for n in s], axes, norm)


@torch.jit.script_if_tracing  # type: ignore[untyped-decorator]
def traced_fill(half: torch.Tensor, n: torch.Tensor, axes: list[int]) -> torch.Tensor:
    return torch.ops.amorpha.hermitian_fill(half, int(n), axes)


@torch.jit.script_if_tracing  # type: ignore[untyped-decorator]
def traced_doubling(half: torch.Tensor, n: torch.Tensor, axes: list[int]) -> torch.Tensor:
    return torch.ops.amorpha.double_interior(half, int(n), axes)
