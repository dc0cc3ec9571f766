"""A sparse matrix's arrays: where they live, and their copies for other libraries."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import HOST, Array, Home, Placement, copied, device_name
from .._core import Executor, Result
from .._core import sparse as core
from .._scalars import choice
from ._assembler import Assembler
from ._operands import (
    as_numbers,
    view_of,
)

if TYPE_CHECKING:
    from typing_extensions import Self

_DTYPES = ("float32", "float64", "complex64", "complex128")


class StoredMatrix:
    """The part of `Matrix` that does no algebra."""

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
        """The rows and columns of a block; (1, 1) for a matrix without blocks."""
        return self._matrix.block

    @property
    def nnz(self) -> int:
        """The numbers stored, explicit zeros included."""
        return self._matrix.stored

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of its numbers."""
        precision = self._matrix.precision.name
        return np.result_type(precision, np.complex64 if self._matrix.is_complex else precision)

    @property
    def is_borrowed(self) -> bool:
        """Whether the values are the caller's own, as after `borrow_csr`."""
        return self._matrix.is_borrowed

    @property
    def device(self) -> str:
        """Where it lives, such as "cpu" or "cuda:0"."""
        return device_name(self._matrix.gpu)

    def _placement(self, home: Home | None = None) -> Placement:
        return Placement(home or self._home, self.device, self._threads)

    def _derived(self, operation: Callable[..., core.Matrix], *arguments: object) -> Self:
        result = operation(self._executor, self._matrix, *arguments)
        return type(self)(result, self._home, self._threads)

    def _dense(self, operation: Callable[..., Result]) -> Array:
        placement = self._placement()
        return placement.give(operation(placement.executor, self._matrix))

    def _with_threads(self, threads: int | None) -> Self:
        """The same storage, for a call with a thread count of its own."""
        return type(self)(self._matrix, self._home, threads)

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

    def to(self, device: object) -> Self:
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
        return type(self)(matrix, home, self._threads, self.merged)

    def astype(self, dtype: Any) -> Self:
        """A copy in float32, float64, complex64 or complex128. A complex matrix stays complex."""
        name = choice("dtype", np.dtype(dtype).name, _DTYPES)
        if self._matrix.is_complex and name.startswith("float"):
            raise ValueError(f"{name} would lose the imaginary parts; take .real first")
        result = self._derived(core.with_precision, core.Precision[np.finfo(dtype).dtype.name])
        return result if result.dtype == name else result._derived(core.with_complex)

    def copy(self) -> Self:
        """It borrows nothing, also if this matrix does."""
        borrows = self._matrix.has_borrowed_pattern
        copied = self._derived(core.to_device) if borrows else self.astype(self.dtype)
        copied.merged = self.merged
        return copied

    def with_values(self, values: Array) -> Self:
        """A matrix that shares this pattern, with a copy of new `values`, which decide its type."""
        block = self.block_shape
        shape = (self.nnz,) if block == (1, 1) else (self.nnz // (block[0] * block[1]), *block)
        values = as_numbers(values, "values")
        placement = self._placement(Home.of(values))
        view = view_of(values, placement, "values", shape)
        result = core.with_values(placement.executor, self._matrix, view)
        return type(self)(result, self._home, self._threads)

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
            plain = plain._derived(core.without_blocks)
        home = Home("cupy", plain._matrix.gpu)
        parts = tuple(plain._array(which, home, borrow=plain is not self) for which in (2, 1, 0))
        return sparse.csr_matrix(parts, shape=self.shape)

    def to_torch(self) -> Any:
        """A copy as a CSR or BSR tensor, on the matrix's device."""
        import torch

        kind = torch.sparse_csr_tensor if self.block_shape == (1, 1) else torch.sparse_bsr_tensor
        parts = (self._array(which, Home("torch", self._matrix.gpu)) for which in range(3))
        return kind(*parts, size=self.shape, device=self.device)

    def __reduce__(self) -> tuple[Any, ...]:
        """It comes back on the same device, and gives the same kind of array."""
        arrays = [self._array(which, Home("numpy", HOST)) for which in range(3)]
        state = (self.device, tuple(self._home), self._threads, self.merged)
        return self._unpickled, (*arrays, self.shape, *state)

    @classmethod
    def _unpickled(
        cls,
        offsets: Array,
        columns: Array,
        values: Array,
        shape: tuple[int, int],
        device: str,
        home: tuple[str, int],
        threads: int | None,
        merged: int,
    ) -> Self:
        import_module(home[0])
        assembler = Assembler(shape, device, threads, wide_indices=columns.dtype == np.int64)
        return cls(assembler.csr(offsets, columns, values)[0], Home(*home), threads, merged)

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def __repr__(self) -> str:
        return f"<{self._matrix.describe()}>"

    def __str__(self) -> str:
        return core.to_string(self._executor, self._matrix)
