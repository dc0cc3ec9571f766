"""Matrix Market files."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

from .._arrays import HOST, Array, Home, Placement, dtype_name
from .._core import sparse as core
from .._scalars import Path, member
from ._matrix import Matrix, as_matrix
from ._operands import as_vectors, common_dtype, is_sparse, placed_columns


def _refuse_rounded_integers(values: Array) -> None:
    if (abs(values * 1.0) >= 2.0**53).any():
        raise ValueError("matrix has integers of 2^53 or more, which float64 would round")


def read_matrix_market(
    path: Path, *, device: object = None, threads: int | None = None
) -> Matrix | NDArray[Any]:
    """A `Matrix` on `device` from a coordinate file, or a 2D NumPy array from an array file.

    The file may be compressed. A complex file gives complex128 and all others float64. A symmetric
    file gives both triangles, and repeated entries are summed. A broken file raises
    `amorpha.FormatError` with the line.
    """
    home = Home("numpy", HOST)
    placement = Placement(home, device, threads)
    result = core.read_market(placement.executor, path)
    if isinstance(result, core.Matrix):
        return Matrix(result, home, threads)
    dense: NDArray[Any] = placement.give(result)
    return dense


def write_matrix_market(
    path: Path,
    matrix: Any,
    *,
    symmetry: str = "general",
    field: str | None = None,
    comment: str = "",
    threads: int | None = None,
) -> None:
    """Writes a sparse matrix as a coordinate file, or a dense 1D or 2D array as an array file.

    `symmetry` may be "symmetric", "skew-symmetric" or "hermitian". `field` is "real" or "complex",
    as the matrix is, and may be set to those, "integer" or "pattern" (all stored numbers are 1).
    A matrix that is not as named raises ValueError. Numbers read back exactly.
    A name that ends with .gz or .zst is compressed. The file appears only when it is whole.
    """
    options = core.MarketOptions(
        member("symmetry", symmetry, core.MarketSymmetry, "-"),
        None if field is None else member("field", field, core.MarketField),
        comment,
    )
    if is_sparse(matrix):
        ours = as_matrix(matrix, threads=threads)
        if dtype_name(matrix).endswith("int64"):
            _refuse_rounded_integers(ours.values)
        core.write_market(ours._with_threads(threads)._executor, path, ours._matrix, options)
        return
    array = as_vectors(matrix, "matrix")
    if dtype_name(array) == "bool":
        array = array * 1
    placement = Placement(array, "cpu", threads)
    numbers = placed_columns(placement, array, "matrix", common_dtype(dtype_name(array), "float64"))
    if dtype_name(array).endswith("int64"):
        _refuse_rounded_integers(array)
    core.write_dense_market(placement.executor, path, numbers, options)
