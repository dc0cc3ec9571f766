"""From other libraries' matrices."""

from __future__ import annotations

from typing import Any

from .._arrays import library_of
from ._assembler import Assembled, Assembler
from ._views import as_numbers


def _from_torch(tensor: Any, assembler: Assembler) -> Assembled:
    if str(tensor.layout) in ("torch.sparse_csr", "torch.sparse_bsr"):
        return assembler.csr(tensor.crow_indices(), tensor.col_indices(), tensor.values())
    tensor = tensor.to_sparse_coo()
    if tensor.sparse_dim() != 2:
        raise ValueError("both axes of a sparse tensor must be sparse")
    rows, cols = tensor._indices()  # The public accessor would first sum the duplicates.
    return assembler.coo(rows, cols, tensor._values())


def converted(matrix: Any, device: object, threads: int | None) -> Assembled:
    """A SciPy, CuPy or PyTorch sparse matrix, or the nonzeros of a dense array."""
    kind = type(matrix).__name__
    if not hasattr(matrix, "tocoo"):
        matrix = as_numbers(matrix, "matrix")
    if len(matrix.shape) != 2:
        raise ValueError(
            f"a matrix needs stored numbers on two axes, but this {kind} gives an array of the "
            f"shape {tuple(matrix.shape)}"
        )
    assembler = Assembler(matrix.shape, device, threads)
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
