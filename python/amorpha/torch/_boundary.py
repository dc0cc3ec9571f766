"""Dirichlet conditions, with gradients for the matrix, the right side and the fixed values."""

from __future__ import annotations

import torch

from ._linear import Tensor
from ._matrix import Matrix, as_columns, as_values, checked_tensor, matrix_of, placed
from ._patterns import Pattern, united
from ._rules import register

#: A diagonal below this share of its row's largest number does not give the row's scale.
_SMALL_DIAGONAL = 1e-8


def _value_places(unknowns: Tensor, rows: int, count: int) -> Tensor:
    """For each row, which of the `count` values it takes, or −1 if it is free."""
    listed = unknowns.flatten()
    if listed.dtype == torch.bool:
        if len(listed) != rows:
            raise ValueError(f"unknowns has {len(listed)} booleans, but the matrix has {rows} rows")
        if count == rows:
            return torch.where(listed, torch.arange(rows, device=listed.device), -1)
        listed = listed.nonzero()[:, 0]
        if count not in (1, len(listed)):
            raise ValueError(f"there are {count} values for {len(listed)} fixed unknowns")
    if len(outside := listed[(listed < 0) | (listed >= rows)]):
        raise ValueError(f"unknowns has the index {outside[0]}, but the matrix has {rows} rows")
    places = torch.arange(len(listed), device=listed.device).clamp(max=count - 1)
    return places.new_full((rows,), -1).scatter_reduce_(0, listed.long(), places, "amax")


value_places = register(
    "sparse_value_places(Tensor unknowns, SymInt rows, SymInt count) -> Tensor",
    _value_places,
    lambda unknowns, rows, count: unknowns.new_empty(rows, dtype=torch.int64),
)


def _listed_values(values: Tensor, unknowns: Tensor, b: Tensor) -> Tensor:
    """One row, or one for each element of `unknowns` or each True; and one column, or b's."""
    listed = tuple(unknowns.shape)
    if unknowns.dtype == torch.bool and tuple(values.shape[: len(listed)]) != listed:
        listed = tuple(values.shape[:1])
    if b.ndim == 1 or values.ndim <= len(listed):
        values = values[..., None]
    shape = (*listed, *(b.shape[1:] or (1,)))
    sides = zip(values.shape[::-1], shape[::-1], strict=False)
    if values.ndim > len(shape) or any(n != 1 and n != m for n, m in sides):
        raise ValueError(f"the values do not broadcast to the unknowns' shape {listed}")
    return values.expand(*listed, -1).reshape(-1, values.shape[-1])


def _fixed_matrix(a: Matrix, is_fixed: Tensor) -> tuple[Matrix, Tensor]:
    """Also the scale dᵢ of each equation, were it fixed. The blocks are square."""
    (*indices, nodes), side = a._pattern, a.block_shape[0]
    identity = torch.arange(nodes + 1, dtype=torch.int32, device=a.device)
    offsets, columns, own, diagonals = united(indices, [identity, identity[:-1]], nodes)
    pattern, blocks = Pattern(offsets, columns, nodes), placed(a._blocks, own, columns.shape[0])
    rows, is_fixed = pattern.rows().long(), is_fixed.reshape(nodes, side)

    diagonal = blocks.index_select(0, diagonals).diagonal(dim1=1, dim2=2)
    sizes = blocks.abs().amax(2)
    largest = sizes.new_zeros((nodes, side))
    largest = largest.scatter_reduce(0, rows[:, None].expand(-1, side), sizes, "amax")
    substitute = torch.where(largest > 0, largest, 1)
    is_small = diagonal.abs() < _SMALL_DIAGONAL * substitute
    scales = torch.where(is_small, substitute.to(a.dtype), diagonal)

    is_cleared = is_fixed[rows][:, :, None] | is_fixed[columns.long()][:, None, :]
    pivots = placed(torch.diag_embed(scales * is_fixed), diagonals, columns.shape[0])
    return matrix_of(pattern, torch.where(is_cleared, pivots, blocks)), scales.flatten()


def fix_unknowns(
    a: Matrix, b: Tensor, unknowns: Tensor, values: Tensor = 0.0
) -> tuple[Matrix, Tensor]:
    """A x = b with ``x[unknowns] = values``, as a new matrix and b. It is symmetric if A is.

    The arguments are those of `amorpha.sparse.fix_unknowns`. The result stores the whole diagonal.
    """
    if not isinstance(a, Matrix) or a.shape[0] != a.shape[1]:
        raise ValueError(f"a is {a!r}, but must be a square matrix of amorpha.torch.sparse")
    if a.block_shape[0] != a.block_shape[1]:
        a = a.without_blocks()
    columns = as_columns(b, "b", a.shape[0], a.device)
    unknowns = checked_tensor(unknowns, "unknowns", a.device)
    if unknowns.is_floating_point() or unknowns.is_complex():
        raise ValueError(f"unknowns must be integers or booleans, but are {unknowns.dtype}")
    values = as_values(values, a.device)
    dtype = torch.promote_types(a.dtype, b.dtype)
    dtype = torch.promote_types(dtype, torch.complex64) if values.is_complex() else dtype
    listed = _listed_values(values.to(dtype), unknowns, b)

    places = value_places(unknowns, a.shape[0], listed.shape[0])
    is_fixed = places >= 0
    if listed.shape[0] == 1:  # Gathering one value would sum its gradient by atomics.
        known = torch.where(is_fixed[:, None], listed, 0)
    else:
        padded = torch.cat([listed.new_zeros((1, listed.shape[1])), listed])
        known = padded.index_select(0, places + 1)
    matrix, scales = _fixed_matrix(a, is_fixed)
    right = torch.where(is_fixed[:, None], scales[:, None] * known, columns - a @ known)
    return matrix, right[:, 0] if b.ndim == 1 else right
