"""Set-up plus solve on the CPU, beside PyAMG and hypre, each on one core with CG.

The right-hand side is random, and every solver starts from a matrix in its own form.
Set OPENBLAS_NUM_THREADS=1.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyamg
import scipy.sparse as sp

from amorpha import amg, sparse
from benchmarks.amg.comparison import RTOL, Outcome, compare
from benchmarks.amg.hypre import Hypre
from examples.elasticity import CORNERS, cube_stiffness


def poisson() -> tuple[Any, Any]:
    return pyamg.gallery.poisson((100, 100, 100), format="csr"), None


def elasticity(side: int = 40) -> tuple[Any, Any]:
    """A cube of hexahedra, without the layer of nodes that clamps it."""
    grid = np.arange((side + 1) * side**2).reshape(side + 1, side, side) - side**2
    corners = [grid[i : side + i, j : side - 1 + j, k : side - 1 + k] for i, j, k in CORNERS]
    nodes = np.stack(corners, axis=-1).reshape(-1, 8)
    rows, cols = np.broadcast_arrays(nodes[:, :, None], nodes[:, None, :])
    blocks = np.broadcast_to(cube_stiffness(), (*rows.shape, 3, 3))
    kept = (rows >= 0) & (cols >= 0)
    matrix = sparse.from_coo(rows[kept], cols[kept], blocks[kept], (3 * side**3,) * 2)
    return matrix.to_scipy(), amg.rigid_body_modes(np.indices((side,) * 3).reshape(3, -1).T)


def anisotropic() -> tuple[Any, Any]:
    stencil = pyamg.gallery.diffusion_stencil_2d(epsilon=0.001, theta=np.pi / 4, type="FE")
    return pyamg.gallery.stencil_grid(stencil, (500, 500), format="csr"), None


def random_graph(nodes: int) -> tuple[Any, Any]:
    """The Laplacian of a graph with eight links to a node, plus a little of the identity."""
    ends = np.repeat(np.arange(nodes), 4), np.random.default_rng(0).integers(0, nodes, 4 * nodes)
    links = sp.coo_array((np.ones(4 * nodes), ends), (nodes, nodes))
    laplacian = sp.csr_matrix(
        sp.diags_array(1e-3 + (links + links.T).sum(axis=1)) - links - links.T
    )
    laplacian.indices, laplacian.indptr = (
        k.astype("int32") for k in (laplacian.indices, laplacian.indptr)
    )
    return laplacian, None


def by_amorpha(a: Any, b: Any, modes: Any, threads: int) -> Outcome:
    matrix = sparse.as_matrix(a)
    start = time.perf_counter()
    result = amg.solve(matrix, b, near_null=modes, rtol=RTOL, threads=threads)
    return time.perf_counter() - start, result.iterations, result.x


def by_pyamg(a: Any, b: Any, modes: Any) -> Outcome:
    residuals: list[float] = []
    start = time.perf_counter()
    solver = pyamg.smoothed_aggregation_solver(a, B=modes)
    x = solver.solve(b, tol=RTOL, accel="cg", maxiter=1000, residuals=residuals)
    return time.perf_counter() - start, len(residuals) - 1, x


def main() -> None:
    problems: dict[str, Callable[[], tuple[Any, Any]]] = {
        make.__name__: make for make in (poisson, elasticity, anisotropic)
    }
    usual = list(problems)
    problems |= {f"graph-{nodes}": partial(random_graph, nodes) for nodes in (10**5, 10**6)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=problems, default=usual)
    parser.add_argument(
        "--peers", nargs="*", choices=("pyamg", "hypre"), default=["pyamg", "hypre"]
    )
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    hypre = Hypre() if "hypre" in options.peers else None
    for name in options.only:
        a, modes = problems[name]()
        b = np.random.default_rng(1).standard_normal(a.shape[0])
        tools: dict[str, Callable[[], Outcome]] = {
            f"amorpha, {threads} threads": partial(by_amorpha, a, b, modes, threads)
            for threads in options.threads
        }
        if "pyamg" in options.peers:
            tools["PyAMG"] = partial(by_pyamg, a, b, modes)
        if hypre is not None and modes is None:  # At its defaults it is not meant for systems.
            tools["hypre"] = partial(hypre.solve, a, b, RTOL)
        print(name)
        compare(a, b, tools, options.repeats)
    if hypre is not None:
        hypre.close()


if __name__ == "__main__":
    main()
