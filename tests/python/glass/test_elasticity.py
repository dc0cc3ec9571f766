"""Moduli, dipoles, modes, minima and the Hessian, from Python."""

import itertools
import json
from functools import cache

import numpy as np
import pytest
from plain_elasticity import Plain
from support import DATA

import amorpha
from amorpha import glass

CASES = ["harmonic2d", "ipl3d_polydisperse", "ka3d_triclinic"]
PRECONDITIONERS = ["block-jacobi", "multigrid"]
HARMONIC = {"style": "soft_sphere", "epsilon": 1, "alpha": 2}
FCC = np.array([[0, 0.5, 0.5], [0.5, 0, 0.5], [0.5, 0.5, 0]])


@cache
def reference(name):
    path = DATA.with_name("elasticity") / name
    return amorpha.read(f"{path}.dump")[0], json.loads(path.with_suffix(".json").read_text()), path


def lennard_jones(cutoff=2.5, epsilon=1.0, sigma=1.0):
    pair = {"types": [1, 1], "epsilon": epsilon, "sigma": sigma, "cutoff": cutoff * sigma}
    return {"style": "lj_shifted_force", "pairs": [pair]}


def inverse_power(exponent, order, nonadditivity):
    shape = {"exponent": exponent, "smoothing_order": order, "nonadditivity": nonadditivity}
    return {"style": "ipl_smoothed", "epsilon": 0.7, "reduced_cutoff": 1.45, **shape}


POTENTIALS = {
    "kob-andersen": reference("ka3d_triclinic")[1]["potential"],
    "hertz": HARMONIC | {"epsilon": 3, "alpha": 2.5},
    "odd-spheres": HARMONIC | {"alpha": 1.8},
    "power-12": inverse_power(12, 2, 0.2),
    "odd-power": inverse_power(7.3, 4, -0.3),
}


def assert_close(found, expected, tolerance):
    """The largest difference over the largest entry."""
    assert np.shape(found) == np.shape(expected)
    assert np.abs(np.subtract(found, expected)).max() <= tolerance * np.abs(expected).max()


def lattice(vectors, repeats):
    points = np.array([*itertools.product(range(repeats), repeat=len(vectors))])
    return points @ vectors, repeats * vectors


@cache
def small_glass(name, dimension, count):
    """The minimum, the potential, the cell, and the types or diameters, in a leaning cell."""
    random = np.random.default_rng(count)
    cell = np.eye(dimension) + np.tril(random.uniform(-0.3, 0.3, (dimension, dimension)), -1)
    cell *= (count / (1.2 if dimension == 2 else 1.35)) ** (1 / dimension)
    positions = random.random((count, dimension)) @ cell
    if name == "kob-andersen":
        kinds = {"types": 1 + (np.arange(count) % 3 == 2)}
    else:
        kinds = {"diameters": random.uniform(0.85, 1.25, count)}
    relaxed = glass.relax(positions, POTENTIALS[name], cell=cell, threads=1, **kinds)
    return relaxed, POTENTIALS[name], cell, next(iter(kinds.values()))


def plain_glass(name, dimension, count):
    relaxed, potential, cell, kinds = small_glass(name, dimension, count)
    wrapped = relaxed.positions @ np.linalg.inv(cell) % 1 @ cell
    return Plain(wrapped, potential, cell, kinds, images=2 if count > 20 else 4)


@pytest.mark.parametrize("preconditioner", PRECONDITIONERS)
@pytest.mark.parametrize("name", CASES)
def test_the_reference_cases(name, preconditioner, device):
    frame, expected, path = reference(name)
    arguments = frame, path.with_suffix(".json")
    options = {"preconditioner": preconditioner, "device": device}
    found = glass.moduli(*arguments, **options)
    assert found.preconditioner == preconditioner
    assert 0 < found.residual <= 1e-10
    assert (found.n_pairs, found.n_zero_modes) == (expected["n_pairs"], expected["n_zero_modes"])
    assert list(found.voigt_order) == expected["voigt_order"]
    assert frame.ids[found.rattlers].tolist() == expected["rattler_ids"]
    for key in ("volume", "energy", "stress", "pressure", "born", "stress_term"):
        assert_close(getattr(found, key), expected[key], 1e-11)
    for key in ("nonaffine", "total", "birch", "bulk_modulus", "shear_modulus_xy"):
        assert_close(getattr(found, key), expected[key], 1e-7)
    assert_close(found.nonaffine_displacement_norms, expected["nonaffine_displacement_norms"], 1e-6)
    assert_close(found.nonaffine_displacements[-1], np.loadtxt(f"{path}.uxy.txt")[:, 1:], 1e-6)
    assert not found.nonaffine_displacements[:, found.rattlers].any()

    modes = glass.soft_modes(*arguments, **options)
    np.testing.assert_allclose(modes.eigenvalues, expected["eigenvalues"], rtol=1e-7)
    assert_close(modes.participation_ratios, expected["participation_ratios"], 1e-7)

    rows = tuple(np.searchsorted(frame.ids, expected["dipole"]["ids"]))
    for given in (rows, rows[0]):
        dipole = glass.dipole_response(*arguments, given, **options)
        assert dipole.rows == rows
        assert_close(dipole.compliance, expected["dipole"]["compliance"], 1e-7)
        assert_close(np.linalg.norm(dipole.displacements), dipole.response_norm, 1e-12)
        assert_close(dipole.response_norm, expected["dipole"]["response_norm"], 1e-6)


@pytest.mark.parametrize(("dimension", "count"), [(2, 3), (2, 60), (3, 5), (3, 40)])
@pytest.mark.parametrize("name", POTENTIALS)
def test_a_minimum_and_its_hessian_match_brute_force(name, dimension, count, device):
    """The small cells are thinner than the cutoff."""
    relaxed, potential, _, _ = small_glass(name, dimension, count)
    plain = plain_glass(name, dimension, count)
    assert np.abs(plain.forces).max() < 1e-8
    assert_close(relaxed.energy, plain.energy, 1e-11)
    hessian = glass.hessian(relaxed, potential, device=device).to_scipy()
    assert hessian.blocksize == (dimension, dimension)
    assert hessian.has_canonical_format
    assert_close(hessian.toarray(), plain.hessian, 1e-7)


@pytest.mark.parametrize(("dimension", "count"), [(2, 3), (2, 60), (3, 5), (3, 40)])
@pytest.mark.parametrize("name", ["kob-andersen", "hertz", "odd-power"])
def test_birch_is_the_slope_of_stress_when_strained_and_relaxed(name, dimension, count, device):
    relaxed, potential, cell, _ = small_glass(name, dimension, count)
    found = glass.moduli(relaxed, potential, device=device)
    kinds = small_glass(name, dimension, count)[3]
    options = {"types" if name == "kob-andersen" else "diameters": kinds, "threads": 1}
    step = 1e-6
    for column, axes in enumerate(found.voigt_order):
        strain = np.zeros((dimension, dimension))
        strain["xyz".index(axes[0]), "xyz".index(axes[1])] = step
        ends = []
        for sign in (1, -1):
            stretch = np.eye(dimension) + sign * (strain + strain.T) / 2
            moved = glass.relax(
                relaxed.positions @ stretch,
                potential,
                cell=cell @ stretch,
                force_tolerance=2e-12,
                **options,
            )
            drift = (moved.positions - relaxed.positions @ stretch)[~found.rattlers]
            ends.append((glass.moduli(moved, potential).stress, drift - drift.mean(axis=0)))
        slope, field = ((a - b) / (2 * step) for a, b in zip(*ends, strict=True))
        assert np.abs(slope - found.birch[:, column]).max() < 1e-5 * found.birch.max()
        expected = found.nonaffine_displacements[column][~found.rattlers]
        np.testing.assert_allclose(field, expected, atol=1e-3 * (1 + np.abs(expected).max()))


@pytest.mark.parametrize("preconditioner", PRECONDITIONERS)
@pytest.mark.parametrize(("count", "wanted"), [(2, 10), (5, 7), (12, 20), (40, 1), (40, 70)])
def test_modes_with_masses_match_a_dense_solver(count, wanted, preconditioner, device):
    relaxed, potential, _, _ = small_glass("kob-andersen", 3, count)
    masses = np.random.default_rng(1).uniform(1, 9, count)
    weights = np.repeat(masses**-0.5, 3)
    dynamical = glass.hessian(relaxed, potential).to_scipy().toarray() * np.outer(weights, weights)
    values, vectors = np.linalg.eigh(dynamical)
    values, vectors = values[3 : 3 + wanted], vectors.T[3 : 3 + wanted].reshape(-1, count, 3)
    modes = glass.soft_modes(
        relaxed, potential, wanted, masses=masses, preconditioner=preconditioner, device=device
    )
    np.testing.assert_allclose(modes.eigenvalues, values, rtol=1e-10)
    rows = modes.vectors.reshape(len(values), -1)
    assert_close(rows @ rows.T, np.eye(len(values)), 1e-12)
    assert_close(rows @ dynamical, values[:, None] * rows, 1e-7)
    assert (rows.max(axis=1) >= -rows.min(axis=1)).all()
    squares = (vectors**2).sum(axis=2)
    assert_close(modes.softness, (squares / values[:, None]).sum(axis=0) / masses, 1e-5)
    assert_close(modes.participation_ratios, 1 / (count * (squares**2).sum(axis=1)), 1e-5)


@pytest.mark.parametrize("preconditioner", PRECONDITIONERS)
def test_a_crystal_has_the_moduli_of_its_primitive_cell(preconditioner, device):
    options = {"device": device, "preconditioner": preconditioner}
    one = glass.moduli(np.zeros((1, 3)), lennard_jones(), cell=1.56 * FCC, **options)
    positions, cell = lattice(1.56 * FCC, 6)
    many = glass.moduli(positions, lennard_jones(), cell=cell, **options)
    assert many.n_pairs == 216 * one.n_pairs == 216 * 39
    assert_close(many.birch, one.birch, 1e-12)
    assert np.abs(many.nonaffine).max() < 1e-20
    c11, c12, c44 = one.birch[0, 0], one.birch[0, 1], one.birch[3, 3]
    assert_close(many.shear_modulus, (c11 - c12 + 3 * c44) / 5, 1e-12)

    # Its modes come in large degenerate sets.
    hessian = glass.hessian(positions, lennard_jones(), cell=cell).to_scipy().toarray()
    modes = glass.soft_modes(positions, lennard_jones(), 20, cell=cell, **options)
    np.testing.assert_allclose(modes.eigenvalues, np.linalg.eigvalsh(hessian)[3:23], rtol=1e-9)


def test_the_mean_shear_modulus_is_the_mean_over_rotations():
    frame, expected, _ = reference("harmonic2d")
    moduli = []
    for angle in np.arange(4) * np.pi / 8:
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        given = {"cell": frame.cell @ turn, "diameters": frame.diameters}
        moduli.append(glass.moduli(frame.positions @ turn, expected["potential"], **given))
    mean = np.mean([found.shear_modulus_xy for found in moduli])
    assert_close([found.shear_modulus for found in moduli], [mean] * 4, 1e-9)


@pytest.mark.parametrize("preconditioner", PRECONDITIONERS)
@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("overlap", [1e-5, 0.2])
def test_an_instability_that_no_strain_excites_is_reported(
    overlap, dimension, preconditioner, device
):
    positions, cell = lattice((1 - overlap) * np.eye(dimension), 6)
    given = {"cell": cell, "diameters": np.ones(len(positions)), "device": device}
    with pytest.raises(glass.UnstableError, match="negative curvature of -"):
        glass.moduli(positions, HARMONIC, preconditioner=preconditioner, **given)
    with pytest.raises(glass.UnstableError):
        glass.dipole_response(positions, HARMONIC, 0, preconditioner=preconditioner, **given)
    modes = glass.soft_modes(positions, HARMONIC, 5, preconditioner=preconditioner, **given)
    values = np.linalg.eigvalsh(glass.hessian(positions, HARMONIC, **given).to_scipy().toarray())
    np.testing.assert_allclose(modes.eigenvalues, values[:5], rtol=1e-7)
    assert not modes.is_stable
    assert not modes.softness.any()


@pytest.mark.parametrize("length", [1, 2.0**40])
def test_one_slightly_negative_mode_among_hundreds_is_found(length, device):
    """A square lattice with second neighbours turns unstable as it is compressed."""
    positions, cell = lattice(length * np.eye(2), 12)
    potential = HARMONIC | {"alpha": 2.5, "epsilon": length**2}

    def given(diameter):
        return {"cell": cell, "diameters": np.full(144, length * diameter), "device": device}

    def lowest(diameter):
        hessian = glass.hessian(positions, potential, **given(diameter)).to_scipy().toarray()
        return min(value for value in np.linalg.eigvalsh(hessian) if abs(value) > 1e-12)

    unstable, stable = 1.42, 1.6
    assert lowest(unstable) < 0 < lowest(stable)
    while lowest(unstable) < -1e-6:
        middle = (unstable + stable) / 2
        unstable, stable = (middle, stable) if lowest(middle) < 0 else (unstable, middle)
    with pytest.raises(glass.UnstableError):
        glass.moduli(positions, potential, **given(unstable))
    assert glass.moduli(positions, potential, **given(stable + 1e-5)).bulk_modulus > 0


def test_free_modes_leave_the_moduli_defined(device):
    """The rows of a square lattice with slack bonds slide."""
    potential = lennard_jones(cutoff=1.5)
    slope = np.poly1d([24 * 1.5**-7 - 48 * 1.5**-13, *[0] * 6, -24, *[0] * 5, 48])
    spacing = min(root.real for root in slope.roots if root.imag == 0 and root.real > 1)
    positions, cell = lattice(spacing * np.eye(2), 5)
    found = glass.moduli(positions, potential, cell=cell, device=device)
    stiffness = 624 * spacing**-14 - 168 * spacing**-8
    assert_close(found.birch, np.diag([stiffness, stiffness, 0]), 1e-10)
    modes = glass.soft_modes(positions, potential, 9, cell=cell, device=device)
    assert np.abs(modes.eigenvalues[:8]).max() < 1e-9 < modes.eigenvalues[8]
    assert_close(modes.softness.sum(), 1 / modes.eigenvalues[8], 1e-9)


def test_a_rattler_that_grazes_its_cage_is_still_one(device):
    """A small disc touches all three around a hole of a triangular lattice."""
    positions, cell = lattice(0.9 * np.array([[1, 0], [0.5, 0.75**0.5]]), 4)
    clean = glass.moduli(positions, HARMONIC, cell=cell, diameters=np.ones(16))
    diameters = np.append(np.ones(16), 2 * (0.9 / 3**0.5 + 1e-11) - 1)
    positions = np.vstack([positions, [0.45, 0.45 / 3**0.5]])
    given = {"cell": cell, "diameters": diameters, "device": device}
    found = glass.moduli(positions, HARMONIC, **given)
    assert found.rattlers.tolist() == [False] * 16 + [True]
    assert (found.n_pairs, found.n_zero_modes) == (48, 4)
    assert_close(found.birch, clean.birch, 1e-9)
    held = glass.moduli(positions, HARMONIC, min_overlap=0, **given)
    assert held.n_pairs == 51
    assert held.bulk_modulus > 1.005 * clean.bulk_modulus
    with pytest.raises(ValueError, match="row 16 is a rattler"):
        glass.dipole_response(positions, HARMONIC, (0, 16), **given)


def test_a_chain_under_load_is_not_rattlers(device):
    """Each link has only two contacts."""
    links = np.column_stack([np.arange(6), np.zeros(6)])
    given = {"cell": [5.4, 4], "diameters": np.ones(6), "device": device}
    with pytest.raises(glass.UnstableError):
        glass.moduli(0.9 * links, HARMONIC, **given)
    taut = glass.moduli(1.15 * links, lennard_jones(1.8), cell=[6.9, 4], device=device)
    assert not taut.rattlers.any()
    stiffness = 624 * 1.15**-14 - 168 * 1.15**-8
    assert_close(taut.birch[0, 0], stiffness * 1.15 / 4, 1e-12)


def test_free_clusters_have_no_moduli_and_no_modes_of_rigid_motion(device):
    triangle = 1.1 * np.array([[0, 0], [1, 0], [0.5, 0.9], [1.5, 0.9]])
    relaxed = glass.relax(np.vstack([triangle, triangle + 6]), lennard_jones(), cell=12)
    assert np.abs(glass.moduli(relaxed, lennard_jones(), device=device).birch).max() < 1e-9
    modes = glass.soft_modes(relaxed, lennard_jones(), 5, device=device)
    assert modes.is_stable
    dense = np.linalg.eigvalsh(glass.hessian(relaxed, lennard_jones()).to_scipy().toarray())
    assert_close(modes.eigenvalues, dense[6:11], 1e-9)


@pytest.mark.parametrize("rtol", [0.5, 1e-3])
def test_a_loose_rtol_still_gives_the_modes(rtol, device):
    frame, expected, _ = reference("ka3d_triclinic")
    modes = glass.soft_modes(frame, expected["potential"], rtol=rtol, device=device)
    np.testing.assert_allclose(modes.eigenvalues, expected["eigenvalues"], rtol=1e-6)


@pytest.mark.parametrize("compression", [1e-4, 1e-6])
def test_the_sliding_rows_of_a_barely_compressed_crystal(compression, device):
    """Each row of a square lattice slides against the pressure on its sides alone."""
    side, diameter = 24, 1 + compression
    sites = np.indices((side, side)).reshape(2, -1).T * 1.0
    potential = {"style": "soft_sphere", "epsilon": 1, "alpha": 2}
    given = {"cell": float(side), "diameters": np.full(side**2, diameter), "device": device}
    modes = glass.soft_modes(sites, potential, **given)
    waves = np.repeat(4 * np.sin(np.pi * np.arange(side) / side) ** 2, 2)
    expected = np.sort(-compression / diameter**2 * waves)[:10]
    np.testing.assert_allclose(modes.eigenvalues, expected, rtol=1e-6)
    assert modes.iterations < 100


@pytest.mark.parametrize("alpha", [2, 2.5])
def test_a_long_descent_near_jamming_ends_at_a_stable_minimum(alpha, device):
    diameters = np.resize([1.0, 1.4], 700)
    cell = (np.pi / 6 * (diameters**3).sum() / 0.648) ** (1 / 3)
    potential = {"style": "soft_sphere", "epsilon": 1, "alpha": alpha}
    start = cell * np.random.default_rng(1).random((700, 3))
    minimum = glass.relax(start, potential, cell=cell, diameters=diameters, device=device)
    assert 2000 < minimum.steps < 20_000
    bonds = minimum.positions - minimum.positions[:, None]
    bonds -= cell * np.round(bonds / cell)
    r, sizes = np.linalg.norm(bonds, axis=2) + 9 * np.eye(700), (diameters + diameters[:, None]) / 2
    pushes = np.clip(1 - r / sizes, 0, None) ** (alpha - 1) / sizes
    assert np.abs(np.einsum("ij,ija->ia", pushes / r, bonds)).max() < 1e-8 * pushes.max()
    assert glass.moduli(minimum, potential, device=device).bulk_modulus > 0


def test_a_glass_sheared_to_the_brink_of_a_plastic_event(device):
    """Steps past the brink start with forces near rounding, and must still be relaxed."""
    potential = inverse_power(10, 3, 0) | {"epsilon": 1, "reduced_cutoff": 1.48}
    cell = (200 / 0.86) ** 0.5 * np.eye(2)
    given = {"diameters": np.resize([1.4, 1], 200), "threads": 1}
    start = np.random.default_rng(0).random((200, 2)) @ cell
    state, step = glass.relax(start, potential, cell=cell, **given), 2e-3
    while step > 1e-13:
        shear = np.array([[1, 0], [step, 1]])
        trial = glass.relax(
            state.positions @ shear, potential, cell=cell @ shear, force_tolerance=2e-12, **given
        )
        if trial.max_displacement > 0.05:
            step /= 8
        else:
            state, cell = trial, cell @ shear

    # The soft mode makes the displacements so large that their rounding exceeds this rtol.
    for kind in PRECONDITIONERS:
        found = glass.moduli(state, potential, rtol=1e-14, preconditioner=kind, device=device)
        assert 1e-13 < found.residual < 1e-8
    assert found.shear_modulus_xy < -1e4
    modes = glass.soft_modes(state, potential, 1, device=device)
    assert modes.is_stable
    field = found.nonaffine_displacements[-1]
    along = np.vdot(field, modes.vectors[0])
    assert_close(abs(along), np.linalg.norm(field), 1e-6)
    assert_close(-modes.eigenvalues[0] * along**2 / found.volume, found.nonaffine[-1, -1], 0.01)


@pytest.mark.parametrize("preconditioner", PRECONDITIONERS)
def test_an_unjammed_packing_is_all_rattlers(preconditioner, device):
    positions = 12 * np.random.default_rng(1).random((120, 2))
    relaxed = glass.relax(positions, HARMONIC, cell=12, diameters=np.ones(120), device=device)
    found = glass.moduli(relaxed, HARMONIC, preconditioner=preconditioner, device=device)
    assert found.rattlers.all()
    assert (found.n_pairs, found.n_zero_modes) == (0, 240)
    assert np.abs(found.birch).max() < 1e-12
    modes = glass.soft_modes(relaxed, HARMONIC, preconditioner=preconditioner, device=device)
    assert modes.vectors.shape == (0, 120, 2)
    assert not modes.softness.any()


@pytest.mark.parametrize("name", CASES)
def test_six_digits_are_refused_and_then_relaxed(name, device):
    frame, expected, _ = reference(name)
    rounded = np.char.mod("%g", frame.positions).astype(float)
    given = {"cell": frame.cell, "types": frame.types, "diameters": frame.diameters}
    arguments = rounded, expected["potential"]
    with pytest.raises(
        glass.NotAtMinimumError, match=r"largest force component is [\d.e-]+, on row"
    ):
        glass.moduli(*arguments, **given, device=device)
    relaxed = glass.relax(*arguments, **given, device=device)
    assert_close(
        relaxed.max_displacement, np.linalg.norm(relaxed.positions - rounded, axis=1).max(), 1e-8
    )
    assert relaxed.max_displacement < 1e-4
    found = glass.moduli(relaxed, expected["potential"], device=device)
    assert found.max_force_component < 1e-9
    assert_close(found.birch, expected["birch"], 1e-7)
    rough = glass.moduli(*arguments, **given, force_tolerance=1, device=device)
    assert_close(rough.birch, expected["birch"], 0.02)


@pytest.mark.parametrize("preconditioner", PRECONDITIONERS)
def test_si_units_give_the_same_glass(preconditioner, device):
    frame, expected, _ = reference("ka3d_triclinic")
    energy, length, mass = 1.65e-21, 3.4e-10, 6.6e-26
    pairs = [
        pair
        | {key: pair[key] * length for key in ("sigma", "cutoff")}
        | {"epsilon": pair["epsilon"] * energy}
        for pair in expected["potential"]["pairs"]
    ]
    potential = {"style": "lj_shifted_force", "pairs": pairs}
    given = {"cell": frame.cell * length, "types": frame.types, "device": device}
    relaxed = glass.relax(frame.positions.round(5) * length, potential, **given)
    options = {"preconditioner": preconditioner, "device": device}
    found = glass.moduli(relaxed, potential, **options)
    assert_close(found.birch * length**3 / energy, expected["birch"], 1e-7)
    modes = glass.soft_modes(relaxed, potential, masses=np.full(800, mass), **options)
    assert_close(modes.eigenvalues * mass * length**2 / energy, expected["eigenvalues"], 1e-7)


def test_order_wrapping_and_labels_do_not_matter(device):
    frame, expected, path = reference("ka3d_triclinic")
    random = np.random.default_rng(1)
    order = random.permutation(800)
    positions = (frame.positions + random.integers(-3, 4, (800, 3)) @ frame.cell)[order]
    labels = np.array(["", "Ni", "P"])
    pairs = [pair | {"types": labels[pair["types"]]} for pair in expected["potential"]["pairs"]]
    potential = {"style": "lj_shifted_force", "pairs": pairs}
    given = {"cell": frame.cell, "device": device}
    found = glass.moduli(positions, potential, types=labels[frame.types][order], **given)
    assert_close(found.nonaffine_displacements[5], np.loadtxt(f"{path}.uxy.txt")[order, 1:], 1e-6)
    with pytest.raises(ValueError, match="lacks the frame's type '1'; its types are 'Ni', 'P'"):
        glass.moduli(positions, potential, types=frame.types, **given)


def test_multigrid_is_chosen_for_a_large_2d_sample_far_from_unjamming(device):
    def chosen(repeats, function=glass.moduli):
        positions, cell = lattice(0.95 * np.array([[1, 0], [0.5, 0.75**0.5]]), repeats)
        given = {"cell": cell, "diameters": np.ones(len(positions)), "device": device}
        return function(positions, HARMONIC, rtol=1e-4, **given).preconditioner

    assert (chosen(141), chosen(142)) == ("block-jacobi", "multigrid")
    assert chosen(142, glass.soft_modes) == "block-jacobi"


def everything(name, **where):
    frame, expected, _ = reference(name)
    potential = expected["potential"]
    given = {"cell": frame.cell, "types": frame.types, "diameters": frame.diameters}
    relaxed = glass.relax(frame.positions.round(1), potential, **given, **where)
    found = glass.moduli(relaxed, potential, **where)
    modes = glass.soft_modes(relaxed, potential, **where)
    hessian = glass.hessian(relaxed, potential, **where).to_scipy()
    return (
        relaxed.positions,
        found.birch,
        found.nonaffine_displacements,
        modes.vectors,
        hessian.data,
    )


@pytest.mark.parametrize("name", CASES)
def test_the_bits_depend_on_neither_threads_nor_device(name, device):
    found = everything(name, device=device, threads=3)
    for one, other in zip(everything(name, threads=1), found, strict=True):
        np.testing.assert_array_equal(one, other)


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_gpu_arrays_stay_on_the_gpu(library):
    module = pytest.importorskip(library)
    frame, expected, _ = reference("ka3d_triclinic")

    def placed(array):
        return module.asarray(array, **({"device": "cuda"} if library == "torch" else {}))

    positions, potential = placed(frame.positions), expected["potential"]
    relaxed = glass.relax(positions, potential, cell=frame.cell, types=placed(frame.types))
    found = glass.moduli(relaxed, potential)
    modes = glass.soft_modes(relaxed, potential, masses=placed(np.ones(800)))
    for result in (relaxed.positions, found.nonaffine_displacements, modes.softness):
        assert result.device == positions.device
    assert_close(found.birch, expected["birch"], 1e-7)
    image = glass.hessian(relaxed, potential) @ modes.vectors[0].reshape(-1)
    assert_close(float((image**2).sum()) ** 0.5, expected["eigenvalues"][0], 1e-7)


@pytest.mark.parametrize(
    ("function", "changes", "error", "message"),
    [
        (glass.moduli, {"cell": None}, ValueError, "a cell is needed"),
        (glass.moduli, {"periodic": [1, 0, 1]}, ValueError, "the y axis is open"),
        (glass.moduli, {"types": None}, ValueError, "3 pairs of types, but the particles have no"),
        (glass.moduli, {"types": np.full(800, 3)}, ValueError, "between types 3 and 3"),
        (glass.moduli, {"types": [1, 2]}, ValueError, "there are 800 particles"),
        (glass.moduli, {"potential": HARMONIC}, ValueError, "has no diameters, which this"),
        (glass.moduli, {"potential": 3}, ValueError, "path or a dict"),
        (glass.moduli, {"potential": "missing.json"}, OSError, "missing.json"),
        (glass.moduli, {"potential": HARMONIC, "diameters": np.zeros(800)}, ValueError, "diameter"),
        (glass.moduli, {"positions": np.zeros((800, 3))}, ValueError, "is 0 away"),
        (glass.hessian, {"positions": np.zeros((800, 3))}, ValueError, "is 0 away"),
        (glass.relax, {"positions": np.zeros((800, 3))}, ValueError, "is 0 away"),
        (glass.relax, {"positions": np.full((800, 3), np.nan)}, ValueError, "row 0 is not finite"),
        (glass.moduli, {"positions": np.zeros((0, 3)), "types": []}, ValueError, "no particles"),
        (glass.moduli, {"rtol": 0}, ValueError, "rtol is 0"),
        (glass.moduli, {"preconditioner": "ilu"}, ValueError, "'block-jacobi' or"),
        (glass.moduli, {"max_iterations": 3}, glass.NotConvergedError, "after 3 iterations"),
        (glass.soft_modes, {"max_iterations": 3}, glass.NotConvergedError, "after 3 iterations"),
        (glass.soft_modes, {"count": 501}, ValueError, "1 to 500"),
        (glass.soft_modes, {"masses": np.arange(800)}, ValueError, "the mass of row 0"),
        (glass.dipole_response, {"rows": 800}, ValueError, "no row 800"),
        (glass.dipole_response, {"rows": (0, 0)}, ValueError, "does not interact with row 0"),
        (glass.dipole_response, {"rows": (0, 1, 2)}, ValueError, "one row or two"),
        (glass.relax, {"force_tolerance": 0}, glass.NotConvergedError, "rounding is in the way"),
        (
            glass.relax,
            {"force_tolerance": 0, "max_steps": 2},
            glass.NotConvergedError,
            "allow more",
        ),
    ],
)
def test_bad_input_names_its_cause(function, changes, error, message, device):
    frame, expected, _ = reference("ka3d_triclinic")
    given = {"positions": frame.positions, "cell": frame.cell, "types": frame.types}
    with pytest.raises(error, match=message):
        function(**given | {"potential": expected["potential"]} | changes, device=device)
