"""Bends a clamped beam under its own weight: from finite-element triplets to the displacements.

With --device cuda the arrays are CuPy's, and the mesh, matrix and solution stay on the GPU.
"""

import argparse
import itertools
from importlib import import_module
from typing import Any

import numpy as np

from amorpha import amg, sparse

CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
LENGTH = 8  # The beam's section is a unit square, and its Young's modulus and weight density are 1.


def cube_stiffness(poisson: float = 0.3) -> Any:
    """Of a trilinear unit cube, as a 3 × 3 block for each pair of corners."""
    mu = 0.5 / (1 + poisson)
    lam = 2 * mu * poisson / (1 - 2 * poisson)
    gauss_points = 0.5 + (CORNERS - 0.5) / np.sqrt(3)
    factors = np.where(CORNERS, gauss_points[:, None], 1 - gauss_points[:, None])
    gradients = (2 * CORNERS - 1) * factors.prod(axis=2, keepdims=True) / factors
    outer = np.einsum("gia,gjb->ijab", gradients, gradients) / len(gauss_points)
    dots = np.einsum("ijcc,ab->ijab", outer, np.eye(3))
    return lam * outer + mu * (outer.swapaxes(2, 3) + dots)


def beam(xp: Any, cells: int) -> tuple[sparse.Matrix, Any, Any]:
    """The stiffness, the load and the nodes' coordinates, as arrays of the library `xp`."""
    h = 1 / cells
    grid = xp.indices((LENGTH * cells + 1, cells + 1, cells + 1))
    coordinates = h * grid.reshape(3, -1).T
    numbers = xp.arange(len(coordinates)).reshape(grid.shape[1:])
    lowest = numbers[:-1, :-1, :-1].reshape(-1, 1)
    elements = lowest + numbers[:2, :2, :2].ravel()

    # The clamped nodes get identity rows, and their columns are cleared.
    is_free = coordinates[:, 0] > 0
    rows, cols = elements[:, :, None], elements[:, None, :]
    keeps = (is_free[rows] & is_free[cols])[..., None, None]
    fixes = (~is_free[rows] & (rows == cols))[..., None, None]
    blocks = keeps * xp.asarray(h * cube_stiffness()) + fixes * xp.eye(3)
    stiffness = sparse.from_coo(rows, cols, blocks, (coordinates.size, coordinates.size))

    load = xp.zeros(coordinates.shape)
    load[:, 2] = -(h**3) / 8 * xp.bincount(elements.ravel()) * is_free
    return stiffness, load.ravel(), coordinates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=8, help="across the beam")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    options = parser.parse_args()
    if options.cells < 1:
        parser.error("--cells must be 1 or more")

    xp = import_module("cupy" if options.device == "cuda" else "numpy")
    stiffness, load, coordinates = beam(xp, options.cells)
    hierarchy = amg.Hierarchy(stiffness, near_null=amg.rigid_body_modes(coordinates))
    print(hierarchy)
    result = hierarchy.solve(load)
    print(f"{result.status} after {result.iterations} iterations, residual {result.residual:.1e}")
    if not result.converged:
        raise SystemExit(1)
    sag = -float(result.x.reshape(-1, 3)[:, 2].min())
    print(f"the tip sags by {sag:.1f}; beam theory gives {1.5 * LENGTH**4:.1f}")


if __name__ == "__main__":
    main()
