"""Registers a function of several tensors as a PyTorch operator, with its rules of differentiation.

They are a kernel for the Autograd key, for the reasons that `_linear` gives. Every rule calls
operators again, which gives derivatives of all orders.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import torch
from torch._C import _functorch as functorch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

from ._linear import LIBRARY, VMAP_KEYS, Tensor, has_tangent

#: The kernels wait for the GPU, so no CUDA graph can hold them. Older releases lack that tag.
_TAGS = [
    getattr(torch.Tag, name)
    for name in ("pt2_compliant_tag", "cudagraph_unsafe")
    if hasattr(torch.Tag, name)
]


@dataclass(frozen=True)
class Call:
    """An operator's arguments. Only the `inputs` are differentiated."""

    inputs: Sequence[Tensor]
    constants: Sequence[Tensor]
    sizes: Sequence[int]
    mode: str


#: The inputs' gradients, from the call, its output, that one's gradient, and which are needed.
Gradient: TypeAlias = Callable[[Call, Tensor, Tensor, Sequence[bool]], Sequence[Tensor]]
#: The output's tangent, from the call, its output, and the inputs' tangents, which may be None.
Tangent: TypeAlias = Callable[[Call, Tensor, Sequence[Tensor]], Tensor]


def register(schema: str, kernel: Callable[..., Any], empty_result: Callable[..., Any]) -> Any:
    """Gives an operator that has no derivatives."""
    name = schema.partition("(")[0]
    LIBRARY.define(schema, tags=_TAGS)
    LIBRARY.impl(name, kernel, "CompositeExplicitAutograd")
    operator = getattr(torch.ops.amorpha, name).default
    torch.library.register_fake(operator, empty_result, lib=LIBRARY)
    return operator


def register_with_rules(
    name: str,
    kernel: Callable[[Call], Tensor],
    empty_result: Callable[[Call], Tensor],
    *,
    gradient: Gradient,
    tangent: Tangent,
    needs_output: bool = False,
) -> Any:
    """Gives the operator ``amorpha::name``, whose arguments are the fields of `Call`."""
    operator = register(
        f"{name}(Tensor[] inputs, Tensor[] constants, SymInt[] sizes, str mode) -> Tensor",
        lambda *arguments: kernel(Call(*arguments)).contiguous(),
        lambda *arguments: empty_result(Call(*arguments)),
    )

    def recorded(inputs: list[Tensor], constants: list[Tensor], *rest: Any) -> Tensor:
        is_enabled = torch.is_grad_enabled()
        if any((x.requires_grad and is_enabled) or has_tangent(x) for x in inputs):
            node = _Node(operator, gradient, tangent, needs_output, is_enabled, len(inputs), *rest)
            with enable_single_level_autograd_function():
                return _Differentiated.apply(node, *inputs, *constants)
        with torch._C._AutoDispatchBelowAutograd():
            return operator(inputs, constants, *rest)

    def batched(inputs: list[Tensor], constants: list[Tensor], *rest: Any) -> Tensor:
        """One member of the batch after another."""
        level, count = functorch.current_level(), len(inputs)
        pairs = [functorch._unwrap_batched(x, level) for x in (*inputs, *constants)]
        lengths = [whole.shape[axis] for whole, axis in pairs if axis is not None]
        with torch._C._ExcludeDispatchKeyGuard(VMAP_KEYS):
            if not lengths:
                return operator(inputs, constants, *rest)
            members = (
                [whole if axis is None else whole.select(axis, k) for whole, axis in pairs]
                for k in range(lengths[0])
            )
            results = [operator(member[:count], member[count:], *rest) for member in members]
            return functorch._add_batch_dim(torch.stack(results), 0, level)

    LIBRARY.impl(name, recorded, "Autograd")
    LIBRARY.impl(name, batched, "FuncTorchBatched")
    return operator


@dataclass(frozen=True)
class _Node:
    """It holds no tensor. Those are saved, so that the backward pass frees them."""

    operator: Any
    gradient: Gradient
    tangent: Tangent
    needs_output: bool
    is_grad_enabled: bool
    input_count: int
    sizes: Sequence[int]
    mode: str

    def saved(self, context: Any) -> tuple[Call, Tensor]:
        output, *tensors = context.saved_tensors
        inputs, constants = tensors[: self.input_count], tensors[self.input_count :]
        return Call(inputs, constants, self.sizes, self.mode), output


class _Differentiated(torch.autograd.function._SingleLevelFunction):  # type: ignore[misc]
    @staticmethod
    def forward(node: _Node, *tensors: Tensor) -> Tensor:
        inputs, constants = tensors[: node.input_count], tensors[node.input_count :]
        # A Function's rules run with differentiation off, but torch.func's outer levels need it.
        with (
            torch._C._AutoDispatchBelowAutograd(),
            torch.set_grad_enabled(node.is_grad_enabled),
            forward_ad._set_fwd_grad_enabled(True),
        ):
            return node.operator(inputs, constants, node.sizes, node.mode)

    @staticmethod
    def setup_context(context: Any, arguments: tuple[Any, ...], output: Tensor) -> None:
        context.node, *tensors = arguments
        context.set_materialize_grads(False)
        context.save_for_backward(output if context.node.needs_output else None, *tensors)
        context.save_for_forward(output, *tensors)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        needs = context.needs_input_grad
        if gradient is None:
            return (None,) * len(needs)
        call, output = context.node.saved(context)
        found = context.node.gradient(call, output, gradient, needs[1 : 1 + len(call.inputs)])
        return None, *found, *[None] * len(call.constants)

    @staticmethod
    def jvp(context: Any, _: None, *tangents: Tensor | None) -> Tensor:
        node = context.node
        call, output = node.saved(context)
        with torch.set_grad_enabled(node.is_grad_enabled), forward_ad._set_fwd_grad_enabled(True):
            # Only this level's tangents are dropped: an outer level differentiates the rule.
            call = replace(call, inputs=[*map(_primal, call.inputs)])
            return node.tangent(call, _primal(output), tangents[: node.input_count])


def _primal(x: Tensor) -> Tensor:
    return forward_ad.unpack_dual(x, level=0).primal
