"""The sparse matrix and its operators."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from .._arrays import HOST, Array, Home, Placement, copied, device_name, dtype_name
from .._core import Executor, Result
from .._core import sparse as core
from .._scalars import choice, real
from .._tensors import refuse_tracked
from ._assembler import Assembler, converted
from ._indexing import Selection, is_integer, position
from ._operands import (
    as_numbers,
    as_vectors,
    block_of,
    common_dtype,
    is_sparse,
    placed_columns,
    view_of,
)

_DTYPES = ("float32", "float64", "complex64", "complex128")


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


class Matrix:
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

    def __init__(
        self, matrix: core.Matrix, home: Home, threads: int | None, merged: int = 0
    ) -> None:
        self._matrix = matrix
        self._home = home
        self._threads = threads
        self.merged = merged  #: Triplets that repeated an earlier row and column.

    @property
    def shape(self) -> tuple[int, int]:
        """Counted in numbers, also for a block matrix."""
        return self._matrix.shape

    @property
    def block_shape(self) -> tuple[int, int]:
        return self._matrix.block

    @property
    def nnz(self) -> int:
        """The numbers stored, explicit zeros included."""
        return self._matrix.stored

    @property
    def dtype(self) -> np.dtype[Any]:
        precision = self._matrix.precision.name
        return np.result_type(precision, np.complex64 if self._matrix.is_complex else precision)

    @property
    def is_borrowed(self) -> bool:
        """Whether the values are the caller's own, as after `borrow_csr`."""
        return self._matrix.is_borrowed

    @property
    def device(self) -> str:
        return device_name(self._matrix.gpu)

    def _placement(self, home: Home | None = None) -> Placement:
        return Placement(home or self._home, self.device, self._threads)

    def _derived(self, operation: Callable[..., core.Matrix], *arguments: object) -> Matrix:
        result = operation(self._executor, self._matrix, *arguments)
        return Matrix(result, self._home, self._threads)

    def _dense(self, operation: Callable[..., Result]) -> Array:
        placement = self._placement()
        return placement.give(operation(placement.executor, self._matrix))

    def _with_threads(self, threads: int | None) -> Matrix:
        """The same storage, for a call with a thread count of its own."""
        return Matrix(self._matrix, self._home, threads)

    @property
    def _executor(self) -> Executor:
        return self._placement().executor

    def _array(self, which: int, home: Home, *, borrow: bool = False) -> Array:
        """The offsets, columns or values. Only a matrix that nothing else shares may lend them."""
        array = self._placement(home).give(self._matrix.arrays()[which])
        if which == 2 and self.block_shape != (1, 1):
            array = array.reshape(self.nnz // int(np.prod(self.block_shape)), *self.block_shape)
        if home.gpu == self._matrix.gpu and not borrow:
            array = copied(array)
            home.wait()  # The matrix may next be changed from another stream.
        return array

    @property
    def offsets(self) -> Array:
        """A copy of SciPy's ``indptr``."""
        return self._array(0, self._home)

    @property
    def columns(self) -> Array:
        """A copy of SciPy's ``indices``."""
        return self._array(1, self._home)

    @property
    def values(self) -> Array:
        """A copy of SciPy's ``data``: one number or one block for each entry."""
        return self._array(2, self._home)

    def to(self, device: object) -> Matrix:
        """The matrix on "cpu", "cuda" or "cuda:N"; itself if it is there already."""
        target = Placement(Home(self._home.library, self._matrix.gpu), device, self._threads)
        if target.gpu == self._matrix.gpu:
            return self
        matrix = self._matrix
        if matrix.gpu != HOST:
            matrix = core.to_host(self._executor, matrix)
        if target.gpu != HOST:
            matrix = core.to_device(target.executor, matrix)
        library = self._home.library
        follows = library == "torch" or (library == "cupy" and target.gpu != HOST)
        home = Home(library, target.gpu) if follows else Home("numpy", HOST)
        return Matrix(matrix, home, self._threads, self.merged)

    def astype(self, dtype: Any) -> Matrix:
        """A copy in float32, float64, complex64 or complex128. A complex matrix stays complex."""
        name = choice("dtype", np.dtype(dtype).name, _DTYPES)
        if self._matrix.is_complex and name.startswith("float"):
            raise ValueError(f"{name} would lose the imaginary parts; take .real first")
        result = self._derived(core.with_precision, core.Precision[np.finfo(dtype).dtype.name])
        return result if result.dtype == name else result._derived(core.with_complex)

    def copy(self) -> Matrix:
        """It borrows nothing, also if this matrix does."""
        copied = self._derived(core.to_device) if self.is_borrowed else self.astype(self.dtype)
        copied.merged = self.merged
        return copied

    def with_values(self, values: Array) -> Matrix:
        """A matrix that shares this pattern, with a copy of new `values`, which decide its type."""
        block = self.block_shape
        shape = (self.nnz,) if block == (1, 1) else (self.nnz // (block[0] * block[1]), *block)
        values = as_numbers(values, "values")
        placement = self._placement(Home.of(values))
        view = view_of(values, placement, "values", shape)
        result = core.with_values(placement.executor, self._matrix, view)
        return Matrix(result, self._home, self._threads)

    def transpose(self) -> Matrix:
        return self._derived(core.transpose)

    @property
    def T(self) -> Matrix:  # noqa: N802
        return self.transpose()

    def conj(self) -> Matrix:
        return self._derived(core.conjugate)

    conjugate = conj

    @property
    def H(self) -> Matrix:  # noqa: N802
        """The conjugate transpose."""
        return self.T.conj() if self._matrix.is_complex else self.T

    @property
    def real(self) -> Matrix:
        return self._derived(core.real_part)

    @property
    def imag(self) -> Matrix:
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
        return self._dense(core.diagonal)

    def to_dense(self) -> Array:
        return self._dense(core.to_dense).reshape(self.shape)

    def to_scipy(self) -> Any:
        """A copy as a ``csr_array``, or a ``bsr_array`` if there are blocks."""
        from scipy import sparse

        kind = sparse.csr_array if self.block_shape == (1, 1) else sparse.bsr_array
        parts = tuple(self._array(which, Home("numpy", HOST)) for which in (2, 1, 0))
        return kind(parts, shape=self.shape)

    def to_cupy(self) -> Any:
        """A copy as a ``csr_matrix`` on the GPU. CuPy has neither blocks nor 64-bit indices."""
        from cupyx.scipy import sparse

        if max(*self.shape, self.nnz) >= 2**31:
            raise ValueError("the matrix needs 64-bit indices, which CuPy's matrices lack")
        plain = self.to("cuda")
        if self.block_shape != (1, 1):
            plain = plain.without_blocks()
        home = Home("cupy", plain._matrix.gpu)
        parts = tuple(plain._array(which, home, borrow=plain is not self) for which in (2, 1, 0))
        return sparse.csr_matrix(parts, shape=self.shape)

    def to_torch(self) -> Any:
        """A copy as a CSR or BSR tensor, on the matrix's device."""
        import torch

        kind = torch.sparse_csr_tensor if self.block_shape == (1, 1) else torch.sparse_bsr_tensor
        parts = (self._array(which, Home("torch", self._matrix.gpu)) for which in range(3))
        return kind(*parts, size=self.shape, device=self.device)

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

    def __reduce__(self) -> tuple[Any, ...]:
        """It comes back on the same device, and gives the same kind of array."""
        arrays = [self._array(which, Home("numpy", HOST)) for which in range(3)]
        state = (self.device, tuple(self._home), self._threads, self.merged)
        return Matrix._unpickled, (*arrays, self.shape, *state)

    @staticmethod
    def _unpickled(
        offsets: Array,
        columns: Array,
        values: Array,
        shape: tuple[int, int],
        device: str,
        home: tuple[str, int],
        threads: int | None,
        merged: int,
    ) -> Matrix:
        import_module(home[0])
        assembler = Assembler(shape, device, threads, wide_indices=columns.dtype == np.int64)
        return Matrix(assembler.csr(offsets, columns, values)[0], Home(*home), threads, merged)

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Matrix:
        return self.copy()

    def __repr__(self) -> str:
        return f"<{self._matrix.describe()}>"

    def __str__(self) -> str:
        return core.to_string(self._executor, self._matrix)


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
