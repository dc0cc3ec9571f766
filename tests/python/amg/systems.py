"""Linear systems for the multigrid tests, and a check that does not rely on the solver."""

import numpy as np
import pytest
from scipy import sparse

from amorpha import amg


def diffusion(shape, coefficients=1.0, *, neumann=False):
    """Finite volumes on a grid, with harmonic means on the faces."""
    cells = np.arange(np.prod(shape)).reshape(shape)
    c = np.broadcast_to(coefficients, shape).ravel()
    a = sparse.csr_array((cells.size, cells.size))
    walls = np.zeros(cells.size)
    for axis in range(len(shape)):
        i, j = np.delete(cells, -1, axis).ravel(), np.delete(cells, 0, axis).ravel()
        a = a + sparse.coo_array((2 * c[i] * c[j] / (c[i] + c[j]), (i, j)), shape=a.shape)
        wall = np.take(cells, [0, -1], axis).ravel()
        np.add.at(walls, wall, 0.0 if neumann else c[wall])
    a = a + a.T
    return (sparse.diags_array(a.sum(axis=1) + walls) - a).tocsr()


def convection(side, peclet=2.0):
    """Upwind differences for a uniform flow."""
    upwind = sparse.eye_array(side) - sparse.eye_array(side, k=-1)
    return (diffusion((side, side)) + peclet * sparse.kronsum(upwind, 0.6 * upwind)).tocsr()


def example(name):
    """One of PyAMG's, as a dict with the matrix under "A"."""
    content = pytest.importorskip("pyamg").gallery.load_example(name)
    return {**content, "A": sparse.csr_array(content["A"])}


def noise(*shape):
    return np.random.default_rng(5).standard_normal(shape)


def true_residual(a, x, b):
    return np.max(np.linalg.norm(b - a @ x, axis=0) / np.linalg.norm(b, axis=0))


def check_solved(a, b, result, most=30):
    assert (result.converged, result.status) == (True, "converged"), result
    assert result.iterations <= most
    assert result.x.shape == b.shape
    residual = true_residual(a, result.x, b)
    assert residual <= 1.01e-8
    assert result.residual == pytest.approx(residual, rel=0.2, abs=1e-14)


def solve_and_check(a, b, most=30, **options):
    result = amg.solve(a, b, **options)
    check_solved(a, b, result, most)
    return result


def relative_error(x, exact):
    return np.linalg.norm(x - exact) / np.linalg.norm(exact)


def staggered_flow(side):
    """The Laplacian of both velocities, and the divergence, on a staggered grid in a closed box."""
    across = sparse.eye_array(side, side - 1) - sparse.eye_array(side, side - 1, k=-1)
    faces, cells = across.T @ across, diffusion((side,))
    one = sparse.eye_array(side)
    laplacians = [sparse.kronsum(cells, faces), sparse.kronsum(faces, cells)]
    divergence = sparse.hstack([sparse.kron(across, one), sparse.kron(one, across)])
    return sparse.block_diag(laplacians, "csr"), divergence.tocsr() / side


def saddle(a, b, c=None):
    return sparse.block_array([[a, b.T], [b, c]], format="csr")


def bars_of(shape):
    """Bars to the eight neighbours of each point: their stretches, the points, and their ends."""
    points = np.indices(shape).reshape(2, -1).T
    first, second = np.nonzero(np.triu(abs(points[:, None] - points).max(axis=2) == 1))
    along = (points[second] - points[first]).ravel()
    bars = np.arange(len(first)).repeat(2)
    stretch = sum(
        sparse.coo_array(
            (sign * along, (bars, (2 * ends[:, None] + [0, 1]).ravel())), (len(first), points.size)
        )
        for sign, ends in ((-1.0, first), (1.0, second))
    )
    return stretch, points, (first, second)


def truss(shape):
    """Of unit bars, without supports; and the points."""
    stretch, points, _ = bars_of(shape)
    return (stretch.T @ stretch).tocsr(), points
