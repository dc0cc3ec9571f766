"""Sparse matrices whose values autograd follows, to any order and under ``torch.compile``.

The names are those of `amorpha.sparse`. Everything stays on the tensors' device and current stream,
and the sums of assembly and products depend on neither the run nor the number of threads.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from .. import sparse as plain
from .._arrays import Home
from ._boundary import fix_unknowns
from ._forms import assembly
from ._linear import Tensor
from ._matrix import Matrix, as_values, checked_tensor, matrix_of
from ._patterns import Pattern, pattern_of, planned

__all__ = ["AssemblyPlan", "Matrix", "as_matrix", "fix_unknowns", "from_coo"]


class AssemblyPlan:
    """The sorting of one set of rows and columns, kept so that new values need none.

    The arguments are those of `from_coo`. `block_size` is an integer or (rows, columns). The
    plan's matrices share one pattern, so their sum is as cheap as that of their values.
    """

    def __init__(
        self,
        rows: Tensor,
        cols: Tensor,
        shape: Sequence[int],
        *,
        block_size: int | Sequence[int] = 1,
        mask: Tensor | None = None,
    ) -> None:
        self._device = checked_tensor(rows, "rows", None).device
        checked_tensor(cols, "cols", self._device)
        if mask is not None:
            checked_tensor(mask, "mask", self._device)
        block = tuple(block_size) if isinstance(block_size, (tuple, list)) else (block_size,) * 2
        if len(shape) != 2 or len(block) != 2 or min(block) < 1:
            raise ValueError(f"shape is {shape} and the block {block}, but both need two sides")
        if shape[0] % block[0] or shape[1] % block[1]:
            raise ValueError(f"blocks of the shape {block} do not divide the shape {tuple(shape)}")
        self._block: tuple[Any, ...] = block
        extents = [shape[0] // block[0], shape[1] // block[1]]
        offsets, columns, *self._sums = planned(rows.detach(), cols.detach(), mask, extents)
        self._pattern = Pattern(offsets, columns, extents[1])
        self._index_shape = tuple(torch.broadcast_tensors(rows, cols)[0].shape)

    def assemble(self, values: Tensor) -> Matrix:
        """A new matrix. `values` are in the order of the plan's rows and columns."""
        values, axes = as_values(values, self._device), len(self._index_shape)
        has_blocks = self._block != (1, 1) or values.ndim == axes + 2
        shape = self._index_shape + (self._block if has_blocks else ())
        sides = zip(values.shape[::-1], shape[::-1], strict=False)
        # Broadcasting would take numbers meant for the triplets as one block.
        lacks_blocks = has_blocks and values.ndim > 0 and tuple(values.shape[axes:]) != self._block
        if lacks_blocks or values.ndim > len(shape) or any(n != 1 and n != m for n, m in sides):
            raise ValueError(f"values has the shape {tuple(values.shape)}, but {shape} is needed")
        triplets = values.expand(shape).reshape(self._sums[2].shape[0], *self._block)
        return matrix_of(self._pattern, assembly([triplets], self._sums, [], "entries"))


def from_coo(
    rows: Tensor, cols: Tensor, values: Tensor, shape: Sequence[int], *, mask: Tensor | None = None
) -> Matrix:
    """Builds a matrix from triplets. Those that repeat a row and column are summed.

    The indices broadcast together, and the values and `mask` to their shape. Values with two more
    axes than the indices are blocks: `rows` and `cols` then count blocks, and `shape` still counts
    numbers. Where `mask` is False a triplet is skipped, whatever it holds, and its gradient is 0.

    Raises:
        ValueError: Naming the triplet, for an index that is fractional, negative or out of range.
    """
    values = as_values(values, checked_tensor(rows, "rows", None).device)
    axes = max(rows.ndim, checked_tensor(cols, "cols", None).ndim)
    block = tuple(values.shape[axes:]) if values.ndim == axes + 2 else (1, 1)
    return AssemblyPlan(rows, cols, shape, block_size=block, mask=mask).assemble(values)


def as_matrix(matrix: Any, *, device: object = None) -> Matrix:
    """Anything that `amorpha.sparse.as_matrix` takes, or one of ours, which is returned as it is.

    Gradients reach a sparse tensor, and the nonzeros of a dense one. Other matrices are constants,
    and go to `device` if one is named.
    """
    if isinstance(matrix, Matrix):
        return matrix
    if isinstance(matrix, torch.Tensor) and matrix.requires_grad:
        if matrix.ndim != 2:
            raise ValueError(f"the tensor has the shape {tuple(matrix.shape)}, but needs two axes")
        if matrix.layout == torch.strided:
            rows, cols = matrix.nonzero(as_tuple=True)
            return from_coo(rows, cols, matrix[rows, cols], matrix.shape)
        triplets = matrix.to_sparse_coo().coalesce()
        rows, cols = triplets.indices()
        return from_coo(rows, cols, triplets.values(), matrix.shape)
    given = plain.as_matrix(matrix, device=device)._matrix
    constant = plain.Matrix(given, Home("torch", given.gpu), None)
    return matrix_of(pattern_of(constant), constant.values.reshape(-1, *constant.block_shape))
