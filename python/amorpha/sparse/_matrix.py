"""The sparse matrix and its operators."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from typing import Any

from .._arrays import Array, Home, dtype_name
from .._core import sparse as core
from .._scalars import real
from .._tensors import refuse_tracked
from ._assembler import converted
from ._indexing import Selection, is_integer, position
from ._operands import (
    as_numbers,
    as_vectors,
    block_of,
    common_dtype,
    is_sparse,
    placed_columns,
)
from ._stored import StoredMatrix


def _is_number(other: Any) -> bool:
    if getattr(other, "ndim", None) == 0:
        return dtype_name(other).startswith(("int", "uint", "float", "bfloat", "bool", "complex"))
    return isinstance(other, numbers.Complex)


def _number(value: Any, name: str) -> complex:
    """A float, unless the type is complex."""
    if not isinstance(value, complex) and "complex" not in str(getattr(value, "dtype", "")):
        return real(value, name)
    refuse_tracked(value, name)
    return complex(value)


class Matrix(StoredMatrix):
    """A real or complex matrix in CSR or block CSR form, made by `from_triplets` or the like.

    ``@`` is the matrix product, ``*`` scales or multiplies elementwise, and ``A[i, j]`` gets or
    sets one number; slices, masks and index arrays select as in SciPy. The other operand may be any
    matrix that `as_matrix` takes. A computed zero stays stored until `prune`. Results have the same
    bits on every device.
    """

    __iter__ = None  # Python would otherwise take one submatrix after another.
    __array_ufunc__ = None  # NumPy then leaves ``x @ A`` and ``2.0 * A`` to us.
    __array_priority__ = 100.0
    ndim = 2

    def transpose(self) -> Matrix:
        """The transpose, as a new matrix."""
        return self._derived(core.transpose)

    @property
    def T(self) -> Matrix:  # noqa: N802
        """The same as `transpose`."""
        return self.transpose()

    def conj(self) -> Matrix:
        """The complex conjugate, as a new matrix."""
        return self._derived(core.conjugate)

    conjugate = conj

    @property
    def H(self) -> Matrix:  # noqa: N802
        """The conjugate transpose."""
        return self.T.conj() if self._matrix.is_complex else self.T

    @property
    def real(self) -> Matrix:
        """The real part, as a new matrix."""
        return self._derived(core.real_part)

    @property
    def imag(self) -> Matrix:
        """The imaginary part, as a new matrix."""
        return self._derived(core.imaginary_part)

    def prune(self, tolerance: float = 0.0) -> Matrix:
        """A copy without the entries whose numbers are all at most `tolerance` in size."""
        return self._derived(core.prune, real(tolerance, "tolerance"))

    def without_blocks(self) -> Matrix:
        """A copy whose entries are single numbers."""
        return self._derived(core.without_blocks)

    def with_blocks(self, block_size: int | Sequence[int]) -> Matrix:
        """A copy whose entries are blocks of this side, or of (rows, columns)."""
        return self._derived(core.with_blocks, block_of(block_size))

    def diagonal(self) -> Array:
        """The main diagonal, as a dense vector."""
        return self._dense(core.diagonal)

    def to_dense(self) -> Array:
        """All its numbers, as a dense 2D array."""
        return self._dense(core.to_dense).reshape(self.shape)

    def _binary(self, operation: Callable[..., core.Matrix], other: Any, swap: bool = False) -> Any:
        if not is_sparse(other):
            return NotImplemented
        operand = other if isinstance(other, Matrix) else as_matrix(other, device=self.device)
        operands = (self._matrix, operand._matrix)
        result = operation(self._executor, *(reversed(operands) if swap else operands))
        return Matrix(result, self._home, self._threads)

    def matvec(self, x: Array) -> Array:
        """A x for a vector or the columns of a 2D array, in single precision only if both are."""
        x = as_vectors(x, "x")
        dtype = common_dtype(dtype_name(x), self.dtype.name)
        placement = self._placement(Home.of(x))
        columns = placed_columns(placement, x, "x", dtype)
        y = placement.give(core.apply(placement.executor, self._matrix, columns))
        return y.reshape(self.shape[0]) if x.ndim == 1 else y

    def rmatvec(self, x: Array) -> Array:
        """Aᴴ x, as in SciPy. It transposes the matrix, so keep ``A.H`` for repeated use."""
        return self.H.matvec(x)

    def __matmul__(self, other: Any) -> Any:
        return self._binary(core.multiply, other) if is_sparse(other) else self.matvec(other)

    def __rmatmul__(self, other: Any) -> Any:
        if is_sparse(other):
            return self._binary(core.multiply, other, swap=True)
        x = as_numbers(other, "x")
        return self.T.matvec(x.T).T if x.ndim == 2 else self.T.matvec(x)

    def __add__(self, other: Any) -> Any:
        if isinstance(other, int) and other == 0:  # Where sum() starts.
            return self.copy()
        return self._binary(core.add, other)

    def __sub__(self, other: Any) -> Any:
        return self._binary(core.subtract, other)

    def __rsub__(self, other: Any) -> Any:
        return self._binary(core.subtract, other, swap=True)

    def __mul__(self, other: Any) -> Any:
        if _is_number(other):
            factor = _number(other, "the factor")
            scale = core.scale_complex if isinstance(factor, complex) else core.scale
            return self._derived(scale, factor)
        if any(kind.__name__ == "spmatrix" for kind in type(other).__mro__):
            raise TypeError(
                "* is elementwise for an amorpha matrix, but the matrix product for a "
                f"{type(other).__name__}; use @, or as_matrix() and then *"
            )
        return self._binary(core.multiply_elementwise, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Any:
        return self * (1.0 / _number(other, "the divisor")) if _is_number(other) else NotImplemented

    def __neg__(self) -> Matrix:
        return self._derived(core.scale, -1.0)

    def __getitem__(self, key: Any) -> Any:
        """One number, a submatrix without blocks, or for two index arrays the numbers they pair."""
        if isinstance(key, tuple) and len(key) == 2 and all(map(is_integer, key)):
            number = core.get(self._executor, self._matrix, *position(key, self.shape))
            return number if self._matrix.is_complex else number.real
        selection = Selection(key, self.shape)
        placement = self._placement()
        operands = (placement.executor, self._matrix, *selection.views(placement))
        if selection.shape is None:
            return Matrix(core.submatrix(*operands), self._home, self._threads)
        return placement.give(core.values_at(*operands)).reshape(selection.shape)

    def __setitem__(self, key: tuple[int, int], value: complex) -> None:
        """A new entry takes time in proportion to the whole matrix."""
        if not _is_number(value):
            raise TypeError(f"an entry must be a number, not {value!r}")
        number = _number(value, "the entry")
        self._matrix = core.set(self._executor, self._matrix, *position(key, self.shape), number)

    def __array_function__(self, function: Any, *_: object) -> Any:
        """NumPy would treat the matrix as one object, and ``np.dot`` give an array of matrices."""
        raise TypeError(f"numpy.{function.__name__} takes no sparse matrix; use @ or to_dense()")


def as_matrix(
    matrix: Any, *, borrow: bool = False, device: object = None, threads: int | None = None
) -> Matrix:
    """A SciPy, CuPy or PyTorch sparse matrix, or the nonzeros of a dense array, as a `Matrix`.

    Blocks are kept. One of ours is returned as it is, unless `device` moves it. With `borrow`,
    compressed rows that `borrow_csr` can take are borrowed as it does, and all others copied.
    """
    if isinstance(matrix, Matrix):
        return matrix if device is None else matrix.to(device)
    return Matrix(*converted(matrix, device, threads, borrow))
