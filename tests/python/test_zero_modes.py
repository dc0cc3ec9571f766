"""`n_zero_modes` against the dense Hessian's eigenvalues."""

import itertools

import numpy as np
import pytest
from plain_elasticity import Plain

from amorpha import glass

POTENTIAL = {
    "style": "lj_shifted_force",
    "pairs": [{"types": [1, 1], "epsilon": 1, "sigma": 1, "cutoff": 2.5}],
}


def grid(*counts):
    return np.array([*itertools.product(*map(range, counts))], float)


def triangular(*counts):
    return grid(*counts) @ [[1.12, 0], [0.56, 0.97]]


def fcc(*counts):
    corners = np.array([[0, 0, 0], [0, 0.5, 0.5], [0.5, 0, 0.5], [0.5, 0.5, 0]])
    return 1.6 * (grid(*counts)[:, None] + corners).reshape(-1, 3)


def chain(dimension):
    return 1.15 * grid(6, *[1] * (dimension - 1))


def dense_count(positions, cell):
    wrapped = positions @ np.linalg.inv(cell) % 1 @ cell
    plain = Plain(wrapped, POTENTIAL, cell, np.ones(len(wrapped), int), images=3)
    return np.count_nonzero(np.abs(np.linalg.eigvalsh(plain.hessian)) < 1e-6)


OCTAHEDRON = 0.78 * np.vstack([np.eye(3), -np.eye(3)])
#: The parts, the cell's widths, and the zero modes.
CASES = {
    "one flake": ([triangular(3, 3)], [12, 12], 3),
    "flakes and a rattler": ([triangular(3, 2), triangular(2, 2) + 6, [[9, 1]]], [14, 14], 8),
    "ribbon and flake": ([triangular(5, 3), triangular(2, 2) + 6], [5.6, 12], 5),
    "two chains in 2D": ([chain(2), chain(2) + 4], [6.9, 8], 4),
    "one droplet": ([fcc(2, 2, 2)], [9, 9, 9], 6),
    "two droplets": ([fcc(2, 2, 1), OCTAHEDRON + 6.5], [11, 11, 11], 12),
    "rod": ([fcc(3, 2, 2)], [4.8, 9, 9], 4),
    "rod in a cell thinner than the cutoff": ([fcc(1, 2, 2)], [1.6, 9, 9], 4),
    "straight chain": ([chain(3)], [6.9, 6, 6], 3),
    "slab and droplet": ([fcc(3, 3, 1), OCTAHEDRON + 5], [4.8, 4.8, 10], 9),
    "crystal": ([fcc(2, 2, 2)], [3.2, 3.2, 3.2], 3),
}


@pytest.mark.parametrize("shift", [0.01, -0.7], ids=["inside", "across the faces"])
@pytest.mark.parametrize("name", CASES)
def test_zero_modes_are_those_of_the_dense_hessian(name, shift, device):
    parts, widths, wanted = CASES[name]
    cell = np.diag(widths).astype(float)
    if widths[1] > 5:
        cell[1, 0] = 0.2 * widths[0]
    start = np.vstack(parts) + shift
    start += np.random.default_rng(0).normal(0, 0.01, start.shape)  # Symmetry can hold a saddle.
    relaxed = glass.relax(start, POTENTIAL, cell=cell, threads=1)
    found = glass.moduli(relaxed, POTENTIAL, rtol=1e-4, device=device)
    assert found.n_zero_modes == dense_count(relaxed.positions, cell) == wanted


@pytest.mark.parametrize(("dimension", "side"), [(2, 18), (3, 9)])
def test_a_quenched_gas_has_those_of_its_clusters_and_rattlers(dimension, side, device):
    random = np.random.default_rng(1)
    sites = 1.1 * random.permutation(grid(*[side] * dimension))[:70]
    cell = 1.1 * side * np.eye(dimension)
    relaxed = glass.relax(sites + random.normal(0, 0.03, sites.shape), POTENTIAL, cell=cell)
    found = glass.moduli(relaxed, POTENTIAL, rtol=1e-4, device=device)
    of_clusters = dense_count(relaxed.positions[~found.rattlers], cell)
    assert of_clusters > 3 * dimension
    assert found.n_zero_modes == of_clusters + dimension * found.rattlers.sum()
