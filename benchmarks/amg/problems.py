"""Finite-element systems that plain smoothed aggregation solves slowly or not at all."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import skfem
from scipy.spatial import Delaunay
from skfem.helpers import dot, grad

Form = Callable[[Any, Any, Any], Any]


class Problem(NamedTuple):
    #: From the cells along a side and a random generator, a matrix of about side² rows.
    make: Callable[[int, np.random.Generator], Any]
    most_iterations: int  #: To a residual of 10⁻⁸, for b = A x with a random x.


def bilinear(widths: Any, heights: Any) -> Any:
    """Poisson on a tensor grid of bilinear elements, clamped at one end."""

    def line(h: Any) -> tuple[Any, Any]:
        d = sp.diags([-1.0, 1], [0, 1], shape=(len(h), len(h) + 1))
        s = abs(d)
        return d.T @ sp.diags(1 / h) @ d, s.T @ sp.diags(h / 6) @ s + sp.diags(s.T @ h / 6)

    (kx, mx), (ky, my) = line(widths), line(heights)
    clamped = len(heights) + 1
    return (sp.kron(kx, my) + sp.kron(mx, ky)).tocsr()[clamped:, clamped:]


def on_triangles(
    form: Form, n: int, rng: np.random.Generator, *, degree: int = 1, dtype: type = float
) -> Any:
    """On the unit square with a jittered mesh, without the boundary's unknowns."""
    p = np.indices((n + 1, n + 1), float).reshape(2, -1).T
    p += 0.3 * rng.uniform(-1, 1, p.shape) * ((p > 0) & (p < n))
    mesh = skfem.MeshTri((p / n).T.copy(), Delaunay(p).simplices.T.copy())
    basis = skfem.Basis(mesh, skfem.ElementTriP1() if degree == 1 else skfem.ElementTriP2())
    free = basis.complement_dofs(basis.get_dofs())
    return skfem.BilinearForm(form, dtype=dtype).assemble(basis)[free][:, free]


def supg(epsilon: float, n: int) -> Form:
    """Streamline-upwind convection and diffusion in a recirculating wind."""

    def form(u: Any, v: Any, w: Any) -> Any:
        x, y = 2 * w.x - 1
        wind = np.array([2 * y * (1 - x * x), -2 * x * (1 - y * y)])
        speed = np.sqrt(dot(wind, wind)) + 1e-30
        tau = np.maximum(0, 1 - 2 * n * epsilon / speed) / (2 * n * speed)
        return epsilon * dot(grad(u), grad(v)) + dot(wind, grad(u)) * (v + tau * dot(wind, grad(v)))

    return form


def anisotropic(ratio: float, angle: float) -> Form:
    along = np.array([np.cos(angle), np.sin(angle)])[:, None, None]
    return lambda u, v, _: ratio * dot(grad(u), grad(v)) + dot(along, grad(u)) * dot(along, grad(v))


def speckled(contrast: float, rng: np.random.Generator) -> Form:
    """A random half of the elements are stiff."""
    seed = rng.integers(99)

    def form(u: Any, v: Any, w: Any) -> Any:
        is_stiff = np.random.default_rng(seed).random((w.x.shape[1], 1)) < 0.5
        return dot(grad(u), grad(v)) * np.where(is_stiff, contrast, 1.0)

    return form


def damped(u: Any, v: Any, _: Any) -> Any:
    """K + iωM."""
    return dot(grad(u), grad(v)) + 500j * u * v


PROBLEMS = {
    "stretched-10": Problem(lambda n, _: bilinear(np.ones(n), np.ones(n) / 10), 20),
    "stretched-100": Problem(lambda n, _: bilinear(np.ones(n), np.ones(n) / 100), 20),
    "graded": Problem(lambda n, _: bilinear(np.ones(n), np.geomspace(1e-3, 1, n)), 20),
    "rotated": Problem(lambda n, rng: on_triangles(anisotropic(1e-3, 0.5), n, rng), 30),
    "speckled": Problem(lambda n, rng: on_triangles(speckled(1e6, rng), n, rng), 20),
    "supg-p1-1e-4": Problem(lambda n, rng: on_triangles(supg(1e-4, n), n, rng), 30),
    "supg-p1-1e-6": Problem(lambda n, rng: on_triangles(supg(1e-6, n), n, rng), 60),
    "supg-p2-1e-4": Problem(lambda n, rng: on_triangles(supg(1e-4, n), n // 2, rng, degree=2), 35),
    "complex": Problem(lambda n, rng: on_triangles(damped, n, rng, dtype=complex), 15),
}
