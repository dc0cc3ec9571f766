"""Local moduli against strained minima and direct sums."""

import itertools

import numpy as np
import pytest
from metals import quenched, strain_matrices, write_alloy
from moduli_cases import CASES, DISCS, KA, assert_near

import amorpha
from amorpha import glass


@pytest.fixture(scope="module", params=["metal 2", "metal 3", KA, DISCS])
def solid(request, tmp_path_factory):
    """Positions, the potential, and the keywords."""
    if request.param.startswith("metal"):
        potential, dimension = write_alloy(tmp_path_factory.mktemp("alloy")), int(request.param[-1])
        positions, given = quenched(potential, dimension, 17 - 4 * dimension)
        return positions, potential, given
    frame = amorpha.read(CASES / f"{request.param}.dump")[0]
    given = {"cell": frame.cell, "types": frame.types, "diameters": frame.diameters}
    return frame.positions, CASES / f"{request.param}.json", given


def mean_shear(tensors, dimension):
    """Over all orientations: the mean over an orthonormal basis of shears."""
    normal = tensors[..., :dimension, :dimension]
    stretches = np.trace(normal, axis1=-2, axis2=-1) - normal.sum(axis=(-2, -1)) / dimension
    shears = np.trace(tensors[..., dimension:, dimension:], axis1=-2, axis2=-1)
    return (stretches / 2 + shears) / (tensors.shape[-1] - 1)


def test_each_is_the_slope_of_a_particles_stress(solid, device):
    positions, potential, given = solid
    dimension, step, slopes = positions.shape[1], 1e-7, []
    for strain in strain_matrices(dimension):
        stresses = []
        for stretch in np.eye(dimension) + np.array([step * strain, -step * strain]):
            strained = given | {"cell": given["cell"] @ stretch, "force_tolerance": 2e-12}
            minimum = glass.relax(positions @ stretch, potential, **strained)
            stresses.append(glass.energy(minimum, potential).stresses)
        slopes.append((stresses[0] - stresses[1]) / (2 * step))
    tensors = np.stack(slopes, axis=2)
    found = glass.local_moduli(positions, potential, 0, **given, device=device)
    assert_near(found.shear_modulus_xy, tensors[:, -1, -1], 2e-3)
    assert_near(found.bulk_modulus, tensors[:, :dimension, :dimension].mean(axis=(1, 2)), 2e-3)
    assert_near(found.shear_modulus, mean_shear(tensors, dimension), 2e-3)


def test_their_means_are_the_moduli_of_the_whole(solid, device):
    positions, potential, given = solid
    whole = glass.moduli(positions, potential, **given)
    found = glass.local_moduli(positions, potential, 0, **given, device=device)
    expected = {
        "bulk_modulus": whole.bulk_modulus,
        "shear_modulus": whole.shear_modulus,
        "shear_modulus_xy": whole.shear_modulus_xy,
        "nonaffine_shear_modulus": mean_shear(whole.nonaffine, positions.shape[1]),
        "nonaffine_shear_modulus_xy": whole.nonaffine[-1, -1],
    }
    for name, value in expected.items():
        assert getattr(found, name).mean() == pytest.approx(value, rel=1e-7), name
        assert not getattr(found, name)[whole.rattlers].any()


def test_a_particles_share_is_half_of_what_its_pairs_store(device):
    frame, potential = amorpha.read(CASES / f"{KA}.dump")[0], CASES / f"{KA}.json"
    whole, n = glass.moduli(frame, potential), len(frame.positions)
    blocks = glass.hessian(frame, potential).to_scipy().toarray().reshape(n, 3, n, 3)
    apart = whole.nonaffine_displacements[-1] - whole.nonaffine_displacements[-1][:, None]
    expected = np.einsum("ija,iajb,ijb->i", apart, blocks, apart) / 2 * n / whole.volume
    found = glass.local_moduli(frame, potential, device=device)
    assert_near(found.nonaffine_shear_modulus_xy, expected, 1e-9)


def test_coarse_graining_is_a_weighted_mean_over_three_spacings(solid, device):
    positions, potential, given = solid
    (n, dimension), cell = positions.shape, given["cell"]
    radius = 3 * (np.linalg.det(cell) / n) ** (1 / dimension)
    weights = 0
    for image in itertools.product(range(-2, 3), repeat=dimension):
        squares = ((positions - positions[:, None] + image @ cell) ** 2).sum(axis=2)
        weights += np.clip(1 - squares / radius**2, 0, None) ** 2
    own = glass.local_moduli(positions, potential, 0, **given)
    found = glass.local_moduli(positions, potential, **given, device=device)
    assert found.radius == pytest.approx(radius)
    for name in ("bulk_modulus", "shear_modulus", "shear_modulus_xy"):
        assert_near(getattr(found, name), weights @ getattr(own, name) / weights.sum(axis=1), 1e-11)


@pytest.mark.parametrize(("radius", "words"), [(-1, "not negative"), (1e9, "the limit is 100000")])
def test_a_bad_radius_is_refused(radius, words):
    frame = amorpha.read(CASES / f"{KA}.dump")[0]
    with pytest.raises(ValueError, match=words):
        glass.local_moduli(frame, CASES / f"{KA}.json", radius)
