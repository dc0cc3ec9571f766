"""The kernels behind every transform, and their adjoints."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from .._arrays import Array, Home
from .._core import fft as native
from .._scalars import choice, integer, member
from ._operands import Call, Integers, array_of, axis_list, compute, integers

Kernel: TypeAlias = Literal["c2c", "r2c", "r2c_full", "c2r"]
Direction: TypeAlias = Literal["forward", "inverse"]
Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None


_NORMS = tuple(native.Norm.__members__)


def checked_norm(norm: Norm) -> Any:
    return "backward" if norm is None else choice("norm", norm, _NORMS)


class Transform:
    """One linear map between arrays of two shapes, and its adjoint.

    Args:
        kernel: "c2c"; "r2c" for the half spectrum of real data or "r2c_full" for all of it; or
            "c2r" from a half spectrum to real data.
        direction: "forward" has exp(−2πi jk/n), and "inverse" the other sign.
        input_shape: Of the arrays that `apply` takes.
        s, axes, norm: As for `fftn`.
    """

    def __init__(
        self,
        kernel: Kernel,
        direction: Direction,
        input_shape: Iterable[int],
        s: Integers | None = None,
        axes: Integers | None = None,
        norm: Norm = "backward",
    ) -> None:
        if not isinstance(input_shape, Iterable):
            raise ValueError(f"input_shape is {input_shape!r}, but must be a tuple of integers")
        self.input_shape = tuple(integer(extent, "an extent") for extent in input_shape)
        self._native = native.Transform(
            member("kernel", kernel, native.Kernel),
            member("direction", direction, native.Direction),
            self.input_shape,
            integers(s, "s"),
            axis_list(axes),
            native.Norm[checked_norm(norm)],
        )
        self.output_shape = tuple(self._native.output_shape)
        self._name = f"{direction} {kernel}"
        self._complex_sides = kernel in ("c2c", "c2r"), kernel != "c2r"

    @property
    def axes(self) -> tuple[int, ...]:
        """In the order given, counted from 0."""
        return tuple(self._native.axes)

    @property
    def scale(self) -> float:
        """The norm's factor."""
        return self._native.scale

    def __repr__(self) -> str:
        return f"<{self._name} transform from {self.input_shape} to {self.output_shape}>"

    def apply(
        self, x: Array, *, out: Array = None, device: object = None, threads: int | None = None
    ) -> Array:
        """`out` must not overlap `x`, except that for c2c it may be `x`."""
        x = array_of(x, "x")
        return call_of(self, Home.of(x), x.dtype).run(x, out, device, threads)

    def apply_adjoint(
        self,
        gradient: Array,
        *,
        out: Array = None,
        device: object = None,
        threads: int | None = None,
    ) -> Array:
        """The adjoint under Re Σ conj(a) b: PyTorch's gradient, and the conjugate of JAX's."""
        adjoint, gradient = self._native.apply_adjoint, array_of(gradient, "gradient")
        shape, sides = self.input_shape, self._complex_sides[::-1]
        return compute(adjoint, gradient, "gradient", shape, out, device, threads, sides)


def call_of(transform: Transform, home: Home, dtype: object) -> Call:
    """`transform.apply`, for one kind of array."""
    shape, sides = transform.output_shape, transform._complex_sides
    return Call(transform._native.apply, home, dtype, "x", shape, sides)
