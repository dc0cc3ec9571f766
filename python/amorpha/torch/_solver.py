"""The set-up and the solve as PyTorch operators, in ``torch.ops.amorpha``.

A graph can hold only tensors. So the set-up gives a *token*: a number on the CPU that names a
hierarchy, which lives as long as the token's memory and never changes. Autograd saves the token of
each solve, and so the backward pass finds that solve's hierarchy, whatever was refreshed since.

Both operators take the matrix's values, the constants (offsets, columns, token, the options that
are tensors), the matrix's width, and the other options as text.
"""

from __future__ import annotations

import ast
import secrets
import weakref
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch

from .. import amg as plain
from ..amg._arguments import SOLVE
from ..sparse import Matrix
from ._forms import application
from ._linear import Tensor
from ._patterns import Pattern, borrowed
from ._rules import Call, register, register_with_rules

#: A finite difference, as in gradcheck, divides a solve's error by a step of 10⁻⁶.
_TIGHT_RTOL = 1e-12


class ConvergenceError(RuntimeError):
    """A solve, or the adjoint solve of its gradient, did not converge."""


class _SetUp:
    def __init__(self, hierarchy: plain.Hierarchy) -> None:
        self.hierarchy = hierarchy

    @cached_property
    def adjoint(self) -> plain.Hierarchy:
        return self.hierarchy.adjoint()


_SET_UPS: dict[int, _SetUp] = {}


def _token_for(hierarchy: plain.Hierarchy) -> Tensor:
    """The number is random, so that a token from another process names nothing here."""
    number = secrets.randbits(62) + 1
    memory = np.array([number], np.int64)
    _SET_UPS[number] = _SetUp(hierarchy)
    weakref.finalize(memory, _SET_UPS.pop, number)
    return torch.from_numpy(memory)


def no_token() -> Tensor:
    return torch.zeros(1, dtype=torch.int64, device="cpu")


def hierarchy_of(token: Tensor) -> plain.Hierarchy | None:
    found = _SET_UPS.get(int(token))
    return found.hierarchy if found else None


def _plain_option(name: str, value: Any, device: object) -> Any:
    """A tensor, or a value whose ``repr`` is a literal."""
    if name in ("device", "threads"):
        raise TypeError(
            f"there is no option {name}: the matrix's device and PyTorch's threads hold"
        )
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, torch.dtype):
        return str(value).removeprefix("torch.")
    if isinstance(value, type):
        return value.__name__
    if getattr(value, "ndim", None) == 0:
        return value.item()
    return torch.as_tensor(value, device=device)


def encoded(place: object, /, **options: Any) -> tuple[list[Tensor], str]:
    """The tensors among the options, and the text of a dictionary in which they are ``...``."""
    tensors, text = [], ""
    for name, given in options.items():
        value = _plain_option(name, given, place)
        if isinstance(value, torch.Tensor):
            tensors.append(value.detach())
            text += f"'{name}': ..., "
        else:
            text += f"'{name}': {value!r}, "
    return tensors, "{" + text + "}"


def _decoded(tensors: Sequence[Tensor], options: Mapping[str, Any]) -> dict[str, Any]:
    rest = iter(tensors)
    return {name: next(rest) if value is ... else value for name, value in options.items()}


def _matrix(blocks: Tensor, constants: Sequence[Tensor], width: int) -> Matrix:
    """A copy, as a compiled graph reuses its tensors' memory."""
    return borrowed(Pattern(constants[0], constants[1], width), blocks).copy()


def _built(matrix: Matrix, tensors: Sequence[Tensor], options: Any) -> plain.Hierarchy:
    return plain.Hierarchy(matrix, **_decoded(tensors, options), threads=torch.get_num_threads())


def _set_up(blocks: Tensor, constants: list[Tensor], width: int, options: str) -> Tensor:
    """If the token names a hierarchy, the new one is a refresh of that."""
    matrix, earlier = _matrix(blocks, constants, width), hierarchy_of(constants[2])
    if earlier is None:
        return _token_for(_built(matrix, constants[3:], ast.literal_eval(options)))
    # A refresh replaces a hierarchy's levels and never changes them, so a twin can share them.
    twin = object.__new__(plain.Hierarchy)
    vars(twin).update(vars(earlier))
    twin.refresh(matrix, threads=torch.get_num_threads())
    return _token_for(twin)


set_up = register(
    "amg_set_up(Tensor blocks, Tensor[] constants, SymInt width, str options) -> Tensor",
    _set_up,
    lambda blocks, constants, *_: torch.empty_like(constants[2]),
)


# A solve's inputs are the values and b, and a last constant may be x0. Its sizes are the width, 1
# for Aᴴ, and 1 if there is an x0. Its mode is the pair of the set-up's and the solve's options.


def _iterated(
    hierarchy: plain.Hierarchy, b: Tensor, x0: Tensor, rtol: Any, max_iterations: int, **rest: Any
) -> plain.Solution:
    """Without `rtol`, a double-precision result aims high, and settles for the usual tolerance."""
    run = partial(hierarchy.solve, b, threads=torch.get_num_threads(), **rest)
    if rtol is not None or b.dtype in (torch.float32, torch.complex64):
        return run(x0=x0, max_iterations=max_iterations, rtol=SOLVE.rtol if rtol is None else rtol)
    tight = run(x0=x0, max_iterations=max_iterations, rtol=_TIGHT_RTOL)
    if tight.converged:
        return tight
    usual = run(x0=tight.x, max_iterations=max(max_iterations - tight.iterations, 0))
    return usual if usual.converged else tight


def _solved(call: Call) -> Tensor:
    (blocks, b), (width, is_adjoint) = call.inputs, call.sizes[:2]
    setup, options = ast.literal_eval(call.mode)
    x0 = call.constants[-1] if call.sizes[2] else None
    # A copy of a token, as from a pickle or a hook on saved tensors, may outlive its hierarchy.
    found = _SET_UPS.get(int(call.constants[2])) or _SetUp(
        _built(_matrix(blocks, call.constants, width), call.constants[3:], setup)
    )
    hierarchy = found.adjoint if is_adjoint else found.hierarchy
    result = _iterated(hierarchy, b, x0, **options)
    if not result.converged:
        raise ConvergenceError(
            f"the {'adjoint solve of the gradient' if is_adjoint else 'solve'} ended as "
            f"{result.status!r} after {result.iterations} iterations, with a residual of "
            f"{result.residual:.1e}; see the table of statuses in the manual's page on multigrid"
        )
    return result.x.to(b.dtype)


def _solved_again(call: Call, b: Tensor, *, is_adjoint: bool) -> Tensor:
    """With the same hierarchy, and without the guess."""
    constants = call.constants[:-1] if call.sizes[2] else call.constants
    return solve([call.inputs[0], b], constants, [call.sizes[0], int(is_adjoint), 0], call.mode)


def _applied(call: Call, first: Tensor, second: Tensor, slot: str) -> Tensor:
    sizes = [call.sizes[0], *call.inputs[0].shape[1:]]
    return application([first, second], call.constants[:2], sizes, slot)


def _conjugate(x: Tensor) -> Tensor:
    return x.conj().resolve_conj()


def _gradient(call: Call, x: Tensor, given: Tensor, needs: Sequence[bool]) -> list[Tensor]:
    """For x = A⁻¹ b, that of b is λ = A⁻ᴴ g, and that of A is −λ xᴴ. For Aᴴ it is −x λᴴ."""
    is_adjoint = bool(call.sizes[1])
    of_b = _solved_again(call, given, is_adjoint=not is_adjoint)
    left, right = (x, of_b) if is_adjoint else (of_b, x)
    return [_applied(call, _conjugate(right), -left, "a") if needs[0] else None, of_b]


def _tangent(call: Call, x: Tensor, tangents: Sequence[Tensor]) -> Tensor:
    """dx = A⁻¹ (db − dA x)."""
    (da, db), is_adjoint = tangents, bool(call.sizes[1])
    if da is not None:
        moved = _applied(call, _conjugate(da), x, "x") if is_adjoint else _applied(call, da, x, "y")
        db = -moved if db is None else db - moved
    return _solved_again(call, db, is_adjoint=is_adjoint)


solve: Any = register_with_rules(
    "amg_solve",
    _solved,
    lambda call: call.inputs[1].new_empty(call.inputs[1].shape),
    gradient=_gradient,
    tangent=_tangent,
    needs_output=True,
)
