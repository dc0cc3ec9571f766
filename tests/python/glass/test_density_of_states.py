"""The density of states against dense eigenvalues."""

import numpy as np
import pytest
from metals import MASSES, quenched, write_alloy
from moduli_cases import CASES, DISCS, KA

import amorpha
from amorpha import glass

SPRINGS = {"style": "soft_sphere", "epsilon": 1, "alpha": 2}


def frequencies(hessian, masses, dimension):
    """Without the zero modes."""
    weights = np.repeat(masses, dimension) ** -0.5
    values = np.linalg.eigvalsh(hessian.to_scipy().toarray() * np.outer(weights, weights))
    return np.sqrt(values[values > 1e-9 * values[-1]])


def share_below_edges(found):
    width = 2 * found.omega[0]
    return found.omega + width / 2, width * np.cumsum(found.dos)


@pytest.mark.parametrize(("dimension", "side"), [(2, 6), (3, 3)])
def test_unit_vectors_put_each_mode_at_its_frequency(dimension, side, tmp_path, device):
    potential = write_alloy(tmp_path)
    positions, given = quenched(potential, dimension, side)
    hessian = glass.hessian(positions, potential, **given)
    expected = frequencies(hessian, MASSES[given["types"]], dimension)
    found = glass.density_of_states(
        positions, potential, **given, moments=2001, vectors=positions.size, device=device
    )
    assert found.n_modes == len(expected)
    assert 1 < found.highest_frequency / expected[-1] < 1.011
    edges, shares = share_below_edges(found)
    blur = 0.003 * found.highest_frequency
    assert (shares * len(expected) > np.searchsorted(expected, edges - blur) - 0.01).all()
    assert (shares * len(expected) < np.searchsorted(expected, edges + blur) + 0.01).all()
    assert shares[-1] == pytest.approx(1, abs=1e-12)
    assert not found.dos_error.any()
    np.testing.assert_allclose(found.reduced_dos * found.omega ** (dimension - 1), found.dos)


@pytest.mark.parametrize("case", [KA, DISCS])
def test_random_vectors_are_right_within_their_error(case, device):
    """The discs have rattlers."""
    frame, potential = amorpha.read(CASES / f"{case}.dump")[0], CASES / f"{case}.json"
    masses = np.random.default_rng(0).uniform(1, 3, len(frame.positions))
    held = ~glass.moduli(frame, potential).rattlers
    sizes = None if frame.diameters is None else frame.diameters[held]
    backbone = {"cell": frame.cell, "types": frame.types[held], "diameters": sizes}
    hessian = glass.hessian(frame.positions[held], potential, **backbone)
    expected = frequencies(hessian, masses[held], frame.dimension)
    options = {"masses": masses, "bins": 25, "vectors": 32, "device": device}
    found = glass.density_of_states(frame, potential, **options)
    edges, shares = share_below_edges(found)
    assert found.n_modes == len(expected)
    np.testing.assert_allclose(shares, np.searchsorted(expected, edges) / len(expected), atol=0.01)
    other = glass.density_of_states(frame, potential, **options, seed=1)
    full = found.dos > 0.05 * found.dos.max()
    misses = (found.dos - other.dos)[full] / np.hypot(found.dos_error, other.dos_error)[full]
    assert 0.5 < np.sqrt(np.mean(misses**2)) < 2
    zoomed = glass.density_of_states(frame, potential, **options, max_frequency=edges[4])
    np.testing.assert_allclose(zoomed.dos.reshape(5, 5).mean(axis=1), found.dos[:5], rtol=1e-9)


def test_what_has_no_spectrum_is_refused(device):
    square = np.indices((6, 6)).reshape(2, -1).T * 1.0
    given = {"cell": 6.0, "device": device}
    with pytest.raises(glass.UnstableError):
        glass.density_of_states(square, SPRINGS, diameters=np.full(36, 1.000001), **given)
    with pytest.raises(ValueError, match="nothing vibrates"):
        glass.density_of_states(square, SPRINGS, diameters=np.full(36, 0.9), **given)
    for name, value in {"moments": 1, "vectors": 0, "bins": 10**6, "max_frequency": -1}.items():
        with pytest.raises(ValueError, match=f"{name} is {value}"):
            glass.density_of_states(
                square, SPRINGS, diameters=np.ones(36), **given, **{name: value}
            )
