"""From triplets to a matrix."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, NoReturn

from .._arrays import Array, Home, Placement, leader_of
from .._core import sparse as core
from .._describe import counted
from .._scalars import choice, integer
from ._assembler import Assembler, Duplicates, assembly_options, index_shape, mask_view
from ._matrix import Matrix
from ._operands import as_numbers, block_of, pair_of, view_of

#: Names of a record's row and column, the more telling first.
_INDEX_NAMES = (("row|rows", "col|cols|column|columns"), ("i", "j"), ("r", "c"))


def _record_fields(records: Array) -> list[Array]:
    """By name if the row and the column are named, and otherwise in order."""
    names = list(records.dtype.names)
    if len(names) != 3:
        raise ValueError(f"a record must hold row, column and value, but has the fields {names}")
    lower = [name.lower() for name in names]
    for spellings in _INDEX_NAMES:
        rows, columns = (
            [k for k in range(3) if lower[k] in known.split("|")] for known in spellings
        )
        if len(rows) == len(columns) == 1:
            return [records[names[k]] for k in (rows[0], columns[0], 3 - rows[0] - columns[0])]
    for k, name in enumerate(lower):
        if name.startswith(("row", "col", "val")) and not name.startswith(("row", "col", "val")[k]):
            raise ValueError(
                f"the fields {names} are not in the order row, column, value; "
                'name the indices "row" and "col"'
            )
    return [records[name] for name in names]


def from_triplets(
    array: Array,
    shape: Sequence[int],
    *,
    field_axis: int | None = None,
    flat: Literal["interleaved", "planar"] = "interleaved",
    mask: Array | None = None,
    duplicates: Duplicates = "sum",
    wide_indices: bool = False,
    device: object = None,
    threads: int | None = None,
) -> Matrix:
    """Builds a matrix from one array of (row, column, value), in any memory order, without a copy.

    The axis of length 3 holds the fields, axes of length 1 are ignored, and the others count
    triplets. A NumPy array of records with three fields works too.

    Args:
        shape: The matrix's rows and columns.
        field_axis: The axis of the fields, needed if several have length 3.
        flat: How an array with a single long axis holds the fields: "interleaved" is row, column,
            value, row, …; "planar" is all rows, then all columns, then all values.
        mask: Booleans that broadcast to the triplets' shape, which is the array's without the
            fields. Where one is False the triplet is skipped, and its indices may be anything.
        duplicates: Triplets with one row and column are summed in input order, or the "last"
            counts, or they are an "error". `Matrix.merged` says how many there were.
        wide_indices: Use 64-bit indices even where 32 would do.
        device: Where the matrix lives. None is where the data are; or "cpu", "cuda", "cuda:N".
        threads: CPU threads for this call and the matrix's operations; None takes all.

    Raises:
        ValueError: For an ambiguous shape, and, naming the triplet, for an index that is
            fractional, negative, not finite, out of range, or a float32 of 2²⁴ or more.
    """
    is_planar = choice("flat", flat, ("interleaved", "planar")) == "planar"
    array = as_numbers(array, "array")
    if getattr(array.dtype, "names", None):
        if field_axis is not None:
            raise ValueError("records hold their own fields, so they take no field_axis")
        assembler = Assembler(shape, device, threads, duplicates, wide_indices, mask)
        return Matrix(*assembler.coo(*_record_fields(array)))
    placement = Placement(array, device, threads)
    view = view_of(array, placement, "array")
    axis = None if field_axis is None else integer(field_axis, "field_axis", 31)
    rows, cols, values = core.split_triplets(view, axis, is_planar)
    kept = mask_view(mask, placement, rows.shape)
    options = assembly_options(duplicates, (1, 1), wide_indices, kept)
    matrix, merged = core.from_coo(
        placement.executor, rows, cols, values, pair_of(shape, "shape"), options
    )
    return Matrix(matrix, Home.of(array), threads, merged)


def from_coo(
    rows: Array,
    cols: Array,
    values: Array,
    shape: Sequence[int],
    *,
    mask: Array | None = None,
    duplicates: Duplicates = "sum",
    wide_indices: bool = False,
    device: object = None,
    threads: int | None = None,
) -> Matrix:
    """Builds a matrix from three arrays, without a copy.

    The indices broadcast together, and the values and `mask` to their shape. So `values` may be a
    constant, and element matrices of shape (E, k, k) go with ``nodes[:, :, None]`` and
    ``nodes[:, None, :]``.

    Values with two more axes than the indices are blocks: `rows` and `cols` then count blocks, and
    `shape` still counts numbers. The other arguments are those of `from_triplets`.
    """
    assembler = Assembler(shape, device, threads, duplicates, wide_indices, mask)
    return Matrix(*assembler.coo(rows, cols, values))


def from_csr(
    offsets: Array,
    cols: Array,
    values: Array,
    shape: Sequence[int],
    *,
    duplicates: Duplicates = "sum",
    wide_indices: bool = False,
    device: object = None,
    threads: int | None = None,
) -> Matrix:
    """Builds a matrix from compressed rows, whose columns may be unsorted or repeated.

    The arguments are those of `from_coo`, with SciPy's ``indptr`` in place of the rows.
    """
    assembler = Assembler(shape, device, threads, duplicates, wide_indices)
    return Matrix(*assembler.csr(offsets, cols, values))


def borrow_csr(
    offsets: Array, cols: Array, values: Array, shape: Sequence[int], *, threads: int | None = None
) -> Matrix:
    """A matrix that reads these compressed rows where they lie, and keeps them alive.

    It sees later changes to `values`, and never writes them. `offsets` and `cols` must not change
    while it, or anything made from it, is in use. Values with three axes are blocks.

    Raises:
        ValueError: Unless the arrays are contiguous and on one device, both indices int32 or both
            int64, the values floats or complex, and each row's columns rising and in range.
    """
    return Matrix(*Assembler(shape, None, threads).borrowed(offsets, cols, values))


class AssemblyPlan:
    """The sorting of one set of rows and columns, kept so that new values need none.

    The arguments are those of `from_coo`. `block_size` is an integer or (rows, columns).
    """

    def __init__(
        self,
        rows: Array,
        cols: Array,
        shape: Sequence[int],
        *,
        block_size: int | Sequence[int] = 1,
        mask: Array | None = None,
        duplicates: Duplicates = "sum",
        wide_indices: bool = False,
        device: object = None,
        threads: int | None = None,
    ) -> None:
        rows, cols = as_numbers(rows, "rows"), as_numbers(cols, "cols")
        self._block = block_of(block_size)
        self._index_shape = index_shape(rows, cols)
        self._threads = threads
        placement = Placement(leader_of(rows, cols), device, threads)
        self._device = placement.device
        self._plan = core.AssemblyPlan(
            placement.executor,
            view_of(rows, placement, "rows", self._index_shape),
            view_of(cols, placement, "cols", self._index_shape),
            pair_of(shape, "shape"),
            assembly_options(
                duplicates, self._block, wide_indices, mask_view(mask, placement, self._index_shape)
            ),
        )

    @property
    def merged(self) -> int:
        """Triplets that repeat an earlier row and column."""
        return self._plan.merged

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "an AssemblyPlan cannot be pickled; build another from the rows and columns"
        )

    def __repr__(self) -> str:
        triplets = counted(math.prod(self._index_shape), "triplet")
        return f"<assembly plan for {triplets}, on {self._device}>"

    def _view(self, values: Array) -> tuple[Placement, core.AnyView]:
        has_blocks = values.ndim == len(self._index_shape) + 2
        shape = self._index_shape + (self._block if has_blocks or self._block != (1, 1) else ())
        # Broadcasting would take numbers meant for the triplets as one block.
        if (
            self._block != (1, 1)
            and values.ndim > 0
            and tuple(values.shape[len(self._index_shape) :]) != self._block
        ):
            raise ValueError(f"values has the shape {tuple(values.shape)}, but {shape} is needed")
        placement = Placement(values, self._device, self._threads)
        return placement, view_of(values, placement, "values", shape)

    def assemble(self, values: Array) -> Matrix:
        """A new matrix. `values` are in the order of the plan's rows and columns."""
        values = as_numbers(values, "values")
        placement, view = self._view(values)
        matrix = self._plan.assemble(placement.executor, view)
        return Matrix(matrix, Home.of(values), self._threads, self.merged)

    def refill(self, matrix: Matrix, values: Array) -> None:
        """Overwrites the values of a matrix from `assemble`, in its precision."""
        if not isinstance(matrix, Matrix):
            raise ValueError(f"matrix is a {type(matrix).__name__}, but must come from assemble()")
        placement, view = self._view(as_numbers(values, "values"))
        self._plan.refill(placement.executor, view, matrix._matrix)
