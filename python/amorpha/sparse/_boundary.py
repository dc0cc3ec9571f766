"""Dirichlet conditions."""

from __future__ import annotations

from typing import Any, NamedTuple

from .._arrays import Array, Home, Placement, dtype_name
from .._core import sparse as core
from ._indexing import is_mask
from ._matrix import Matrix, as_matrix
from ._operands import as_numbers, as_vectors, common_dtype, is_complex, placed_columns, view_of


class FixedSystem(NamedTuple):
    """A linear system with some unknowns fixed, from `fix_unknowns`."""

    matrix: Matrix
    b: Array


def _unknowns_view(unknowns: Array, placement: Placement) -> core.AnyView:
    if dtype_name(unknowns).startswith(("float", "bfloat", "complex")) and 0 not in unknowns.shape:
        raise ValueError(f"unknowns must be integers or booleans, but are {dtype_name(unknowns)}")
    return view_of(unknowns, placement, "unknowns", is_mask=is_mask(unknowns))


def _values_view(values: Array, unknowns: Array, b: Array, placement: Placement) -> core.AnyView:
    """Broadcast to the unknowns, and then to the columns of b."""
    if values.ndim == 0:
        return view_of(values, placement, "values")
    listed = tuple(unknowns.shape)
    if is_mask(unknowns) and tuple(values.shape[: len(listed)]) != listed:
        listed = (int(unknowns.sum()),)
    if b.ndim == 2 and values.ndim <= len(listed):
        values = values[..., None]
    return view_of(values, placement, "values", listed + tuple(b.shape[1:]))


def fixed_matrix(a: Any, unknowns: Array) -> Matrix:
    """The matrix of `fix_unknowns`, which does not depend on the values."""
    matrix = as_matrix(a)
    unknowns = as_numbers(unknowns, "unknowns")
    placement = matrix._placement(Home.of(unknowns))
    view = _unknowns_view(unknowns, placement)
    result = core.fixed_matrix(placement.executor, matrix._matrix, view)
    return Matrix(result, matrix._home, matrix._threads)


def fixed_right_side(a: Any, b: Array, unknowns: Array, values: Array = 0.0) -> Array:
    """The right side of `fix_unknowns`, from the original `a`, as the kind of array that `b` is."""
    matrix = as_matrix(a, borrow=True)
    b = as_vectors(b, "b")
    unknowns, values = as_numbers(unknowns, "unknowns"), as_numbers(values, "values")
    dtype = common_dtype(
        matrix.dtype.name, dtype_name(b), "complex64" if is_complex(values) else "float32"
    )
    placement = matrix._placement(Home.of(b))
    result = core.fixed_right_side(
        placement.executor,
        matrix._matrix,
        placed_columns(placement, b, "b", dtype),
        _unknowns_view(unknowns, placement),
        _values_view(values, unknowns, b, placement),
    )
    return placement.give(result).reshape(b.shape)


def fix_unknowns(a: Any, b: Array, unknowns: Array, values: Array = 0.0) -> FixedSystem:
    """A x = b with ``x[unknowns] = values``, as a new system that is symmetric if A is.

    The rows and columns of these unknowns become zero but for the diagonal, and b takes their
    terms. Pattern and blocks stay, though a missing diagonal entry is added.

    Args:
        a: A square matrix that `as_matrix` takes.
        b: A vector, or one in each column.
        unknowns: Indices of rows, or a boolean for each row, in any shape.
        values: They broadcast to the indices, of which a repeated one takes its last value. With a
            mask they have its shape, or there is one for each True. One more axis gives each column
            of `b` its own.
    """
    matrix = as_matrix(a)
    right_side = fixed_right_side(matrix, b, unknowns, values)
    return FixedSystem(fixed_matrix(matrix, unknowns), right_side)
