import enum
from collections.abc import Sequence
from typing import TypeAlias

from . import Executor, Result

class Element(enum.Enum):
    float32 = 0
    float64 = 1
    complex64 = 2
    complex128 = 3

class Kernel(enum.Enum):
    c2c = 0
    r2c = 1
    r2c_full = 2
    c2r = 3

class Direction(enum.Enum):
    forward = 0
    inverse = 1

class Norm(enum.Enum):
    backward = 0
    ortho = 1
    forward = 2

_Operand: TypeAlias = tuple[int, Element, Sequence[int], Sequence[int], int]

class Transform:
    def __init__(
        self,
        kernel: Kernel,
        direction: Direction,
        shape: Sequence[int],
        s: Sequence[int],
        axes: Sequence[int],
        norm: Norm,
        /,
    ) -> None: ...
    @property
    def output_shape(self) -> list[int]: ...
    @property
    def axes(self) -> list[int]: ...
    @property
    def scale(self) -> float: ...
    def apply(self, executor: Executor, source: _Operand, target: _Operand, /) -> None: ...
    def apply_adjoint(self, executor: Executor, source: _Operand, target: _Operand, /) -> None: ...

def empty(executor: Executor, shape: Sequence[int], element: Element, /) -> Result: ...
def half_shape(shape: Sequence[int], axes: Sequence[int], /) -> list[int]: ...
def full_shape(shape: Sequence[int], n: int, axes: Sequence[int], /) -> list[int]: ...
def hermitian_fill(
    axes: Sequence[int], executor: Executor, source: _Operand, target: _Operand, /
) -> None: ...
def hermitian_fill_in_place(axes: Sequence[int], executor: Executor, full: _Operand, /) -> None: ...
def hermitian_fill_adjoint(
    axes: Sequence[int], executor: Executor, source: _Operand, target: _Operand, /
) -> None: ...
def double_interior(
    n: int, axes: Sequence[int], executor: Executor, source: _Operand, target: _Operand, /
) -> None: ...
