"""Neighbours, Voronoi cells and bond order, against OVITO, freud, SciPy and closed forms."""

import itertools

import numpy as np
import pytest
from scipy.spatial import ConvexHull, HalfspaceIntersection, KDTree
from scipy.spatial.transform import Rotation
from scipy.special import sph_harm_y
from support import DATA, dump_frame, read_csv, run

import amorpha

TRICLINIC = np.array([[9.0, 0, 0], [3.0, 8.0, 0], [-2.0, 1.5, 10.0]])
CUBIC = np.eye(3)
HEXAGONAL = np.diag([1, 3**0.5, (8 / 3) ** 0.5])
#: The unit cell, its sites, and the faces with 3 to 7 edges.
LATTICES = {
    "sc": (CUBIC, [[0, 0, 0]], [0, 6, 0, 0, 0]),
    "bcc": (CUBIC, [[0, 0, 0], [0.5, 0.5, 0.5]], [0, 6, 0, 8, 0]),
    "fcc": (CUBIC, [[0, 0, 0], [0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]], [0, 12, 0, 0, 0]),
    "hcp": (
        HEXAGONAL,
        [[0, 0, 0], [0.5, 0.5, 0], [0.5, 1 / 6, 0.5], [0, 2 / 3, 0.5]],
        [0, 12, 0, 0, 0],
    ),
    "square": (np.eye(2), [[0, 0]], [4]),
    "triangular": (HEXAGONAL[:2, :2], [[0, 0], [0.5, 0.5]], [6]),
}


def lattice(name, repeats, spacing=3.615):
    unit, sites, _ = LATTICES[name]
    corners = np.array([*itertools.product(range(repeats), repeat=len(unit))])
    fractions = (corners[:, None] + np.array(sites)).reshape(-1, len(unit))
    return spacing * fractions @ unit, spacing * repeats * unit


def gas(count, cell, seed=0):
    return np.random.default_rng(seed).random((count, len(cell))) @ cell


def by_ovito(positions, cell, radii=None, periodic=(True,) * 3, **thresholds):
    data = pytest.importorskip("ovito.data").DataCollection()
    data.create_cell(np.column_stack([cell.T, np.zeros(3)]), pbc=periodic)
    data.create_particles(count=len(positions)).create_property("Position", data=positions)
    if radii is not None:
        data.particles_.create_property("Radius", data=radii)
    modifier = pytest.importorskip("ovito.modifiers").VoronoiAnalysisModifier
    data.apply(modifier(compute_indices=True, use_radii=radii is not None, **thresholds))
    names = "Atomic Volume", "Coordination", "Voronoi Index"
    volume, faces, index = (np.array(data.particles[name]) for name in names)
    return volume, faces, index[:, 2:7]


@pytest.mark.parametrize("radical", [False, True])
@pytest.mark.parametrize("least", [{}, {"min_face": 0.05}, {"min_edge": 0.1}])
def test_cells_are_ovitos(device, radical, least):
    positions = gas(800, TRICLINIC)
    # OVITO refuses hidden cells, which these radii cannot make.
    gaps = amorpha.neighbor_list(positions, cell=TRICLINIC, nearest=1).distances
    radii = (
        np.floor(gaps * np.random.default_rng(1).uniform(10, 100, 800)) / 128 if radical else None
    )
    cells = amorpha.voronoi(positions, cell=TRICLINIC, radii=radii, device=device, **least)
    thresholds = {f"{name[4:]}_threshold": value for name, value in least.items()}
    volume, faces, index = by_ovito(positions, TRICLINIC, radii, **thresholds)
    np.testing.assert_allclose(cells.volume, volume, atol=1e-11)
    np.testing.assert_array_equal(cells.faces, faces)
    np.testing.assert_array_equal(cells.voronoi_index, index)
    assert cells.valid.all()


def test_radical_cells_hold_the_points_of_least_power_and_may_be_hidden(device):
    cell = np.diag([9.0, 7.0])
    positions, radii = gas(150, cell), np.random.default_rng(1).uniform(0, 0.9, 150)
    with pytest.warns(amorpha.InputWarning, match="particles that larger ones hide"):
        cells = amorpha.voronoi(positions, cell=cell, radii=radii, device=device)
    # A further coordinate turns the power into a squared distance.
    lifted = KDTree(np.column_stack([positions, np.sqrt(1 - radii**2)]), boxsize=[9, 7, 99])
    pixels = np.indices((900, 700, 1)).reshape(3, -1).T / 100
    areas = np.bincount(lifted.query(pixels)[1], minlength=150) / 1e4
    np.testing.assert_allclose(cells.volume, areas, atol=5e-3)
    assert (cells.volume == 0).sum() > 20
    np.testing.assert_array_equal(cells.faces == 0, cells.volume == 0)


def test_open_faces_bound_the_cells_and_make_them_invalid(device):
    cell, periodic = np.diag([9.0, 8.0, 10.0]), (True, False, False)
    positions = gas(800, cell)
    cells = amorpha.voronoi(positions, cell=cell, periodic=periodic, device=device)
    np.testing.assert_allclose(
        cells.volume, by_ovito(positions, cell, None, periodic)[0], atol=1e-11
    )
    wider = amorpha.voronoi(
        positions, cell=3 * cell - np.diag([18, 0, 0]), origin=(0, -8, -10), periodic=periodic
    )
    np.testing.assert_array_equal(cells.valid, np.abs(wider.volume - cells.volume) < 1e-11)
    bare = amorpha.voronoi(positions, periodic=False, device=device)
    assert bare.volume.sum() == pytest.approx(np.ptp(positions, axis=0).prod(), rel=1e-12)


@pytest.mark.filterwarnings("ignore::amorpha.InputWarning")
def test_volumes_fill_any_cell(device):
    """Thin, leaning, partly open, in any unit, with twins and hidden cells."""
    for seed in range(150):
        random = np.random.default_rng(seed)
        dimension, count = random.choice([2, 3]), random.choice([1, 2, 7, 40, 200])
        leans = np.eye(dimension) + np.tril(random.uniform(-2, 2, (dimension, dimension)), -1)
        cell = leans * 10 ** (random.uniform(-1, 1.5, dimension) + random.choice([0, -9, 6]))
        periodic, fractions = random.random(dimension) < 0.6, random.random((count, dimension))
        if seed % 3 == 0:
            fractions = np.floor(4 * fractions) / 4 + 0.125
        else:
            fractions += periodic * random.integers(-3, 4, fractions.shape)
        positions = fractions @ cell
        volume = np.linalg.det(cell)
        radii = 2 * random.random(count) * (volume / count) ** (1 / dimension) if seed % 2 else None
        cells = amorpha.voronoi(positions, cell=cell, periodic=periodic, radii=radii, device=device)
        assert cells.volume.sum() / volume == pytest.approx(1, rel=1e-8), seed


@pytest.mark.filterwarnings("ignore::amorpha.InputWarning")
@pytest.mark.parametrize("dimension", [2, 3])
def test_an_atom_on_both_faces_of_a_leaning_cell_coincides_with_itself(device, dimension):
    cell = TRICLINIC[:dimension, :dimension] * np.pi
    fractions = np.random.default_rng(5).random((400, dimension))
    faces = np.eye(dimension)[np.arange(60) % dimension]
    fractions[:60] *= 1 - faces
    positions = np.vstack([fractions, fractions[:60] + faces]) @ cell
    is_single = np.r_[np.arange(400) >= 60, np.zeros(60, bool)]
    cells = amorpha.voronoi(positions, cell=cell, device=device)
    np.testing.assert_array_equal(cells.valid, is_single)
    alone = amorpha.voronoi(positions[:400], cell=cell, device=device)
    shared = cells.volume[:400] + np.r_[cells.volume[400:], np.zeros(340)]
    np.testing.assert_allclose(shared, alone.volume, rtol=1e-9)
    for rule in ({"nearest": 6}, {"cutoff": 9.0}):
        found = amorpha.order(positions, cell=cell, device=device, **rule)
        np.testing.assert_array_equal(found.valid, is_single)


@pytest.mark.parametrize("name", LATTICES)
@pytest.mark.parametrize("repeats", [1, 2, 5])
@pytest.mark.parametrize("digits", [17, 14, 12, 10, 8, 6, "float32"])
def test_lattices_have_their_own_faces_however_they_were_rounded(device, name, repeats, digits):
    positions, cell = lattice(name, repeats)
    if len(cell) == 3:
        turn = Rotation.random(random_state=3).as_matrix()
    else:
        turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    exact, cell = (positions + 0.123) @ turn, cell @ turn
    if digits == "float32":
        positions = exact.astype(np.float32)
    else:
        positions = np.char.mod(f"%.{digits}g", exact).astype(float)
    cells = amorpha.voronoi(positions, cell=cell, device=device)
    expected = LATTICES[name][2]
    assert (cells.faces == sum(expected)).all()
    assert len(cell) == 2 or (cells.voronoi_index == expected).all()
    assert cells.volume.sum() == pytest.approx(np.linalg.det(cell), rel=1e-10)


def test_a_rounded_crystal_in_a_glass_keeps_its_faces(device):
    sites, cell = lattice("hcp", 8)
    distances = np.linalg.norm(sites - cell.sum(axis=0) / 2, axis=1)
    noise = np.random.default_rng(0).normal(0, 0.5, sites.shape) * (distances > 10)[:, None]
    positions = np.char.mod("%g", sites + noise).astype(float)
    cells = amorpha.voronoi(positions, cell=cell, device=device)
    assert (cells.voronoi_index[distances < 4.5] == [0, 12, 0, 0, 0]).all()
    glass = distances > 12
    np.testing.assert_array_equal(cells.faces[glass], by_ovito(positions, cell)[1][glass])


def test_a_free_surface_does_not_count_whatever_the_room_above(device):
    sites, cell = lattice("fcc", 6, spacing=1.5)
    positions = sites + np.random.default_rng(0).normal(0, 0.1, sites.shape) + 0.4
    bulk = amorpha.voronoi(positions, cell=cell).volume.mean()
    found = []
    for height in (20, 2000):
        tall = np.diag([9, 9, height])
        cells = amorpha.voronoi(positions, cell=tall, periodic=(1, 1, 0), device=device)
        found.append(cells.valid)
        assert cells.volume[cells.valid].mean() == pytest.approx(bulk, rel=0.02)
        with pytest.warns(amorpha.InputWarning, match="reach far into empty space"):
            assert amorpha.voronoi(positions, cell=tall, device=device).valid.all()
        with pytest.warns(amorpha.InputWarning, match="no bond order"):
            order = amorpha.order(positions, cell=tall, voronoi=True, device=device)
        bonds = amorpha.neighbor_list(positions, cell=tall, voronoi=True)
        assert not order.valid[bonds.i[bonds.distances > 8]].any()
        assert order.valid[(sites[:, 2] > 1) & (sites[:, 2] < 7)].all()
    np.testing.assert_array_equal(*found)


def hull_of(row, positions, cell, radii, images):
    shifts = np.array([*itertools.product(*(range(-k, k + 1) for k in images))]) @ cell
    bonds = (positions[None] + shifts[:, None] - positions[row]).reshape(-1, len(cell))
    squares = (bonds**2).sum(axis=1)
    offsets = (squares + radii[row] ** 2 - np.tile(radii, len(shifts)) ** 2) / 2
    planes = np.column_stack([bonds, -offsets])[squares > 0]
    found = HalfspaceIntersection(planes, np.zeros(len(cell)))
    return ConvexHull(found.intersections).volume, len(set(np.concatenate(found.dual_facets)))


def droplet(count, box, dimension):
    points = np.random.default_rng(4).uniform(-4, 4, (count, dimension))
    return points[np.linalg.norm(points, axis=1) < 4] % box, box * np.eye(dimension)


def around_a_large_one():
    """Over a thousand small particles touch one large one."""
    random = np.random.default_rng(5)
    directions = random.normal(size=(1500, 3))
    shell = directions / np.linalg.norm(directions, axis=1)[:, None] * 10.5
    positions = np.vstack([[0, 0, 0], shell + random.normal(0, 0.002, shell.shape)])
    return positions, 25 * np.eye(3), np.r_[10, np.full(1500, 0.5)]


AWKWARD = {
    "thin": (gas(60, np.diag([0.2, 9, 9])), np.diag([0.2, 9, 9]), None, (3, 1, 1)),
    "leaning": (
        gas(5, TRICLINIC),
        np.array([[1, 0, 0], [3, 1, 0], [0, -2, 1]]) @ TRICLINIC,
        None,
        (14, 5, 2),
    ),
    "slab": (gas(200, np.diag([6, 6, 5])), np.diag([6, 6, 3000.0]), None, (2, 2, 1)),
    "droplet": (*droplet(600, 1e4, 3), None, (1, 1, 1)),
    "disc": (*droplet(300, 1e4, 2), None, (1, 1)),
    "plane": (gas(200, TRICLINIC[:2, :2]), TRICLINIC[:2, :2], None, (1, 1)),
    "large": (*around_a_large_one(), (1, 1, 1)),
}


@pytest.mark.filterwarnings("ignore:.*far into empty space")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_cells_are_those_of_qhull(device, name):
    positions, cell, radii, images = AWKWARD[name]
    cells = amorpha.voronoi(positions, cell=cell, radii=radii, device=device)
    assert cells.volume.sum() == pytest.approx(np.linalg.det(cell), rel=1e-9)
    sizes = np.zeros(len(positions)) if radii is None else radii
    for row in {*range(5), *np.argsort(cells.volume)[-3:], np.argmax(cells.faces)}:
        volume, faces = hull_of(row, positions, cell, sizes, images)
        assert cells.volume[row] == pytest.approx(volume, rel=1e-7)
        assert cells.faces[row] == faces
    bonds = amorpha.neighbor_list(
        positions,
        cell=cell,
        voronoi=True,
        diameters=None if radii is None else 2 * radii,
        device=device,
    )
    np.testing.assert_array_equal(np.diff(bonds.offsets), cells.faces)
    units = bonds.vectors / bonds.distances[:, None]
    closure = np.add.reduceat(bonds.areas[:, None] * units, bonds.offsets[:-1])
    assert (
        np.abs(closure).max(axis=1) < 1e-8 * np.add.reduceat(bonds.areas, bonds.offsets[:-1])
    ).all()


def test_the_first_of_two_particles_in_one_place_takes_the_cell(device):
    positions = gas(100, TRICLINIC)
    alone = amorpha.voronoi(positions, cell=TRICLINIC)
    cells = amorpha.voronoi(np.vstack([positions, positions[7]]), cell=TRICLINIC, device=device)
    np.testing.assert_allclose(cells.volume, [*alone.volume, 0], atol=1e-12)
    assert np.flatnonzero(~cells.valid).tolist() == [7, 100]


def test_voronoi_neighbors_and_areas_are_freuds(device):
    freud = pytest.importorskip("freud")
    positions = gas(500, TRICLINIC)
    bonds = amorpha.neighbor_list(positions, cell=TRICLINIC, voronoi=True, device=device)
    box = freud.Box.from_matrix(TRICLINIC.T)
    theirs = freud.locality.Voronoi().compute((box, positions - TRICLINIC.sum(axis=0) / 2)).nlist
    ours, expected = np.zeros((2, 500, 500))
    np.add.at(ours, (bonds.i, bonds.j), bonds.areas)
    np.add.at(expected, (theirs.query_point_indices, theirs.point_indices), theirs.weights)
    np.testing.assert_allclose(ours, expected, atol=2e-4)
    np.testing.assert_allclose(
        bonds.vectors,
        positions[bonds.j] - positions[bonds.i] + bonds.shifts @ TRICLINIC,
        atol=1e-12,
    )
    half = amorpha.neighbor_list(positions, cell=TRICLINIC, voronoi=True, half=True, device=device)
    np.testing.assert_array_equal(half.areas, bonds.areas[bonds.i < bonds.j])


def clumps():
    """Densities 10⁹ apart, across the corner of a vast box."""
    random = np.random.default_rng(6)
    parts = [random.normal(0, size, (700, 3)) for size in (1e-3, 1, 1e3)]
    return np.vstack(parts) % 1e5, 1e5


@pytest.mark.parametrize("count", [1, 12, 200])
@pytest.mark.parametrize(
    ("positions", "box"),
    [(gas(900, 9 * np.eye(d)), 9.0) for d in (1, 2, 3, 4)]
    + [clumps(), (gas(700, TRICLINIC), None)],
    ids=["1D", "2D", "3D", "4D", "clumps", "open"],
)
def test_the_nearest_are_those_of_a_kd_tree(device, positions, box, count):
    bonds = amorpha.neighbor_list(
        positions, cell=box, periodic=box is not None, nearest=count, device=device
    )
    distances, rows = KDTree(positions, boxsize=box).query(positions, count + 1)
    np.testing.assert_allclose(bonds.distances.reshape(-1, count), distances[:, 1:], atol=1e-10)
    np.testing.assert_array_equal(bonds.j.reshape(-1, count), rows[:, 1:])


def test_the_nearest_in_a_small_cell_are_images(device):
    cell = np.array([[0.3, 0, 0], [1.0, 2.0, 0], [0.5, 0.7, 3.0]])
    positions = gas(3, cell)
    bonds = amorpha.neighbor_list(positions, cell=cell, nearest=60, device=device)
    within = amorpha.neighbor_list(positions, cell=cell, cutoff=6.0)
    for row in range(3):
        expected = np.sort(within.distances[within.i == row])[:60]
        np.testing.assert_allclose(bonds.distances[bonds.i == row], expected, atol=1e-12)
    few = amorpha.neighbor_list(positions, periodic=False, nearest=60, device=device)
    assert few.offsets.tolist() == [0, 2, 4, 6]


def by_direct_sum(bonds, degree, weights):
    x, y, z = (bonds.vectors / bonds.distances[:, None]).T
    orders = np.arange(-degree, degree + 1)[:, None]
    terms = weights * sph_harm_y(degree, orders, np.arccos(z), np.arctan2(y, x))
    starts = bonds.offsets[:-1]
    own = np.add.reduceat(terms, starts, axis=1) / np.add.reduceat(weights, starts)
    mean = (own + np.add.reduceat(own[:, bonds.j], starts, axis=1)) / (np.diff(bonds.offsets) + 1)
    return [np.sqrt(4 * np.pi / (2 * degree + 1) * (abs(q) ** 2).sum(axis=0)) for q in (own, mean)]


@pytest.mark.parametrize("rule", [{"cutoff": 2.0}, {"nearest": 12}, {"voronoi": True}])
def test_order_is_the_direct_sum(device, rule):
    positions, degrees = gas(600, TRICLINIC), [1, 3, 4, 6, 12, 24]
    bonds = amorpha.neighbor_list(positions, cell=TRICLINIC, **rule)
    weighted = "voronoi" in rule
    options = {"cell": TRICLINIC, "degrees": degrees, "weighted": weighted, "device": device}
    order = amorpha.order(positions, **rule, **options)
    alone = amorpha.order(positions, outputs="q", **rule, **options)
    assert list(alone) == [*(f"q{degree}" for degree in degrees), "neighbors", "valid"]
    for degree in degrees:
        q, mean = by_direct_sum(bonds, degree, bonds.areas if weighted else np.ones(len(bonds.i)))
        np.testing.assert_allclose(order[f"q{degree}"], q, atol=1e-12)
        np.testing.assert_allclose(order[f"q{degree}_average"], mean, atol=1e-12)
        np.testing.assert_array_equal(alone[f"q{degree}"], order[f"q{degree}"])
    np.testing.assert_array_equal(order.neighbors, np.diff(bonds.offsets))


@pytest.mark.parametrize("degree", [2, 4, 6, 8, 12, 20])
@pytest.mark.parametrize("average", [False, True])
def test_w_is_freuds(device, degree, average):
    freud = pytest.importorskip("freud")
    positions = gas(300, TRICLINIC)
    peer = freud.order.Steinhardt(degree, average=average, wl=True, wl_normalize=True)
    system = freud.Box.from_matrix(TRICLINIC.T), positions - TRICLINIC.sum(axis=0) / 2
    order = amorpha.order(positions, cell=TRICLINIC, nearest=12, degrees=degree, device=device)
    expected = peer.compute(system, {"num_neighbors": 12}).particle_order
    np.testing.assert_allclose(order[f"w{degree}" + "_average" * average], expected, atol=2e-5)


def test_order_of_the_usual_clusters(device):
    """Steinhardt, Nelson and Ronchetti's values."""
    for name, expected in {
        "fcc": [0.190941, 0.574524, -0.159317, -0.013161],
        "hcp": [0.097222, 0.484762, 0.134097, -0.012442],
    }.items():
        positions, cell = lattice(name, 1)
        order = amorpha.order(positions, cell=cell, nearest=12, device=device)
        found = [order.q4[0], order.q6[0], order.w4[0], order.w6[0]]
        np.testing.assert_allclose(found, expected, atol=1e-6)
    golden = (1 + 5**0.5) / 2
    shell = [np.roll([0, a, b * golden], k) for a in (-1, 1) for b in (-1, 1) for k in range(3)]
    order = amorpha.order(np.array([[0, 0, 0], *shell]), periodic=False, nearest=12, device=device)
    found = [order.q4[0], order.q6[0], order.w4[0], order.w6[0]]
    np.testing.assert_allclose(found, [0, 0.663325, 0, -0.169754], atol=1e-6)


def test_psi_and_its_angle_with_an_open_edge(device):
    positions = gas(400, 20 * np.eye(2))
    options = {"periodic": False, "voronoi": True, "device": device}
    bonds, order = amorpha.neighbor_list(positions, **options), amorpha.order(positions, **options)
    phases = np.exp(6j * np.arctan2(*bonds.vectors.T[::-1]))
    valid = amorpha.voronoi(positions, periodic=False).valid
    psi = valid * np.add.reduceat(phases, bonds.offsets[:-1]) / np.diff(bonds.offsets)
    np.testing.assert_array_equal(order.valid, valid)
    np.testing.assert_allclose(order.psi6 * np.exp(1j * order.psi6_angle), psi, atol=1e-14)
    sums, counts = (v + np.add.reduceat(v[bonds.j], bonds.offsets[:-1]) for v in (psi, 1 * valid))
    np.testing.assert_allclose(
        order.psi6_average[valid], abs(sums[valid] / counts[valid]), atol=1e-14
    )


@pytest.mark.parametrize("rule", [{"nearest": 14}, {"voronoi": True}])
@pytest.mark.parametrize("neighbors_from", ["reference", "current"])
def test_strain_over_these_neighbors_is_the_least_squares_fit(device, rule, neighbors_from):
    random = np.random.default_rng(7)
    before = gas(500, TRICLINIC)
    shear = np.array([[1, 0, 0], [0.1, 1, 0], [0, 0, 1.0]])
    after = before @ shear + random.normal(0, 0.03, before.shape)
    frames = (before, TRICLINIC), (after, TRICLINIC @ shear)
    positions, cell = frames[neighbors_from == "current"]
    bonds = amorpha.neighbor_list(positions, cell=cell, **rule)
    old, new = (x[bonds.j] - x[bonds.i] + bonds.shifts @ c for x, c in frames)
    expected = [
        np.linalg.lstsq(old[bonds.i == row], new[bonds.i == row])[1].sum() for row in range(500)
    ]
    options = {"normalize": "sum", "neighbors_from": neighbors_from, "device": device}
    reference = amorpha.StrainReference(before, cell=TRICLINIC, **rule, **options)
    uses = [reference.local_strain(after, cell=TRICLINIC @ shear) for _ in range(9)]
    np.testing.assert_allclose(uses[0].d2min, expected, atol=1e-11)
    np.testing.assert_array_equal(uses[-1].gradient, uses[0].gradient)


def test_a_bond_from_either_end_joins_a_cluster(device):
    positions = np.array([[0.0, 0], [1, 0], [3, 0], [7, 0], [20, 0], [21, 0]])
    for mirror in (1, -1):
        clusters = amorpha.find_clusters(
            mirror * positions, np.ones(6), 0, nearest=1, periodic=False, device=device
        )
        assert clusters.sizes.tolist() == [4, 2]


def test_results_stay_with_their_library(convert):
    positions = gas(300, TRICLINIC)
    cells, order = (
        amorpha.voronoi(convert(positions), cell=TRICLINIC, radii=convert(np.full(300, 0.4))),
        amorpha.order(convert(positions), cell=TRICLINIC, voronoi=True),
    )
    assert type(cells.voronoi_index) is type(order.q6) is type(convert(positions))
    assert cells.to_pandas().equals(
        amorpha.voronoi(positions, cell=TRICLINIC, radii=np.full(300, 0.4)).to_pandas()
    )
    assert order.to_pandas().equals(
        amorpha.order(positions, cell=TRICLINIC, voronoi=True).to_pandas()
    )


@pytest.mark.parametrize("name", ["ka3d", "glass2d"])
def test_the_commands_write_what_the_functions_give(device, tmp_path, name):
    path, output = DATA / f"{name}.main.dump", tmp_path / "out.csv"
    frame = amorpha.read(path)[1]
    for flags, expected in [
        (
            ["voronoi", "--radii", "1=0.5,2=0.44", "--min-edge", 0.05],
            amorpha.voronoi(frame, radii={1: 0.5, 2: 0.44}, min_edge=0.05),
        ),
        (["order", "--nearest", 8], amorpha.order(frame, nearest=8)),
        (
            ["order", "--voronoi", "--weighted", "--degrees", 5],
            amorpha.order(frame, voronoi=True, weighted=True, degrees=5),
        ),
    ]:
        output.unlink(missing_ok=True)
        run(*flags, path, "--frames", 1, "--digits", 17, "--device", device, "-o", output)
        table, columns = read_csv(output), expected.to_pandas()
        shared = [column for column in columns if column in table.dtype.names]
        assert len(shared) >= 3
        for column in shared:
            np.testing.assert_array_equal(table[column], columns[column])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["order"], "--nearest K or --voronoi"),
        (["order", "--nearest", 12, "--cutoff", 1], "--nearest excludes --cutoff"),
        (["strain", "--voronoi", "--nearest", 12], "--voronoi excludes --nearest"),
        (["order", "--nearest", 201], "must be 1 to 200"),
        (["order", "--nearest", 12, "--weighted"], "--weighted needs --voronoi"),
        (["voronoi", "--radical"], "needs a column named 'diameter' or 'radius'"),
        (["voronoi", "--radii", "1=0.5"], "needs the particles' types"),
        (["voronoi", "--radii", "c_r"], "call it radius with --rename"),
    ],
)
def test_refusals_of_the_commands(tmp_path, flags, message):
    (tmp_path / "in.dump").write_text(2 * dump_frame(gas(50, TRICLINIC), TRICLINIC))
    status = 1 if "--radical" in flags or "1=0.5" in flags else 2
    assert (
        message
        in run(*flags, tmp_path / "in.dump", "-o", tmp_path / "out.csv", status=status).stderr
    )


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        (amorpha.order, {}, "give one of cutoff, nearest and voronoi"),
        (amorpha.order, {"nearest": 0}, "at least 1"),
        (amorpha.order, {"nearest": 6, "degrees": 25}, "from 1 to 24"),
        (amorpha.order, {"voronoi": "radical"}, "diameters make the cells radical"),
        (amorpha.neighbor_list, {"nearest": 6, "half": True}, "not mutual"),
        (amorpha.voronoi, {"radical": True}, "need radii"),
        (amorpha.voronoi, {"radii": np.full(50, np.nan)}, "row 0 is negative or not finite"),
        (amorpha.voronoi, {"radii": {1: 0.5}, "types": np.arange(50) % 2}, "none for type 0"),
        (amorpha.voronoi, {"min_face": -1}, "must be 0 or more"),
    ],
)
def test_refusals_of_the_functions(call, options, message):
    with pytest.raises(ValueError, match=message):
        call(gas(50, TRICLINIC), cell=TRICLINIC, **options)
