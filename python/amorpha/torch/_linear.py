"""Registers a linear map as a PyTorch operator: its derivative is itself, and backward its adjoint.

`torch.library.register_autograd` has no forward mode and does not work under `torch.func`. So the
rules are a kernel for the dispatcher's Autograd key, as those of PyTorch's own operators are, and
hold wherever the operator is called: eagerly, under a transform, or from a traced graph.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch
from torch._C import _functorch as functorch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

Tensor: TypeAlias = Any
#: Takes the input's shape and the other arguments, and gives the adjoint as a function of a tensor.
Adjoint: TypeAlias = Callable[..., Callable[[Tensor], Tensor]]

LIBRARY = torch.library.Library("amorpha", "FRAGMENT")
VMAP_KEYS = torch._C.DispatchKeySet(torch._C.DispatchKey.FuncTorchBatched)


def register_linear(
    name: str,
    parameters: str,
    kernel: Callable[..., Tensor],
    empty_result: Callable[..., Tensor],
    adjoint: Adjoint,
) -> Any:
    """Gives the operator ``amorpha::name(Tensor x, parameters)``.

    The parameters count axes from the end, so that they hold with any leading batch axes.
    `empty_result` takes the arguments of `kernel`, and must work on symbolic shapes.
    """
    LIBRARY.define(f"{name}(Tensor x, {parameters}) -> Tensor", tags=torch.Tag.pt2_compliant_tag)
    operator = getattr(torch.ops.amorpha, name).default

    def computed(x: Tensor, *arguments: object) -> Tensor:
        return kernel(x, *arguments, threads=torch.get_num_threads())

    def recorded(x: Tensor, *arguments: object) -> Tensor:
        # Most backward passes record nothing, and `apply` would double their time on the host.
        if (x.requires_grad and torch.is_grad_enabled()) or has_tangent(x):
            call = _Call(operator, arguments, adjoint(x.shape, *arguments), torch.is_grad_enabled())
            with enable_single_level_autograd_function():
                return _Linear.apply(x, call)
        with torch._C._AutoDispatchBelowAutograd():
            return operator(x, *arguments)

    def batched(x: Tensor, *arguments: object) -> Tensor:
        """`torch.library.register_vmap` fails inside other transforms in older releases."""
        level = functorch.current_level()
        whole, axis = functorch._unwrap_batched(x, level)
        with torch._C._ExcludeDispatchKeyGuard(VMAP_KEYS):
            if axis is None:
                return operator(x, *arguments)
            return functorch._add_batch_dim(operator(whole.movedim(axis, 0), *arguments), 0, level)

    LIBRARY.impl(name, computed, "CompositeExplicitAutograd")
    LIBRARY.impl(name, recorded, "Autograd")
    LIBRARY.impl(name, batched, "FuncTorchBatched")
    torch.library.register_fake(operator, empty_result, lib=LIBRARY)
    return operator


def has_tangent(x: Tensor) -> bool:
    """There is only level 0. A compiled graph enters it without telling the Python module."""
    return x.layout == torch.strided and forward_ad.unpack_dual(x, level=0).tangent is not None


@dataclass(frozen=True)
class _Call:
    operator: Any
    arguments: tuple[object, ...]
    adjoint: Callable[[Tensor], Tensor]
    is_grad_enabled: bool

    def __call__(self, x: Tensor) -> Tensor:
        # A Function's rules run with differentiation off, but torch.func's outer levels need it.
        with torch.set_grad_enabled(self.is_grad_enabled), forward_ad._set_fwd_grad_enabled(True):
            return self.operator(x, *self.arguments)


class _Linear(torch.autograd.function._SingleLevelFunction):  # type: ignore[misc]
    """Every rule is an operator again, which gives derivatives of all orders."""

    @staticmethod
    def forward(x: Tensor, call: _Call) -> Tensor:
        with torch._C._AutoDispatchBelowAutograd():
            return call(x)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Tensor, _Call], output: Tensor) -> None:
        context.call = inputs[1]

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.call.adjoint(gradient), None

    @staticmethod
    def jvp(context: Any, tangent: Tensor, _: None) -> Tensor:
        return context.call(tangent)
