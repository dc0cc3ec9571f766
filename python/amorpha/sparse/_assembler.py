"""Hands indices and values, or another library's matrix, to the C++ side's assembly."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from .._arrays import Array, Home, Placement, gpu_of, leader_of, library_of
from .._core import sparse as core
from .._scalars import member
from ._operands import Pair, as_numbers, is_read_in_place, pair_of, view_of

Duplicates: TypeAlias = Literal["sum", "last", "error"]
#: The arguments of `Matrix`.
Assembled: TypeAlias = tuple[core.Matrix, Home, int | None, int]


def assembly_options(
    duplicates: Duplicates, block: Pair, wide_indices: bool, mask: core.AnyView | None = None
) -> core.AssemblyOptions:
    rule = member("duplicates", duplicates, core.Duplicates)
    return core.AssemblyOptions(rule, block, bool(wide_indices), mask)


def mask_view(
    mask: Array | None, placement: Placement, shape: Sequence[int]
) -> core.AnyView | None:
    if mask is None:
        return None
    return view_of(as_numbers(mask, "mask"), placement, "mask", shape, is_mask=True)


def index_shape(rows: Array, cols: Array) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(tuple(rows.shape), tuple(cols.shape))
    except ValueError:
        shapes = f"{tuple(rows.shape)} and {tuple(cols.shape)}"
        raise ValueError(f"rows and cols have the shapes {shapes}, which do not match") from None


@dataclass
class Assembler:
    """The options of `from_coo` and `from_csr`."""

    shape: Sequence[int]
    device: object
    threads: int | None
    duplicates: Duplicates = "sum"
    wide_indices: bool = False
    mask: Array | None = None
    borrows: bool = False  #: Compressed rows are borrowed where they can be.

    def coo(self, rows: Array, cols: Array, values: Array) -> Assembled:
        return self._assemble(as_numbers(rows, "rows"), cols, values, is_csr=False)

    def csr(self, offsets: Array, cols: Array, values: Array) -> Assembled:
        if self.borrows:
            with suppress(ValueError):  # The copy then names any fault that it cannot mend.
                return self.borrowed(offsets, cols, values)
        return self._assemble(as_numbers(offsets, "offsets"), cols, values, is_csr=True)

    def borrowed(self, offsets: Array, cols: Array, values: Array) -> Assembled:
        given = {"offsets": offsets, "cols": cols, "values": values}
        arrays = {name: as_numbers(array, name) for name, array in given.items()}
        values = arrays["values"]
        placement = Placement(values, self.device, self.threads)
        for name, array in arrays.items():
            if gpu_of(array) != placement.gpu:
                raise ValueError(f"{name} must be on {placement.device} to be borrowed")
            if not is_read_in_place(array):
                raise ValueError(f"{name} holds {array.dtype}, which from_csr converts in a copy")
        views = [view_of(array, placement, name) for name, array in arrays.items()]
        block = pair_of(values.shape[1:], "the block") if values.ndim == 3 else (1, 1)
        shape = pair_of(self.shape, "shape")
        matrix = core.borrow_csr(
            placement.executor, views[0], views[1], views[2], shape, block, views
        )
        return matrix, Home.of(values), self.threads, 0

    def _assemble(self, rows: Array, cols: Array, values: Array, *, is_csr: bool) -> Assembled:
        cols = as_numbers(cols, "cols")
        both = None if is_csr else index_shape(rows, cols)
        value_shape = tuple(cols.shape) if both is None else both
        values, block = as_numbers(values, "values"), (1, 1)
        if values.ndim == len(value_shape) + 2:  # The two more axes hold a block.
            block = pair_of(values.shape[-2:], "the block")
            value_shape += block
        leader = leader_of(values, rows, cols)
        placement = Placement(leader, self.device, self.threads)
        matrix, merged = (core.from_csr if is_csr else core.from_coo)(
            placement.executor,
            view_of(rows, placement, "offsets" if is_csr else "rows", both),
            view_of(cols, placement, "cols", both),
            view_of(values, placement, "values", value_shape),
            pair_of(self.shape, "shape"),
            assembly_options(
                self.duplicates,
                block,
                self.wide_indices,
                mask_view(self.mask, placement, both or ()),
            ),
        )
        return matrix, Home.of(leader), self.threads, merged


def _from_torch(tensor: Any, assembler: Assembler) -> Assembled:
    if str(tensor.layout) in ("torch.sparse_csr", "torch.sparse_bsr"):
        return assembler.csr(tensor.crow_indices(), tensor.col_indices(), tensor.values())
    tensor = tensor.to_sparse_coo()
    if tensor.sparse_dim() != 2:
        raise ValueError("both axes of a sparse tensor must be sparse")
    rows, cols = tensor._indices()  # The public accessor would first sum the duplicates.
    return assembler.coo(rows, cols, tensor._values())


def converted(matrix: Any, device: object, threads: int | None, borrow: bool) -> Assembled:
    """A SciPy, CuPy or PyTorch sparse matrix, or the nonzeros of a dense array."""
    kind = type(matrix).__name__
    if not hasattr(matrix, "tocoo"):
        matrix = as_numbers(matrix, "matrix")
    if len(matrix.shape) != 2:
        raise ValueError(
            f"a matrix needs stored numbers on two axes, but this {kind} gives an array of the "
            f"shape {tuple(matrix.shape)}"
        )
    assembler = Assembler(matrix.shape, device, threads, borrows=borrow)
    if library_of(matrix) == "torch":
        return _from_torch(matrix, assembler)
    if not hasattr(matrix, "tocoo"):
        rows, cols = matrix.nonzero()
        return assembler.coo(rows, cols, matrix[rows, cols])
    if matrix.format in ("csr", "bsr"):
        count = int(matrix.indptr[-1])  # The arrays may have spare room.
        return assembler.csr(matrix.indptr, matrix.indices[:count], matrix.data[:count])
    triplets = matrix.tocoo()
    return assembler.coo(triplets.row, triplets.col, triplets.data)
