"""Free clusters, against the eigenvectors and the pseudoinverse of the dense Hessian."""

import functools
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


def dense_hessian(positions, cell):
    wrapped = positions @ np.linalg.inv(cell) % 1 @ cell
    return Plain(wrapped, POTENTIAL, cell, np.ones(len(wrapped), int), images=3).hessian


def dense_count(positions, cell):
    return np.count_nonzero(np.abs(np.linalg.eigvalsh(dense_hessian(positions, cell))) < 1e-6)


def shear_load(positions, cell, step=1e-6):
    """The force for a unit of Green–Lagrange strain xy, by central differences."""
    wrapped = positions @ np.linalg.inv(cell) % 1 @ cell
    forces = []
    for strain in (step, -step):
        shear = np.eye(len(cell))
        shear[0, 1] = shear[1, 0] = strain / 2
        types = np.ones(len(wrapped), int)
        forces.append(Plain(wrapped @ shear, POTENTIAL, cell @ shear, types, images=3).forces)
    return (forces[0] - forces[1]) / (2 * step)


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


PRECONDITIONERS = ["block-jacobi", "multigrid"]
SHIFTS = pytest.mark.parametrize("shift", [0.01, -0.7], ids=["inside", "across the faces"])


@functools.cache
def minimum(name, shift):
    parts, widths, _ = CASES[name]
    cell = np.diag(widths).astype(float)
    if widths[1] > 5:
        cell[1, 0] = 0.2 * widths[0]
    start = np.vstack(parts) + shift
    start += np.random.default_rng(0).normal(0, 0.01, start.shape)  # Symmetry can hold a saddle.
    return glass.relax(start, POTENTIAL, cell=cell, threads=1), cell


def check_fields(relaxed, cell, device):
    given = {"positions": relaxed, "potential": POTENTIAL, "device": device}
    held = ~glass.moduli(**given).rattlers
    positions = relaxed.positions[held]
    values, vectors = np.linalg.eigh(dense_hessian(positions, cell))
    stiff = values > 1e-6
    inverse = vectors[:, stiff] / values[stiff] @ vectors[:, stiff].T
    sheared = inverse @ shear_load(positions, cell).ravel()
    for preconditioner in PRECONDITIONERS:
        found = glass.moduli(**given, preconditioner=preconditioner)
        field = found.nonaffine_displacements[-1, held].ravel()
        np.testing.assert_allclose(field, sheared, atol=1e-5 * max(1, abs(sheared).max()))

        dipole = glass.dipole_response(
            relaxed, POTENTIAL, int(held.argmax()), preconditioner=preconditioner, device=device
        )
        first, second = dipole.rows
        bond = (relaxed.positions[second] - relaxed.positions[first]) @ np.linalg.inv(cell)
        images = (bond - bond.round() + grid(*[3] * len(cell)) - 1) @ cell
        bond = images[np.linalg.norm(images, axis=1).argmin()]
        load = np.zeros_like(relaxed.positions)
        load[[first, second]] = np.outer([-1, 1], bond / np.linalg.norm(bond))
        pushed = inverse @ load[held].ravel()
        assert dipole.response_norm == pytest.approx(np.linalg.norm(pushed), rel=1e-5)
        assert np.abs(vectors[:, ~stiff].T @ dipole.displacements[held].ravel()).max() < 1e-8


def check_modes(relaxed, cell, count, device):
    held = ~glass.moduli(relaxed, POTENTIAL, device=device).rattlers
    masses = np.random.default_rng(2).uniform(1, 4, len(held))
    roots = np.repeat(masses[held] ** 0.5, len(cell))
    hessian = dense_hessian(relaxed.positions[held], cell)
    values, vectors = np.linalg.eigh(hessian / np.outer(roots, roots))
    stiff = values > 1e-6
    for preconditioner in PRECONDITIONERS:
        modes = glass.soft_modes(
            relaxed, POTENTIAL, count, masses=masses, preconditioner=preconditioner, device=device
        )
        assert modes.is_stable
        np.testing.assert_allclose(modes.eigenvalues, values[stiff][:count], rtol=1e-5)
        found = modes.vectors[:, held].reshape(len(modes.eigenvalues), -1)
        assert np.abs(found @ vectors[:, ~stiff]).max() < 1e-6


@SHIFTS
@pytest.mark.parametrize("name", CASES)
def test_zero_modes_are_those_of_the_dense_hessian(name, shift, device):
    relaxed, cell = minimum(name, shift)
    found = glass.moduli(relaxed, POTENTIAL, device=device)
    assert found.n_zero_modes == dense_count(relaxed.positions, cell) == CASES[name][2]


@SHIFTS
@pytest.mark.parametrize("name", CASES)
def test_fields_are_those_of_the_pseudoinverse(name, shift, device):
    check_fields(*minimum(name, shift), device)


@pytest.mark.parametrize("count", [3, 30])
@pytest.mark.parametrize("name", CASES)
def test_modes_come_after_all_rigid_motions(name, count, device):
    check_modes(*minimum(name, -0.7), count, device)


@pytest.mark.parametrize(("dimension", "side"), [(2, 18), (3, 9)])
def test_a_quenched_gas_has_those_of_its_clusters_and_rattlers(dimension, side, device):
    random = np.random.default_rng(1)
    sites = 1.1 * random.permutation(grid(*[side] * dimension))[:70]
    cell = 1.1 * side * np.eye(dimension)
    relaxed = glass.relax(sites + random.normal(0, 0.03, sites.shape), POTENTIAL, cell=cell)
    found = glass.moduli(relaxed, POTENTIAL, device=device)
    of_clusters = dense_count(relaxed.positions[~found.rattlers], cell)
    assert of_clusters > 3 * dimension
    assert found.n_zero_modes == of_clusters + dimension * found.rattlers.sum()
    check_fields(relaxed, cell, device)
    check_modes(relaxed, cell, 10, device)


def test_a_flake_of_hundreds_gives_the_same_bits_with_any_threads(device):
    cell = 40 * np.eye(2)
    start = np.vstack([triangular(18, 16) - 3, triangular(2, 2) + 25])
    relaxed = glass.relax(start, POTENTIAL, cell=cell)
    fields = [
        glass.moduli(relaxed, POTENTIAL, **where).nonaffine_displacements
        for where in ({"threads": 1}, {"threads": 3}, {"device": device})
    ]
    np.testing.assert_array_equal(fields[0], fields[1])
    np.testing.assert_array_equal(fields[0], fields[2])
    # A free body undoes the strain, and does not turn.
    arms = relaxed.positions[:-4] - relaxed.positions[:-4].mean(axis=0)
    undone = -arms[:, ::-1] / 2
    turn = arms[:, ::-1] * [-1, 1]
    undone -= turn * np.vdot(turn, undone) / np.vdot(turn, turn)
    np.testing.assert_allclose(fields[0][-1, :-4], undone, atol=1e-6)


@pytest.mark.parametrize("is_alone", [True, False])
@pytest.mark.parametrize(("dimension", "size"), [(2, 2), (2, 3), (3, 2), (3, 3), (3, 4)])
def test_a_cluster_of_up_to_d_plus_1_is_rattlers(dimension, size, is_alone, device):
    """Each has at most d contacts, so it counts d modes: those of the Hessian without its pairs."""
    simplex = 1.12 * np.array([[0, 0, 0], [1, 0, 0], [0.5, 0.87, 0], [0.5, 0.29, 0.82]])
    other = triangular(2, 2) if dimension == 2 else OCTAHEDRON
    start = np.vstack([simplex[:size, :dimension] - 0.4, other[: 0 if is_alone else None] + 6])
    cell = 12 * np.eye(dimension)
    relaxed = glass.relax(start, POTENTIAL, cell=cell)
    found = glass.moduli(relaxed, POTENTIAL, device=device)
    assert np.flatnonzero(found.rattlers).tolist() == list(range(size))
    of_other = 0 if is_alone else dense_count(relaxed.positions[size:], cell)
    assert found.n_zero_modes == dimension * size + of_other
    assert not found.nonaffine_displacements[:, :size].any()
