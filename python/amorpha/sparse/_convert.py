"""From other libraries' matrices."""

from __future__ import annotations

from typing import Any

from .._arrays import library_of
from ._assembly import from_coo, from_csr
from ._matrix import Matrix
from ._views import as_numbers


def _from_torch(tensor: Any, **where: Any) -> Matrix:
    if str(tensor.layout) in ("torch.sparse_csr", "torch.sparse_bsr"):
        parts = tensor.crow_indices(), tensor.col_indices(), tensor.values()
        return from_csr(*parts, tensor.shape, **where)
    tensor = tensor.to_sparse_coo()
    if tensor.sparse_dim() != 2:
        raise ValueError("both axes of a sparse tensor must be sparse")
    rows, cols = tensor._indices()  # The public accessor would first sum the duplicates.
    return from_coo(rows, cols, tensor._values(), tensor.shape, **where)


def as_matrix(matrix: Any, *, device: object = None, threads: int | None = None) -> Matrix:
    """A SciPy, CuPy or PyTorch sparse matrix, or the nonzeros of a dense array, as a `Matrix`.

    Blocks are kept. One of ours is returned as it is, unless `device` moves it.
    """
    if isinstance(matrix, Matrix):
        return matrix if device is None else matrix.to(device)
    kind = type(matrix).__name__
    if not hasattr(matrix, "tocoo"):
        matrix = as_numbers(matrix, "matrix")
    if len(matrix.shape) != 2:
        raise ValueError(
            f"a matrix needs stored numbers on two axes, but this {kind} gives an array of the "
            f"shape {tuple(matrix.shape)}"
        )
    where: dict[str, Any] = {"device": device, "threads": threads}
    if library_of(matrix) == "torch":
        return _from_torch(matrix, **where)
    if not hasattr(matrix, "tocoo"):
        rows, cols = matrix.nonzero()
        return from_coo(rows, cols, matrix[rows, cols], matrix.shape, **where)
    if matrix.format in ("csr", "bsr"):
        count = int(matrix.indptr[-1])  # The arrays may have spare room.
        parts = matrix.indptr, matrix.indices[:count], matrix.data[:count]
        return from_csr(*parts, matrix.shape, **where)
    triplets = matrix.tocoo()
    return from_coo(triplets.row, triplets.col, triplets.data, matrix.shape, **where)
