"""Assembly and products as multilinear forms, in ``torch.ops.amorpha``.

A form such as yᵀ A x has a slot for each factor. Its operator leaves out the slot that `mode`
names, and so gives A x, Aᵀ y, or y xᵀ at the entries of A. Each of these is a derivative of the
others. Values are (entries, block rows, block columns), and all factors have one type. Every sum
has one writer and a fixed order.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any

import torch

from ._linear import Tensor
from ._patterns import INDEX_LIMIT, Finder, Pattern, borrowed, pattern_of
from ._rules import Call, register_with_rules

#: The numbers that the gradient of a product of matrices multiplies at a time.
_CHUNK = 2**22
#: A whole product is quicker than picking terms from it, if it has at most this many times more.
_MOST_SPARE_TERMS = 6


def _register_form(
    name: str,
    kernels: Mapping[str, Callable[..., Tensor]],
    shapes: Callable[[Call], Mapping[str, Sequence[int]]],
) -> Any:
    """`kernels` and `shapes` go by slot. A kernel takes the call, and the other factors."""

    def gradient(call: Call, _: None, given: Tensor, needs: Sequence[bool]) -> list[Tensor]:
        slots = [slot for slot in kernels if slot != call.mode]
        factors = {slot: x.conj() for slot, x in zip(slots, call.inputs, strict=True)}
        factors[call.mode] = given

        def without(left_out: str) -> Tensor:
            others = [factors[slot].resolve_conj() for slot in kernels if slot != left_out]
            return operator(others, call.constants, call.sizes, left_out)

        return [without(slot) if need else None for slot, need in zip(slots, needs, strict=True)]

    def tangent(call: Call, _: Tensor, tangents: Sequence[Tensor]) -> Tensor:
        inputs, rest = call.inputs, (call.constants, call.sizes, call.mode)
        given = ((k, dx) for k, dx in enumerate(tangents) if dx is not None)
        terms = (operator([*inputs[:k], dx, *inputs[k + 1 :]], *rest) for k, dx in given)
        return reduce(torch.add, terms)

    operator = register_with_rules(
        name,
        lambda call: kernels[call.mode](call, *call.inputs),
        lambda call: call.inputs[0].new_empty(shapes(call)[call.mode]),
        gradient=gradient,
        tangent=tangent,
    )
    return operator


def _times(x: Tensor, y: Tensor) -> Tensor:
    """x y for factors that broadcast. PyTorch rounds a complex product by where its threads' and
    vector lanes' shares begin."""
    if not x.is_complex():
        return x * y
    return torch.complex(x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real)


def _outer_sum(left: Tensor, rows: Tensor, right: Tensor, columns: Tensor) -> Tensor:
    """left[rows] right[columns]ᵀ, for two stacks of matrices. It holds one term at a time."""
    total = left.new_zeros((len(rows), left.shape[1], right.shape[1]))
    for u, v in zip(left.unbind(2), right.unbind(2), strict=True):
        total += _times(u.index_select(0, rows)[:, :, None], v.index_select(0, columns)[:, None])
    return total


def _summed(groups: Pattern, terms: Tensor) -> Tensor:
    """For each row of `groups`, the sum of the blocks that its columns name."""
    sums = borrowed(groups) @ terms.flatten(1)
    return sums.reshape(groups.height, *terms.shape[1:])


# Assembly is Σₜ eₖ₍ₜ₎ vₜ, over the triplets t. Its constants are the last 3 of `planned`.


def _entries_of_triplets(call: Call, triplets: Tensor) -> Tensor:
    return _summed(Pattern(call.constants[0], call.constants[1], len(triplets)), triplets)


def _triplets_of_entries(call: Call, entries: Tensor) -> Tensor:
    """A masked triplet has the entry −1, and gets 0."""
    padded = torch.cat([entries.new_zeros((1, *entries.shape[1:])), entries])
    return padded.index_select(0, call.constants[2] + 1)


def _assembly_shapes(call: Call) -> dict[str, Sequence[int]]:
    (starts, _, targets), block = call.constants, call.inputs[0].shape[1:]
    return {"triplets": (targets.shape[0], *block), "entries": (starts.shape[0] - 1, *block)}


assembly = _register_form(
    "sparse_assembly",
    {"triplets": _triplets_of_entries, "entries": _entries_of_triplets},
    _assembly_shapes,
)


# The sum of yᵀ A x over the columns. The constants are A's indices, and the sizes are its width and
# its block's sides.


def _pattern(call: Call) -> Pattern:
    return Pattern(call.constants[0], call.constants[1], call.sizes[0])


def _sampled(call: Call, x: Tensor, y: Tensor) -> Tensor:
    pattern, (_, block_rows, block_columns) = _pattern(call), call.sizes
    left = y.reshape(pattern.height, block_rows, y.shape[1])
    right = x.reshape(pattern.width, block_columns, x.shape[1])
    return _outer_sum(left, pattern.rows(), right, pattern.columns)


def _application_shapes(call: Call) -> dict[str, Sequence[int]]:
    pattern, (_, *block), count = _pattern(call), call.sizes, call.inputs[1].shape[1]
    return {
        "a": (pattern.columns.shape[0], *block),
        "x": (pattern.width * block[1], count),
        "y": (pattern.height * block[0], count),
    }


application = _register_form(
    "sparse_application",
    {
        "a": _sampled,
        "x": lambda call, a, y: borrowed(_pattern(call), a).T @ y,
        "y": lambda call, a, x: borrowed(_pattern(call), a) @ x,
    },
    _application_shapes,
)


# Σ cᵢⱼ aᵢₖ bₖⱼ, where C has the pattern of A B. The constants are the indices of A, B and C, and
# the sizes are B's width and the blocks' sides along i, k and j.


def _product_patterns(call: Call) -> tuple[Pattern, Pattern, Pattern]:
    indices, width = call.constants, call.sizes[0]
    b, c = Pattern(indices[2], indices[3], width), Pattern(indices[4], indices[5], width)
    return Pattern(indices[0], indices[1], b.height), b, c


def _product_at(
    rows: Tensor, columns: Tensor, left: tuple[Pattern, Tensor], right: tuple[Pattern, Tensor]
) -> Tensor:
    """L Rᵀ at some positions (p, q), where L has (p, m) for each (q, m) of R. That takes as many
    terms as A B does, whereas all of L Rᵀ may be dense."""
    offsets, inner, width = right[0]
    firsts = offsets.index_select(0, columns).long()
    counts = offsets.index_select(0, columns + 1) - firsts
    starts = torch.cat([counts.new_zeros(1), counts.cumsum(0)])
    result = left[1].new_zeros((len(rows), left[1].shape[1], right[1].shape[1]))
    numbers = result.shape[1] * result.shape[2]
    all_terms = torch.bincount(inner, minlength=width).index_select(0, left[0].columns).sum()
    if 0 < all_terms <= min(_MOST_SPARE_TERMS * int(starts[-1]), INDEX_LIMIT // numbers):
        whole = borrowed(*left) @ borrowed(*right).T
        has_terms = counts > 0
        places = Finder(pattern_of(whole))(rows[has_terms], columns[has_terms])
        result[has_terms] = whole.values.reshape(-1, *result.shape[1:]).index_select(0, places)
        return result

    find = Finder(left[0])
    step = max(_CHUNK // numbers, 1)
    cuts = torch.searchsorted(starts, torch.arange(0, int(starts[-1]), step, device=starts.device))
    for first, last in pairwise(sorted({0, *cuts.tolist(), len(rows)})):
        own = (starts[first : last + 1] - starts[first]).int()
        terms = torch.arange(int(own[-1]), dtype=torch.int32, device=own.device)
        groups = Pattern(own, terms, len(terms))
        group = groups.rows()
        of_right = firsts[first:last][group] + terms - own[group]
        of_left = find(rows[first:last][group], inner[of_right])
        result[first:last] = _summed(groups, _outer_sum(left[1], of_left, right[1], of_right))
    return result


def _flipped(pattern: Pattern, values: Tensor) -> tuple[Pattern, Tensor]:
    flipped = borrowed(pattern, values).T
    blocks = flipped.values.reshape(values.mT.shape)
    return Pattern(flipped.offsets, flipped.columns, pattern.height), blocks


def _left_factor(call: Call, b: Tensor, c: Tensor) -> Tensor:
    """C Bᵀ at the entries of A."""
    of_a, of_b, of_c = _product_patterns(call)
    return _product_at(of_a.rows(), of_a.columns, (of_c, c), (of_b, b))


def _right_factor(call: Call, a: Tensor, c: Tensor) -> Tensor:
    """Aᵀ C at the entries of B, which is the transpose of Cᵀ A."""
    of_a, of_b, of_c = _product_patterns(call)
    return _product_at(of_b.columns, of_b.rows(), _flipped(of_c, c), _flipped(of_a, a)).mT


def _product(call: Call, a: Tensor, b: Tensor) -> Tensor:
    of_a, of_b, _ = _product_patterns(call)
    return (borrowed(of_a, a) @ borrowed(of_b, b)).values.reshape(_product_shapes(call)["c"])


def _product_shapes(call: Call) -> dict[str, Sequence[int]]:
    a, b, c = (columns.shape[0] for columns in call.constants[1::2])
    _, i, k, j = call.sizes
    return {"a": (a, i, k), "b": (b, k, j), "c": (c, i, j)}


product = _register_form(
    "sparse_product", {"a": _left_factor, "b": _right_factor, "c": _product}, _product_shapes
)
