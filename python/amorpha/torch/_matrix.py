"""The differentiable sparse matrix and its operators."""

from __future__ import annotations

from typing import Any

import torch

from .. import sparse as plain
from ._forms import application, product
from ._linear import Tensor
from ._patterns import Pattern, borrowed, multiplied, transposed, united

_DTYPES = (torch.float32, torch.float64, torch.complex64, torch.complex128)
#: What the compiler asks of any tensor. The first reads an attribute.
_QUERIES = (
    "get",
    "dim",
    "size",
    "stride",
    "storage_offset",
    "untyped_storage",
    "is_conj",
    "is_neg",
    "is_view",
    "is_complex",
    "is_floating_point",
)
#: For PyTorch's name of an operator, the methods for a matrix on its left and on its right.
_OPERATORS = {
    "matmul": ("__matmul__", "__rmatmul__"),
    "add": ("__add__", None),
    "sub": ("__sub__", None),
    "neg": ("__neg__", None),
    "mul": ("__mul__", "__rmul__"),
    "div": ("__truediv__", None),
}


def checked_tensor(x: object, name: str, device: object) -> Tensor:
    if isinstance(x, Matrix) or not isinstance(x, torch.Tensor):
        raise ValueError(f"{name} is a {type(x).__name__}, but must be a dense tensor")
    tensor: Tensor = x
    if tensor.layout != torch.strided:
        raise ValueError(f"{name} is a sparse tensor, but must be dense; see as_matrix()")
    if device is not None and tensor.device != device:
        raise ValueError(f"{name} is on {tensor.device}, but is needed on {device}")
    return tensor


def as_values(values: object, device: object) -> Tensor:
    """In a type that a matrix can have. A number is on any device."""
    if isinstance(values, (int, float, complex)):
        dtype = torch.complex128 if isinstance(values, complex) else torch.float64
        return torch.full((), values, dtype=dtype, device=device)
    tensor = checked_tensor(values, "values", device)
    if tensor.dtype in _DTYPES:
        return tensor
    is_half = tensor.is_floating_point() or tensor.is_complex()
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32) if is_half else torch.float64)


def as_columns(x: object, name: str, rows: int, device: object) -> Tensor:
    tensor = checked_tensor(x, name, device)
    if tensor.ndim not in (1, 2) or tensor.shape[0] != rows:
        raise ValueError(
            f"{name} has the shape {tuple(tensor.shape)}, but must be a vector or columns with "
            f"{rows} rows"
        )
    return tensor[:, None] if tensor.ndim == 1 else tensor


def promoted(*tensors: Tensor) -> list[Tensor]:
    dtype = tensors[0].dtype
    for tensor in tensors:
        dtype = torch.promote_types(dtype, tensor.dtype)
    return [tensor.to(dtype) for tensor in tensors]


def placed(blocks: Tensor, places: Tensor, count: int) -> Tensor:
    """`count` blocks, which are zero but at these distinct places."""
    return blocks.new_zeros((count, *blocks.shape[1:])).index_put((places.long(),), blocks)


class Matrix(torch.Tensor):  # type: ignore[misc]
    """A matrix in CSR or block CSR form whose values autograd follows; `from_coo` makes one.

    It never changes. ``@`` takes a vector, columns or another matrix, ``+`` and ``-`` a matrix, and
    ``*`` and ``/`` a number or a tensor without axes.

    It derives from ``Tensor`` only because ``torch.compile`` follows ``@`` for nothing else. That
    tensor holds no numbers, and PyTorch's other functions refuse it.
    """

    __array_ufunc__ = None  # NumPy's scalars then leave ``2.0 * A`` to us.

    __format__ = object.__format__
    ndim = 2
    _pattern: Pattern
    _blocks: Tensor  #: (entries, block rows, block columns)

    @property
    def block_shape(self) -> tuple[int, int]:
        """The rows and columns of a block; (1, 1) for a matrix without blocks."""
        return self._blocks.shape[1], self._blocks.shape[2]

    @property
    def shape(self) -> tuple[int, int]:
        """Counted in numbers, also for a block matrix."""
        rows, columns = self.block_shape
        return self._pattern.height * rows, self._pattern.width * columns

    @property
    def dtype(self) -> Any:
        """The type of its numbers."""
        return self._blocks.dtype

    @property
    def device(self) -> Any:
        """The ``torch.device`` on which it lives."""
        return self._blocks.device

    @property
    def nnz(self) -> int:
        """The numbers stored, explicit zeros included."""
        return self._blocks.numel()  # type: ignore[no-any-return]

    @property
    def offsets(self) -> Tensor:
        """A copy of SciPy's ``indptr``."""
        return self._pattern.offsets.clone()

    @property
    def columns(self) -> Tensor:
        """A copy of SciPy's ``indices``."""
        return self._pattern.columns.clone()

    @property
    def values(self) -> Tensor:
        """One number or one block for each entry."""
        return self._blocks[:, 0, 0] if self.block_shape == (1, 1) else self._blocks

    def with_values(self, values: Tensor) -> Matrix:
        """The same pattern with other `values`, such as a parameter or a function of these."""
        values = as_values(values, self.device)
        if values.shape != self.values.shape:
            raise ValueError(
                f"values has the shape {tuple(values.shape)}, but {tuple(self.values.shape)} is "
                "needed"
            )
        return matrix_of(self._pattern, values.reshape(self._blocks.shape))

    def detach(self) -> plain.Matrix:
        """A copy as a matrix of `amorpha.sparse`, which autograd does not follow."""
        return borrowed(self._pattern, self._blocks.detach()).copy()

    def to_dense(self) -> Tensor:
        """All its numbers, as a dense 2D tensor."""
        height, width = self._pattern.height, self._pattern.width
        places = self._pattern.rows().long() * width + self._pattern.columns
        grid = placed(self._blocks, places, height * width).unflatten(0, (height, width))
        return grid.transpose(1, 2).reshape(self.shape)

    def _positions(self) -> tuple[Tensor, Tensor]:
        """The row and the column of each stored number. They broadcast to the blocks' shape."""
        height, width = self.block_shape
        down, across = (torch.arange(side, device=self.device) for side in self.block_shape)
        rows = self._pattern.rows().long()[:, None, None] * height + down[:, None]
        return rows, self._pattern.columns.long()[:, None, None] * width + across

    def diagonal(self) -> Tensor:
        """The main diagonal, as a dense vector."""
        rows, columns = self._positions()
        only = matrix_of(self._pattern, torch.where(rows == columns, self._blocks, 0))
        return (only @ self._blocks.new_ones(self.shape[1]))[: min(self.shape)]

    def without_blocks(self) -> Matrix:
        """The same matrix, with single numbers as entries."""
        if self.block_shape == (1, 1):
            return self
        (offsets, columns, _), (height, width) = self._pattern, self.block_shape
        # Row r of a row of n blocks starts r n width numbers after the first.
        lengths = width * (offsets[1:] - offsets[:-1]).long()[:, None]
        down, across = (torch.arange(side, device=self.device) for side in self.block_shape)
        starts = height * width * offsets[:-1].long()[:, None] + down * lengths
        rows = self._pattern.rows()
        within = torch.arange(columns.shape[0], device=self.device) - offsets[rows]
        places = (starts[rows][:, :, None] + width * within[:, None, None] + across).flatten()
        all_offsets = torch.cat([starts.flatten().int(), height * width * offsets[-1:]])
        all_columns = self._positions()[1].expand_as(self._blocks).flatten().int()
        pattern = Pattern(all_offsets, placed(all_columns, places, self.nnz), self.shape[1])
        return matrix_of(pattern, placed(self._blocks.reshape(self.nnz, 1, 1), places, self.nnz))

    @property
    def T(self) -> Matrix:  # noqa: N802
        """The transpose."""
        offsets, columns, places = transposed(*self._pattern)
        blocks = placed(self._blocks.mT, places, columns.shape[0])
        return matrix_of(Pattern(offsets, columns, self._pattern.height), blocks)

    def conj(self) -> Matrix:
        """The complex conjugate."""
        return matrix_of(self._pattern, self._blocks.conj().resolve_conj())

    @property
    def H(self) -> Matrix:  # noqa: N802
        """The conjugate transpose."""
        return self.T.conj()

    def _applied(self, x: Tensor, slot: str) -> Tensor:
        """A x for the slot "y", and Aᵀ x for "x"."""
        offsets, columns, width = self._pattern
        given = as_columns(x, "x", self.shape[1 if slot == "y" else 0], self.device)
        sizes = [width, *self.block_shape]
        y = application(promoted(self._blocks, given), [offsets, columns], sizes, slot)
        return y[:, 0] if x.ndim == 1 else y

    def _require_fit(self, other: Matrix, symbol: str, fits: bool) -> None:
        if not fits or other.device != self.device:
            raise ValueError(f"the shapes or devices do not fit in {self!r} {symbol} {other!r}")

    def __matmul__(self, other: Any) -> Any:
        if not isinstance(other, Matrix):
            return self._applied(other, "y")
        self._require_fit(other, "@", self.shape[1] == other.shape[0])
        if self.block_shape[1] != other.block_shape[0]:
            return self.without_blocks() @ other.without_blocks()
        (*left, _), (*right, width) = self._pattern, other._pattern
        offsets, columns = multiplied(left, right, width)
        factors = promoted(self._blocks, other._blocks)
        sizes = [width, *self.block_shape, other.block_shape[1]]
        blocks = product(factors, [*left, *right, offsets, columns], sizes, "c")
        return matrix_of(Pattern(offsets, columns, width), blocks)

    def __rmatmul__(self, x: Tensor) -> Tensor:
        x = checked_tensor(x, "x", self.device)
        return self._applied(x.mT, "x").mT if x.ndim == 2 else self._applied(x, "x")

    def __add__(self, other: Any) -> Any:
        if isinstance(other, int) and other == 0:  # Where sum() starts.
            return self
        if not isinstance(other, Matrix):
            return NotImplemented
        self._require_fit(other, "+", self.shape == other.shape)
        if self.block_shape != other.block_shape:
            return self.without_blocks() + other.without_blocks()
        (*first, width), (*second, _) = self._pattern, other._pattern
        if first[1] is second[1]:
            return matrix_of(self._pattern, self._blocks + other._blocks)
        offsets, columns, own, others = united(first, second, width)
        count = columns.shape[0]
        blocks = placed(self._blocks, own, count) + placed(other._blocks, others, count)
        return matrix_of(Pattern(offsets, columns, width), blocks)

    def __sub__(self, other: Any) -> Any:
        return self + -other if isinstance(other, Matrix) else NotImplemented

    def __neg__(self) -> Matrix:
        return matrix_of(self._pattern, -self._blocks)

    def __mul__(self, factor: Any) -> Matrix:
        return matrix_of(self._pattern, self._blocks * _checked_factor(factor))

    def __truediv__(self, divisor: Any) -> Matrix:
        return matrix_of(self._pattern, self._blocks / _checked_factor(divisor))

    __radd__ = __iadd__ = __add__
    __rmul__ = __imul__ = __mul__
    __isub__ = __sub__
    __itruediv__ = __truediv__

    @classmethod
    def __torch_function__(cls, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        """Operators come here if a tensor is on their left, and under ``torch.compile``."""
        name = function.__name__.strip("_")
        if name in _QUERIES:
            with torch._C.DisableTorchFunctionSubclass():
                return function(*args, **(kwargs or {}))
        if name in _OPERATORS and not kwargs:
            forward, reflected = _OPERATORS[name]
            if isinstance(args[0], Matrix):
                result = getattr(Matrix, forward)(*args)
            else:
                result = getattr(Matrix, reflected)(*args[::-1]) if reflected else NotImplemented
            if result is not NotImplemented:
                return result
        raise TypeError(
            f"{name} takes no differentiable sparse matrix in this way; use amorpha.torch, or its "
            ".values, .to_dense() or .detach()"
        )

    def __reduce_ex__(self, _: object) -> tuple[Any, ...]:
        return matrix_of, (self._pattern, self._blocks)

    __deepcopy__ = None  # The copy then goes by __reduce_ex__.

    def __repr__(self) -> str:
        rows, columns = self.shape
        return (
            f"<differentiable {rows} × {columns} sparse matrix of {self.dtype}, on {self.device}>"
        )


def matrix_of(pattern: Pattern, blocks: Tensor) -> Matrix:
    shape = pattern.height * blocks.shape[1], pattern.width * blocks.shape[2]
    outline = torch.empty_strided(shape, (0, 0), dtype=blocks.dtype, device=blocks.device)
    matrix: Matrix = outline.as_subclass(Matrix)
    matrix._pattern = pattern
    matrix._blocks = blocks
    return matrix


def _checked_factor(factor: Any) -> Any:
    if not isinstance(factor, (int, float, complex)) and getattr(factor, "ndim", None) != 0:
        raise TypeError(
            "a matrix is scaled by a number or a tensor without axes; for anything else use @, "
            "or a.with_values()"
        )
    return factor
