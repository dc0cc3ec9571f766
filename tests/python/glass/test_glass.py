"""amorpha.glass against sums over particles and pairs."""

import itertools

import numpy as np
import pytest
from scipy.special import ive
from support import DATA

import amorpha
from amorpha import glass

# Most of the values here are uncorrelated.
pytestmark = pytest.mark.filterwarnings("ignore:the correlation length is only")

FRAME = amorpha.read(DATA / "glass2d.gsd")[0]
CELLS = {
    2: np.array([[9.0, 1.0], [-3.0, 7.0]]),
    3: np.array([[5.0, 0.0, 0.5], [2.0, 6.0, 0.0], [-1.0, 1.5, 4.0]]),
}


def sample(dimension, count=60, seed=0):
    """Positions within a cell or two of the cell, and values."""
    random = np.random.default_rng(seed)
    cell = CELLS[dimension]
    return random.uniform(-1, 2, (count, dimension)) @ cell, cell, random.normal(2, 1, count)


def lattice_vectors(cell, qmax):
    reach = [int(qmax * np.linalg.norm(edge) / (2 * np.pi)) + 1 for edge in cell]
    indices = np.array(list(itertools.product(*(range(-h, h + 1) for h in reach))))
    q = 2 * np.pi * indices @ np.linalg.inv(cell).T
    return q[indices.any(axis=1) & (np.linalg.norm(q, axis=1) <= qmax)]


def direct(q, positions, weights=1.0):
    return (np.exp(-1j * q @ positions.T) * weights).sum(axis=1)


def indices_of(q, cell):
    indices = q @ cell.T / (2 * np.pi)
    np.testing.assert_allclose(indices, indices.round(), atol=1e-9)
    return sorted(map(tuple, indices.round().astype(int).tolist()))


@pytest.mark.parametrize("tolerance", [0.1, 1e-3, 1e-6, 1e-9, 1e-12])
@pytest.mark.parametrize(("dimension", "qmax"), [(2, 40.0), (3, 16.0)])
def test_modes_meet_the_tolerance(dimension, qmax, tolerance, device):
    positions, cell, weights = sample(dimension)
    options = {"tolerance": tolerance, "device": device}
    q, amplitude = glass.density_modes(positions, cell, qmax, weights=weights, **options)
    error = np.abs(amplitude - direct(q, positions, weights))
    assert error.max() <= tolerance * np.linalg.norm(weights) * 1.5
    # Nothing averages out for one particle.
    q, amplitude = glass.density_modes(positions[:1], cell, qmax, **options)
    assert np.abs(amplitude - direct(q, positions[:1])).max() <= tolerance


@pytest.mark.parametrize("dimension", [2, 3])
def test_modes_are_all_of_the_lattice_in_any_basis(dimension, device):
    positions, cell, _ = sample(dimension)
    leaning = cell.copy()
    leaning[1] += 40 * cell[0]
    for basis in (cell, leaning, cell[::-1]):
        q, amplitude = glass.density_modes(positions.astype("float32"), basis, 9.0, device=device)
        assert indices_of(q, cell) == indices_of(lattice_vectors(cell, 9.0), cell)
        np.testing.assert_array_equal(q[::-1], -q)
        np.testing.assert_allclose(amplitude, direct(q, positions.astype("float32")), atol=1e-5)


def test_modes_at_the_ends_of_their_range(device):
    positions, cell, _ = sample(2)
    assert glass.density_modes(positions, cell, 0.1, device=device).q.shape == (0, 2)
    assert not glass.density_modes(np.empty((0, 2)), cell, 3.0, device=device).amplitude.any()
    assert len(glass.density_modes(positions, [2 * np.pi] * 2, 5.0, device=device).q) == 80
    q, amplitude = glass.density_modes(positions, cell, 2.0, tolerance=1e-13, device=device)
    np.testing.assert_allclose(amplitude, direct(q, positions), rtol=0, atol=2e-12)


def test_more_particles_than_one_batch(device):
    positions, cell, weights = sample(2, 2**20 + 1000)
    q, found = glass.density_modes(
        positions, cell, 1, weights=weights, tolerance=1e-3, device=device
    )
    np.testing.assert_allclose(found[:2], direct(q[:2], positions, weights), atol=3)


@pytest.mark.parametrize("plane", [None, "xy", "yz"])
def test_structure_factors_of_frames_whose_cell_changes(plane, device):
    frames = list(amorpha.read(DATA / "ka3d.main.dump")[1::2])
    qmax, bins = 4.0, 5
    found = glass.structure_factor(
        frames, qmax=qmax, bins=bins, plane=plane, partial=True, device=device
    )
    q = [lattice_vectors(frame.cell, qmax) for frame in frames]
    f = {
        kind: np.concatenate(
            [
                direct(k, frame.positions[frame.types == kind])
                for k, frame in zip(q, frames, strict=True)
            ]
        )
        for kind in (1, 2)
    }
    q = np.concatenate(q)
    if plane is None:
        places, edges = np.linalg.norm(q, axis=1)[:, None], [np.linspace(0, qmax, bins + 1)]
    else:
        axes = ["xyz".index(axis) for axis in plane]
        places = q[:, [*axes, 3 - sum(axes)]] * bins / qmax
        edges = [np.arange(-bins - 0.5, bins + 1)] * 2 + [[-0.5, 0.5]]

    def sums(weights):
        return np.histogramdd(places, edges, weights=weights)[0].squeeze()

    counts = sums(None)
    np.testing.assert_array_equal(found.modes, counts)
    counts[counts == 0] = np.nan
    n = len(frames[0])
    np.testing.assert_allclose(found.total, sums(abs(f[1] + f[2]) ** 2) / n / counts, atol=1e-6)
    for a, b in itertools.product(f, f):
        wanted = sums((f[a] * f[b].conj()).real) / n / counts
        np.testing.assert_allclose(found.partial[a, b], wanted, atol=1e-6)
    if plane is None:
        np.testing.assert_allclose(found.q, sums(places[:, 0]) / counts)
    else:
        np.testing.assert_allclose(found.q, np.linspace(-qmax, qmax, 2 * bins + 1), atol=1e-15)


def test_types_may_be_labels():
    positions, cell, values = sample(2)
    labels = np.where(values > 2, "Zr", "Cu")
    found = glass.structure_factor(positions, qmax=5, cell=cell, types=labels)
    alone = glass.structure_factor(positions[labels == "Cu"].tolist(), qmax=5, cell=cell)
    np.testing.assert_allclose(found.partial["Cu", "Cu"], alone.total * np.mean(labels == "Cu"))


def pairs_of(positions, cell, periodic, values, reach):
    """Every pair's vector within `reach`, images included, and its product of deviations."""
    gaps = (positions[:, None] - positions).reshape(-1, len(cell))
    gaps -= (np.round(gaps @ np.linalg.inv(cell)) * periodic) @ cell
    shifts = np.array(list(itertools.product(*([range(-3, 4) if p else [0] for p in periodic]))))
    gaps = (gaps[:, None] + shifts @ cell).reshape(-1, len(cell))
    products = np.outer(*[values - values.mean()] * 2).repeat(len(shifts))
    near = np.linalg.norm(gaps, axis=1) < reach
    return np.pad(gaps[near], [(0, 0), (0, 3 - len(cell))]), products[near]


def assert_pair_sums(found, gaps, products, dimension, atol):
    """A Gaussian's averages over circles and spheres are modified Bessel functions."""
    variance = found.smoothing**2
    u, v = ("xyz".index(axis) for axis in found.plane)
    r = found.r[:, None]
    in_plane, angle = np.hypot(gaps[:, u], gaps[:, v]), np.arctan2(gaps[:, v], gaps[:, u])
    peak = np.exp(-((r - in_plane) ** 2 + gaps[:, 3 - u - v] ** 2) / (2 * variance))
    circle = peak * ive(0, r * in_plane / variance)
    fourfold = peak * ive(4, r * in_plane / variance) * np.cos(4 * angle)
    np.testing.assert_allclose(found.cos4, fourfold @ products / circle.sum(axis=1), atol=atol)
    shell = circle
    if dimension == 3:
        distance = np.linalg.norm(gaps, axis=1)
        x = np.maximum(2 * r * distance / variance, 1e-300)
        shell = np.exp(-((r - distance) ** 2) / (2 * variance)) * -np.expm1(-x) / x
    np.testing.assert_allclose(found.radial, shell @ products / shell.sum(axis=1), atol=atol)
    for i, j in np.ndindex(found.map.shape):
        point = np.zeros(3)
        point[[u, v]] = found.axis[[i, j]]
        weights = np.exp(-((gaps - point) ** 2).sum(axis=1) / (2 * variance))
        assert found.map[i, j] == pytest.approx(weights @ products / weights.sum(), abs=atol)


@pytest.mark.parametrize(
    ("periodic", "plane", "tolerance"),
    [
        ((True, True), "xy", 1e-6),
        ((True, True), "xy", 1e-12),
        ((True, False), "xy", 1e-9),
        ((False, False), "xy", 1e-9),
        ((True, True, True), "xy", 1e-6),
        ((True, True, True), "yz", 1e-12),
        ((False, True, True), "xz", 1e-9),
    ],
)
def test_correlations_equal_pair_sums(periodic, plane, tolerance, device):
    positions, cell, values = sample(len(periodic), 40)
    positions = positions / 3  # So that open axes have pairs at every distance.
    selected = np.arange(40) % 7 > 0
    values[~selected] = np.nan
    options = {"rmax": 3.0, "smoothing": 0.6, "bins": 6, "pixels": 2, "plane": plane}
    found = glass.correlate(
        positions,
        values,
        cell=cell,
        periodic=periodic,
        selected=selected,
        tolerance=tolerance,
        device=device,
        **options,
    )
    gaps, products = pairs_of(positions[selected], cell, periodic, values[selected], 9.0)
    assert_pair_sums(
        found, gaps, products, len(cell), max(3 * tolerance, 2e-11 * (device == "cuda"))
    )


def test_frames_pool_their_pairs(device):
    frames = list(amorpha.read(DATA / "glass2d.main.dump"))
    selected = [frame.ids % (12 + frame.index) == 0 for frame in frames]
    values = [np.sin(frame.positions[:, 0]) * frame.index + frame.index for frame in frames]
    options = {"rmax": 12.0, "smoothing": 1.5, "bins": 4, "pixels": 1, "device": device}
    found = glass.correlate(frames, values, selected=selected, **options)
    pairs = [
        pairs_of(frame.positions[rows], frame.cell, (True, True), field[rows], 28.0)
        for frame, field, rows in list(zip(frames, values, selected, strict=True))[1:]
    ]
    assert_pair_sums(found, *map(np.concatenate, zip(*pairs, strict=True)), 2, 1e-5)


def test_a_gaussian_blob_has_its_known_length_and_no_fourfold_part(device):
    # A pixel ring would leak some of this isotropic signal into cos 4θ.
    positions = np.indices((128, 128)).reshape(2, -1).T + 0.5
    values = np.exp(-((positions - 64) ** 2).sum(axis=1) / (2 * 2.0**2))
    found = glass.correlate(positions, values, cell=[128, 128], smoothing=1, rmax=20, device=device)
    # The blob's autocorrelation has variance 2 · 2² + 1; removing the mean lowers it a little.
    floor = 2 * np.pi * 9 / 128**2
    wanted = np.sqrt(-2 * 9 * np.log(floor + (1 - floor) / np.e))
    assert found.length == pytest.approx(wanted, rel=2e-3)
    assert np.abs(found.cos4).max() < 1e-6 * found.radial[0]


def test_distances_without_pairs_have_no_value(device):
    positions, _, values = sample(2)
    found = glass.correlate(positions, values, periodic=False, rmax=80.0, device=device)
    assert np.isfinite(found.radial[found.r < 20]).all()
    assert np.isnan(found.radial[found.r > 60]).all()
    assert np.isnan(found.map[0, 0])


@pytest.mark.parametrize("periodic", [False, True])
def test_empty_space_is_not_padded(periodic, device):
    """Either would need far more than the largest grid."""
    positions, _, values = sample(3, 40)
    positions /= 3
    options = {"smoothing": 0.6, "pixels": 1, "tolerance": 1e-9, "device": device}
    options |= {"rmax": 3.0, "bins": 3} if periodic else {"rmax": 3000.0, "bins": 3000}
    found = glass.correlate(positions, values, cell=1e4, periodic=periodic, **options)
    assert np.isnan(found.radial[found.r > 20]).all()
    middle = slice(None) if periodic else slice(1, 2)
    near = found._replace(
        r=found.r[:4],
        radial=found.radial[:4],
        cos4=found.cos4[:4],
        axis=found.axis[middle],
        map=found.map[middle, middle],
    )
    assert_pair_sums(near, *pairs_of(positions, np.eye(3), (0, 0, 0), values, 9.0), 3, 1e-8)


def test_results_repeat_with_any_threads(device):
    positions, cell, values = sample(3, 3000)

    def results(threads):
        options = {"cell": cell, "device": device, "threads": threads}
        correlation = glass.correlate(positions, values, smoothing=0.4, **options)
        return glass.structure_factor(positions, qmax=20, **options).total, *correlation[:5]

    for one, several in zip(results(1), results(3), strict=True):
        np.testing.assert_array_equal(one, several)


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_gpu_arrays_stay_on_the_gpu(library):
    xp = pytest.importorskip(library)
    place = xp.asarray if library == "cupy" else lambda array: xp.asarray(array, device="cuda")
    positions, cell, values = sample(3)
    types = (values > 2).astype(int)

    def results(x, values, types):
        return (
            *glass.density_modes(x, cell, 5.0, weights=values),
            glass.structure_factor(x, qmax=5, cell=cell).total,
            glass.structure_factor(x, qmax=5, cell=cell, types=types).partial[0, 1],
            glass.correlate(x, values, cell=cell).map,
        )

    on_gpu = results(place(positions), place(values), place(types))
    for found, wanted in zip(on_gpu, results(positions, values, types), strict=True):
        assert found.__dlpack_device__()[0] == 2
        np.testing.assert_allclose(found.tolist(), wanted, atol=1e-11)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, f: glass.density_modes(x, 5, 0), "qmax is 0"),
        (lambda x, f: glass.density_modes(x, 5, 1e5), "limit is 4294967296"),
        (lambda x, f: glass.density_modes(x, 5, 1e300), "limit is 4294967296"),
        (lambda x, f: glass.density_modes(x, 5, 3, tolerance=1e-15), "tolerance is 1e-15"),
        (lambda x, f: glass.density_modes(x, None, 3), "a cell is needed"),
        (lambda x, f: glass.density_modes(x[:, :1], 5, 3), "must have 2 or 3"),
        (lambda x, f: glass.density_modes(x * np.nan, 5, 3), "position in row 0"),
        (lambda x, f: glass.density_modes(x, 5, 3, weights=f[:3]), r"shape \(3,\)"),
        (lambda x, f: glass.density_modes(x, 5, 3, weights=f * np.inf), "weight in row 0"),
        (lambda x, f: glass.density_modes(x, 5, 3, weights=f * 1j), "real numbers"),
        (lambda x, f: glass.structure_factor(x, qmax=3, cell=5, periodic=(1, 0)), "y axis is open"),
        (lambda x, f: glass.structure_factor(x, qmax=3, cell=5, plane="xz"), "only plane is xy"),
        (lambda x, f: glass.structure_factor(x, qmax=3, cell=5, bins=10**5), "bins is 100000"),
        (lambda x, f: glass.structure_factor(x, qmax=3, cell=5, partial=True), "need the partic"),
        (lambda x, f: glass.structure_factor(x, qmax=3, cell=5, types=f), "at most 16"),
        (lambda x, f: glass.structure_factor(x[:0], qmax=3, cell=5), "no particles"),
        (lambda x, f: glass.structure_factor([], qmax=3), "no frames"),
        (lambda x, f: glass.correlate(x, 0 * f + 0.1, cell=5), "the same for all"),
        (lambda x, f: glass.correlate(x, f * np.nan, cell=5), "value in row 0"),
        (lambda x, f: glass.correlate(x, f, cell=5, selected=f > 99), "no particle is selected"),
        (lambda x, f: glass.correlate(x, f, cell=5, smoothing=1e-9), "times the smoothing"),
        (lambda x, f: glass.correlate(0 * x, f, periodic=False), "no two particles apart"),
        (lambda x, f: glass.correlate(x, f, cell=5, smoothing=100), "left at a smoothing of 100"),
        (lambda x, f: glass.correlate(x, f, cell=5, selected=np.arange(60)), "booleans, or 0 and"),
        (lambda x, f: glass.correlate([FRAME], 1.0), "one array for each"),
        (lambda x, f: glass.correlate(x, f, cell=5, rmax=2, smoothing=1e-4), "raise it to"),
        (lambda x, f: glass.structure_factor(x, qmax=3), "a cell is needed, as the wavevectors"),
        (lambda x, f: glass.structure_factor([x, x], qmax=3, cell=5), "must have 2 or 3 columns"),
        (lambda x, f: glass.structure_factor("a.dump", qmax=3), "open it with amorpha.read"),
        (lambda x, f: glass.density_modes(x, 5, 3, weights=np.ma.array(f, mask=f > 2)), "masked"),
        (lambda x, f: glass.correlate(x, "d2min", cell=5), "no column 'd2min'"),
        (lambda x, f: glass.correlate([FRAME], []), "one array for each"),
        (lambda x, f: glass.correlate([FRAME], [FRAME.ids] * 2), "one array for each"),
    ],
)
def test_bad_arguments_are_named(call, message):
    positions, _, values = sample(2)
    with pytest.raises(ValueError, match=message):
        call(positions, values)
