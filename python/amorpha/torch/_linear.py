"""Derivatives of a linear map: forward is the map itself, and backward its adjoint."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeAlias

import torch

Tensor: TypeAlias = Any
Arguments = ParamSpec("Arguments")


def uncompiled(function: Callable[Arguments, Tensor]) -> Callable[Arguments, Tensor]:
    """`torch.compiler.disable`, which takes seconds to load, but only once something compiles."""

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Tensor:
        chosen = torch.compiler.disable(function) if torch.compiler.is_compiling() else function
        return chosen(*arguments, **keywords)

    return call


class LinearMap(NamedTuple):
    """Both functions count axes from the end, so they take any leading batch axes."""

    forward: Callable[[Tensor], Tensor]
    adjoint: Callable[[Tensor], Tensor]

    def __call__(self, x: Tensor) -> Tensor:
        # `is_grads_batched` and `jacobian(vectorize=True)` use an older vmap, which has no rules.
        if torch._C._functorch.is_legacy_batchedtensor(x):
            return torch._add_batch_dim(self._applied(torch._remove_batch_dim(x, 1, 1, 0)), 0, 1)
        return self._applied(x)

    def _applied(self, x: Tensor) -> Tensor:
        # Most backward passes record nothing, and `apply` would double their time on the host.
        if (
            (torch.is_grad_enabled() and x.requires_grad)
            or torch._C._are_functorch_transforms_active()
            or torch.autograd.forward_ad.unpack_dual(x).tangent is not None
        ):
            return _Linear.apply(x, self.forward, self.adjoint)
        return self.forward(x)


class _Linear(torch.autograd.Function):  # type: ignore[misc]
    """Every rule is a linear map again, which gives derivatives of all orders."""

    @staticmethod
    def forward(x: Tensor, forward: Any, adjoint: Any) -> Tensor:
        return forward(x)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        context.map = LinearMap(*inputs[1:])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return LinearMap(context.map.adjoint, context.map.forward)(gradient), None, None

    @staticmethod
    def jvp(context: Any, tangent: Tensor, *_: None) -> Tensor:
        return context.map(tangent)

    @staticmethod
    def vmap(_: Any, dims: tuple[Any, ...], x: Tensor, *functions: Any) -> tuple[Tensor, int]:
        return _Linear.apply(x.movedim(dims[0], 0), *functions), 0
