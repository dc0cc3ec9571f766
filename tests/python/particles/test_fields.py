"""Profiles in any direction, coarse-grained maps and rank correlation, against direct sums."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import spearmanr

import amorpha

CELL = np.array([[9.0, 0, 0], [4, 8, 0], [1, -3, 7]])
ORIGIN = np.array([-2.0, 1, 5])


def sample(cell, periodic, n=300):
    """Fractional coordinates, positions that are not wrapped, and values."""
    rng = np.random.default_rng(3)
    fractions = rng.uniform(0, 1, (n, len(cell)))
    images = rng.integers(-2, 3, fractions.shape) * periodic
    return fractions, ORIGIN[: len(cell)] + (fractions + images) @ cell, rng.normal(size=n)


def check_slabs(found, place, values, low, high):
    counts, edges = np.histogram(place, 6, (low, high))
    assert_array_equal(found.counts, counts)
    assert_allclose(found.means * counts, np.histogram(place, edges, weights=values)[0], atol=1e-12)
    assert_allclose(found.positions, (edges[1:] + edges[:-1]) / 2, atol=1e-12)


def test_profiles_in_any_direction(device):
    fractions, positions, values = sample(CELL, True, 4000)
    shared = {"cell": CELL, "origin": ORIGIN, "bins": 6, "device": device}
    wrapped = ORIGIN + fractions @ CELL
    unit = np.array([2, -1, 2]) / 3
    corners = (ORIGIN + np.array([*itertools.product((0, 1), repeat=3)]) @ CELL) @ unit
    found = amorpha.profile(positions, values, 3 * unit, **shared)
    check_slabs(found, wrapped @ unit, values, corners.min(), corners.max())

    normal = np.linalg.inv(CELL) @ (1, -2, 0)
    gap, start = 1 / np.linalg.norm(normal), ORIGIN @ normal
    found = amorpha.profile(positions, values, hkl=(1, -2, 0), **shared)
    place = (start + fractions @ (1, -2, 0) % 1) * gap
    check_slabs(found, place, values, start * gap, (start + 1) * gap)

    shifts = np.array([*itertools.product((-1, 0, 1), repeat=3)]) @ CELL
    distances = np.linalg.norm(wrapped[:, None] + shifts - ORIGIN, axis=2).min(axis=1)
    found = amorpha.profile(positions, values, "radial", center=ORIGIN, **shared)
    assert found.positions[-1] > 3
    check_slabs(found, distances, values, 0, found.positions[0] * 12)
    found = amorpha.profile(wrapped, values, "radial", periodic=False, **shared)
    assert found.counts.sum() == 4000


@pytest.mark.parametrize(
    ("cell", "periodic", "axis"),
    [
        ([[9.0, 0], [4, 8]], (True, True), 2),
        ([[9.0, 1], [-14, 6]], (True, True), 2),
        ([[1.5, 0], [0.5, 12]], (True, False), 2),
        ([[9.0, 0], [4, 8]], (False, True), 2),
        (CELL, (True, True, True), 0),
        (CELL, (True, True, True), 1),
        (CELL, (False, True, True), 2),
    ],
)
def test_a_map_is_the_direct_sum(device, cell, periodic, axis):
    cell, length = np.array(cell), 0.8
    dimension = len(cell)
    fractions, positions, values = sample(cell, periodic, 120)
    values[::7] = np.nan
    selected = np.arange(120) % 5 > 0
    shared = {"cell": cell, "origin": ORIGIN[:dimension], "periodic": periodic, "axis": axis}
    found = amorpha.coarse_grain(
        positions, values, length=length, selected=selected, device=device, **shared
    )
    kept = [a for a in range(dimension) if a != axis]
    edges = cell[kept]
    if dimension == 3:
        edges = (edges - np.outer(edges[:, axis] / cell[axis, axis], cell[axis]))[:, kept]
    grid = np.stack([found.x, found.y], axis=-1) - ORIGIN[kept]
    middles = np.meshgrid(*((np.arange(n) + 0.5) / n for n in found.x.shape), indexing="ij")
    assert_allclose(grid @ np.linalg.inv(edges), np.stack(middles, axis=-1), atol=1e-12)
    counted = selected & ~np.isnan(values)
    total, weights = np.zeros((2, *found.x.shape))
    for image in itertools.product(*(range(-4, 5) if periodic[a] else [0] for a in kept)):
        points = (fractions[counted][:, kept] + image) @ edges
        squared = ((grid[..., None, :] - points) ** 2).sum(axis=-1) / length**2
        weight = np.exp(-squared / 2) * (squared <= 25)
        total, weights = total + weight @ values[counted], weights + weight.sum(axis=-1)
    assert_allclose(found.values, total / weights, atol=1e-9)
    on_cpu = amorpha.coarse_grain(
        positions, values, length=length, selected=selected, threads=1, **shared
    )
    assert_array_equal(found.values, on_cpu.values)


def test_a_map_without_a_cell_covers_the_particles_and_leaves_voids_empty(device):
    points = np.random.default_rng(0).uniform(0, 4, (400, 2))
    points[200:] += (30, 0)
    x, y, values = amorpha.coarse_grain(
        points, points[:, 0] // 15 / 2, length=1, periodic=False, device=device
    )
    assert_allclose([x.min(), x.max(), y.min(), y.max()], [0.25, 33.75, 0.25, 3.75], atol=0.1)
    assert (values[x < 6] == 0).all()
    assert (values[x > 28] == 1).all()
    assert np.isnan(values[abs(x - 17) < 9]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"length": 0}, "must be positive"),
        ({"length": 1e-9}, "more than 16777216 points"),
        ({"length": 1e3}, "10 times the cell's width"),
        ({"length": 1, "spacing": 0.01}, "an eighth of the length"),
    ],
)
def test_a_map_past_its_limits_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        amorpha.coarse_grain(np.zeros((1, 2)), [1.0], cell=5, **options)


def test_rank_correlation(device):
    rng = np.random.default_rng(1)
    first = rng.normal(size=3000).round(1)  # With ties, and both zeros.
    second = first + rng.integers(3, size=3000)
    first[::11], second[::13], second[5] = np.nan, np.nan, np.inf
    selected = rng.uniform(size=3000) < 0.8
    found = amorpha.rank_correlation(first, second, selected=selected, device=device)
    selected &= ~np.isnan(first + second)
    assert_allclose(found, spearmanr(first[selected], second[selected])[0])
    assert amorpha.rank_correlation([1, 5, 9], [3, 2, -7], device=device) == -1
    assert np.isnan(amorpha.rank_correlation([1, 2], [3, 3], device=device))
    with pytest.raises(ValueError, match="have 2 and 3 values"):
        amorpha.rank_correlation([1, 2], [1, 2, 3])
