"""Events, against clusters whose unwrapped positions are known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DATA

import amorpha

CELL = np.array([[12.0, 0, 0], [5, 11, 0], [-3, 2, 10]])
ORIGIN = np.array([-4.0, 1, 2])


def wrapped(positions, cell=CELL, origin=ORIGIN):
    return positions - np.floor((positions - origin) @ np.linalg.inv(cell)) @ cell


def made_up_strain(count, dimension, seed=0):
    rng = np.random.default_rng(seed)
    gradient = np.eye(dimension) + rng.normal(0, 0.1, (count, dimension, dimension))
    flags = np.ones(count, bool)
    return amorpha.LocalStrain(rng.uniform(1, 2, count), gradient, flags, flags, None, 0, 0)


def check_event(events, k, whole, d2min, gradient, cell=CELL, origin=ORIGIN):
    """`whole` has the event's positions in one piece."""
    assert events.sizes[k] == len(whole)
    assert_allclose(events.centers[k], wrapped(whole.mean(axis=0), cell, origin), atol=1e-10)
    assert_allclose(events.gyration_radii[k], np.sqrt(whole.var(axis=0).sum()), atol=1e-10)
    assert_allclose(events.sum_d2min[k], d2min.sum())
    assert events.max_d2min[k] == d2min.max()
    unit = np.eye(whole.shape[1])
    strain = ((gradient.transpose(0, 2, 1) @ gradient - unit) / 2).mean(axis=0)
    values, vectors = np.linalg.eigh(strain - np.trace(strain) / len(unit) * unit)
    assert_allclose(events.deviatoric_strain[k], np.sqrt((values**2).sum() / 2))
    assert_allclose(events.axes[k], vectors[:, -1] * np.sign(vectors[0, -1]), atol=1e-9)


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_chain_that_is_several_cells_long(dimension, device):
    """It covers every x and y, so no gap shows where it ends. Rows and images are shuffled."""
    rng = np.random.default_rng(1)
    cell, origin = CELL[:dimension, :dimension], ORIGIN[:dimension]
    whole = rng.permutation(np.linspace(0, 1, 700) ** 1.2)[:, None] * [3.3, 1.2, 0.4][:dimension]
    whole = whole @ cell
    positions = whole + rng.integers(-3, 4, whole.shape) @ cell
    strain = made_up_strain(700, dimension)
    events = amorpha.find_events(
        positions, strain, 0.5, cutoff=0.3, cell=cell, origin=origin, device=device
    )
    assert len(events) == 1
    assert not events.percolates.any()
    check_event(events, 0, whole, strain.d2min, strain.gradient, cell, origin)


@pytest.mark.parametrize("start", [0.0, 0.3, 0.55, 0.8])
def test_a_cluster_that_percolates_is_taken_around_its_circular_mean(start, device):
    """A ring around the second cell vector that is thickest at `start`, and straddles a face."""
    along = np.concatenate([np.arange(-19.5, 20) / 40, np.linspace(-0.1, 0.2, 30)])
    fractions = np.column_stack([0.02 * np.sin(70 * along), start + along, np.full(70, 0.3)])
    strain = made_up_strain(70, 3)
    events = amorpha.find_events(
        wrapped(ORIGIN + fractions @ CELL), strain, 0, cutoff=1, cell=CELL, origin=ORIGIN,
        device=device,
    )  # fmt: skip
    assert_array_equal(events.percolates, [[False, True, False]])
    middle = np.angle(np.exp(2j * np.pi * fractions[:, 1]).sum()) / (2 * np.pi)
    fractions[:, 1] -= np.round(fractions[:, 1] - middle)
    check_event(events, 0, ORIGIN + fractions @ CELL, strain.d2min, strain.gradient)


def test_a_thin_cell_and_an_open_axis(device):
    positions = np.array([[9.8, -50, 0.1], [0.4, -50, 0.3], [5, 70, 0.2]])
    options = {"cell": [10, 10, 0.5], "periodic": [True, False, True], "device": device}
    events = amorpha.find_events(positions, made_up_strain(3, 3), 0, cutoff=0.8, **options)
    assert_allclose(events.centers, [[0.1, -50, 0.2], [5, 70, 0.2]], atol=1e-12)
    assert_array_equal(events.percolates, [[False, False, True]] * 2)


def walked(bonds, members, positions):
    """A cluster's positions in one piece, by a walk along its bonds; and whether loops wind."""
    whole, winds = {members[0]: positions[members[0]]}, False
    for i in (queue := [members[0]]):
        for k in range(bonds.offsets[i], bonds.offsets[i + 1]):
            if (j := bonds.j[k]) in whole:
                winds |= not np.allclose(whole[j], whole[i] + bonds.vectors[k])
            elif j in members:
                whole[j] = whole[i] + bonds.vectors[k]
                queue.append(j)
    return np.array([whole[i] for i in members]), winds


@pytest.mark.parametrize("name", ["ka3d", "glass2d"])
@pytest.mark.parametrize("share", [0.1, 0.7])
def test_a_real_run(name, share, device):
    frames = amorpha.read(DATA / f"{name}.main.dump")
    frame = frames[2]
    strain = amorpha.local_strain(frames[1], frame, cutoff=1.5)
    threshold = np.quantile(strain.d2min, 1 - share)
    events = amorpha.find_events(frame, strain, threshold, cutoff=1.3, device=device)
    assert_array_equal(
        events.labels, amorpha.find_clusters(frame, strain, threshold, cutoff=1.3)[0]
    )
    assert events.percolates[0].any() or share < 0.5
    bonds = amorpha.neighbor_list(frame, cutoff=1.3)
    for k in range(len(events)):
        rows = np.flatnonzero(events.labels == k + 1)
        whole, winds = walked(bonds, rows, frame.positions)
        assert events.percolates[k].any() == winds
        if not winds:
            fits = strain.d2min[rows], strain.gradient[rows]
            check_event(events, k, whole, *fits, frame.cell, frame.origin)
    shuffled = strain.matched_to(frames[0])
    again = amorpha.find_events(frame, shuffled, threshold, cutoff=1.3, threads=1)
    for field, values in vars(events).items():
        assert_array_equal(getattr(again, field), values)


@pytest.mark.parametrize("rule", [{"nearest": 3}, {"voronoi": True}])
def test_other_neighbors_join_a_blob_across_a_corner(rule, device):
    sites = np.indices((14, 14)).reshape(2, -1).T - 6.5
    sites += np.random.default_rng(3).uniform(-0.1, 0.1, sites.shape)
    distances = np.linalg.norm(sites, axis=1)
    strain, inside = made_up_strain(196, 2), distances < 5
    options = {"field": distances, "below": True, "cell": 14, "device": device}
    events = amorpha.find_events(sites % 14, strain, 5, **rule, **options)
    fits = strain.d2min[inside], strain.gradient[inside]
    check_event(events, 0, sites[inside], *fits, 14 * np.eye(2), 0)


def test_the_axis_of_simple_shear_and_of_none():
    before = np.random.default_rng(2).uniform(0, 6, (200, 2))
    for shear, axis in [(1e-6, [0.5**0.5] * 2), (-1e-6, [0.5**0.5, -(0.5**0.5)]), (0, [0, 0])]:
        strain = made_up_strain(200, 2)
        strain.gradient[:] = [[1, shear], [0, 1]]
        events = amorpha.find_events(before, strain, 0, cutoff=1.5, cell=6)
        assert_allclose(events.axes, [axis], atol=1e-6)
        assert_allclose(events.deviatoric_strain, abs(shear) / 2)


def test_another_field_and_low_values(convert):
    positions = np.arange(10.0)[:, None] * [1, 0]
    strain, order = made_up_strain(10, 2), np.array([0, 5, 5, 1, 1, 1, 5, np.nan, 5, 0])
    options = {"cutoff": 1.1, "cell": 10, "field": convert(order)}
    low = amorpha.find_events(convert(positions), strain, 2, below=True, **options)
    assert low.labels.tolist() == [2, 0, 0, 1, 1, 1, 0, 0, 0, 2]
    assert_allclose(low.centers.tolist(), [[4, 0], [9.5, 0]])
    assert amorpha.find_events(positions, strain, 2, **options).sizes.tolist() == [2, 1, 1]


def test_no_event_and_the_table():
    pytest.importorskip("pandas")
    positions, strain = np.eye(3), made_up_strain(3, 3)
    none, one = (amorpha.find_events(positions, strain, t, cutoff=2, cell=9) for t in (5, 0))
    assert none.centers.shape == (0, 3)
    assert len(none.to_pandas()) == 0
    assert " ".join(one.to_pandas()) == (
        "event size x y z gyration_radius sum_d2min max_d2min deviatoric_strain "
        "axis_x axis_y axis_z percolates"
    )


def test_refusals():
    with pytest.raises(ValueError, match="must be a LocalStrain"):
        amorpha.find_events(np.eye(3), np.ones(3), 0, cutoff=2, cell=9)
    with pytest.raises(ValueError, match=r"gradients have the shape \(3, 2, 2\)"):
        amorpha.find_events(np.eye(3), made_up_strain(3, 2), 0, cutoff=2, cell=9)
