"""The array functions, on every kind of array."""

import multiprocessing
import signal
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import amorpha

SIDE = 8.0
F = np.array([[1.02, 0.1, 0.0], [0.0, 0.99, 0.03], [0.0, 0.0, 1.0]])
CELLS = {"cell": SIDE * np.eye(3), "current_cell": SIDE * F.T}
FIELDS = ("d2min", "gradient", "neighbors", "valid", "shear_strain", "rotation")


@pytest.fixture(scope="module")
def frames():
    random = np.random.default_rng(1)
    reference = random.uniform(0, SIDE, (600, 3))
    return reference, reference @ F.T + random.normal(0, 0.03, reference.shape)


def strain(reference, current, **options):
    return amorpha.local_strain(reference, current, **{"cutoff": 1.7, **CELLS, **options})


@pytest.mark.filterwarnings("ignore:.*too few neighbors")
@settings(max_examples=25)
@given(seed=st.integers(0, 2**32), dimension=st.integers(1, 4), cutoff=st.floats(0.8, 1.9))
def test_matches_least_squares(seed, dimension, cutoff):
    random = np.random.default_rng(seed)
    lengths = random.uniform(4.5, 6, dimension)
    periodic = random.random(dimension) < 0.7
    reference = random.uniform(-1, 2, (80, dimension)) * np.where(periodic, lengths, 1)
    current = reference + random.normal(0, 0.05, reference.shape)
    found = amorpha.local_strain(reference, current, cutoff=cutoff, cell=lengths, periodic=periodic)
    for i in range(80):
        wraps = np.rint((reference - reference[i]) / lengths) * lengths * periodic
        before, after = reference - reference[i] - wraps, current - current[i] - wraps
        near = (np.linalg.norm(before, axis=1) < cutoff) & (np.arange(80) != i)
        fit, _, _, sizes = np.linalg.lstsq(before[near], after[near], rcond=1e-5)
        is_valid = near.sum() > dimension and sizes[-1] ** 2 >= 1e-3 * sizes[0] ** 2
        assert (found.neighbors[i], found.valid[i]) == (near.sum(), is_valid)
        assert_allclose(found.gradient[i], fit.T, rtol=1e-6, atol=1e-6)
        misses = after[near] - before[near] @ fit
        assert_allclose(found.d2min[i] * near.sum(), (misses**2).sum(), atol=1e-12)


def test_derived_measures(frames, device):
    found = strain(frames[0], frames[0] @ F.T, device=device, displacements=True)
    green = (F.T @ F - np.eye(3)) / 2
    deviator = green - np.trace(green) / 3 * np.eye(3)
    left, _, right = np.linalg.svd(F)
    expected = {
        "gradient": F,
        "green_strain": green,
        "volumetric_strain": np.trace(green) / 3,
        "shear_strain": np.sqrt((deviator**2).sum() / 2),
        "rotation": left @ right,
        "stretch": (left @ right).T @ F,
        "nonaffine_displacement": 0,
    }
    for name, value in expected.items():
        assert isinstance(getattr(found, name), np.ndarray)
        assert np.abs(getattr(found, name) - value).max() < 1e-12, name


@pytest.mark.parametrize("dtype", [np.float32, np.float64, ">f8"])
def test_any_layout_gives_the_same_bits(frames, device, dtype):
    reference, current = (x.astype(dtype) for x in frames)
    expected = strain(reference.astype(float), current.astype(float))
    records = np.zeros(600, dtype=[("tag", "u1"), ("x", dtype, 3)])
    records["x"] = reference
    frozen = reference.copy()
    frozen.flags.writeable = False
    backwards = reference[::-1, ::-1].copy()[::-1, ::-1]
    for layout in (
        np.asfortranarray(reference),
        backwards,
        records["x"],
        frozen,
        reference.tolist(),
    ):
        assert_array_equal(strain(layout, current, device=device).gradient, expected.gradient)


def test_strided_input_is_not_copied():
    wide = np.random.default_rng(1).uniform(0, 40, (50_000, 6)).astype(np.float32)
    tracemalloc.start()
    amorpha.local_strain(wide[:, ::2], wide[:, ::2], cutoff=1.6, cell=40)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000


@pytest.mark.parametrize("where", [None, "cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_results_are_the_callers_kind_of_array(frames, convert, where):
    diameters = np.linspace(0.8, 1.2, 600)
    expected = strain(*frames, diameters=diameters)
    reference = convert(np.asfortranarray(frames[0]))
    found = strain(
        reference,
        convert(frames[1]),
        diameters=diameters,
        cell=convert(CELLS["cell"]),
        device=where,
    )
    for name in FIELDS:
        value = getattr(found, name)
        assert (type(value), value.device) == (type(reference), reference.device)
        assert value.tolist() == getattr(expected, name).tolist()
    bonds = amorpha.neighbor_list(reference, cutoff=1.7, cell=SIDE, device=where)
    assert bonds.j.tolist() == amorpha.neighbor_list(frames[0], cutoff=1.7, cell=SIDE).j.tolist()
    assert len(amorpha.neighbor_list(reference, cutoff=1e-3, cell=SIDE, device=where).j) == 0


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_work_follows_the_callers_stream(frames, name):
    library = pytest.importorskip(name)
    if name == "torch":
        stream = library.cuda.stream(library.cuda.Stream())
        reference, current = (library.as_tensor(x, device="cuda") for x in frames)
        busy = library.ones((4096, 4096), device="cuda")
    else:
        stream = library.cuda.Stream(non_blocking=True)
        reference, current = map(library.asarray, frames)
        busy = library.ones((4096, 4096))
    late = library.zeros_like(current)
    strain(reference, current)
    with stream:
        for _ in range(20):
            busy = busy @ busy / 4096
        late += current * busy[0, 0]  # Not yet written when the call starts.
        found = strain(reference, late)
    del stream
    assert found.d2min.tolist() == strain(*frames).d2min.tolist()


def test_neighbor_list_reproduces_its_vectors(frames, device):
    cell = CELLS["current_cell"]
    bonds = amorpha.neighbor_list(frames[1] * 3, cutoff=1.5, cell=cell, device=device)
    vectors = 3 * (frames[1][bonds.j] - frames[1][bonds.i]) + bonds.shifts @ cell
    assert_allclose(bonds.vectors, vectors, atol=1e-13)
    assert 1.4 < bonds.distances.max() < 1.5
    assert_array_equal(np.diff(bonds.offsets), np.bincount(bonds.i, minlength=600))


def test_cutoffs_by_pair_take_numbers_or_labels(frames, device):
    types = np.arange(600) % 2
    table = np.array([[1.7, 1.2], [1.2, 0.9]])
    wide = amorpha.neighbor_list(frames[0], cutoff=1.7, cell=SIDE)
    kept = wide.distances < table[types[wide.i], types[wide.j]]
    for a, b in ((0, 1), ("Zr", "Cu")):
        cutoff = {(a, a): 1.7, (b, a): 1.2, (b, b): 0.9}
        options = {"types": np.where(types, b, a), "device": device}
        found = strain(*frames, cutoff=cutoff, **options)
        assert_array_equal(found.neighbors, np.bincount(wide.i[kept], minlength=600))
        with pytest.raises(ValueError, match="no cutoff is given between types"):
            strain(*frames, cutoff={(a, a): 1.7}, **options)


def test_ids_match_rows_and_losses_are_reported(frames, device):
    ids = np.arange(600, dtype=np.uint32) * 3
    with pytest.warns(amorpha.InputWarning, match="is missing 2 of the reference's particles"):
        found = strain(frames[0], frames[1][:1:-1], ids=ids, current_ids=ids[:1:-1], device=device)
    assert_allclose(found.d2min[::-1], strain(frames[0][2:], frames[1][2:]).d2min, atol=1e-15)


def test_clusters_and_profile(device):
    positions = np.array([[0.2, 1], [9.9, 1], [5, 1], [5, 7], [5.5, 7]])
    values = np.array([1.0, 2.0, 3.0, 0.0, 5.0])
    found = amorpha.find_clusters(positions, values, 0.5, cutoff=1, cell=10, device=device)
    assert (found.labels.tolist(), found.sizes.tolist()) == ([1, 1, 2, 0, 3], [2, 1, 1])
    slabs = amorpha.profile(positions, values, "y", bins=2, cell=10, device=device)
    assert [part.tolist() for part in slabs] == [[2.5, 7.5], [3, 2], [2.0, 2.5]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cutoff": -1}, "must be positive"),
        ({"cutoff": "wide"}, "the cutoff must hold real numbers"),
        ({"cutoff": 1e4}, "the limit is 100000"),
        ({"cutoff": {(1, 1): 1.0}}, "has no types, which cutoffs by pair need"),
        ({"cell": np.ones((3, 3))}, "singular"),
        ({"cell": np.eye(2)}, r"the cell has shape \(2, 2\)"),
        ({"cell": None}, "a cell is needed"),
        ({"periodic": [True, False]}, "one flag or 3"),
        ({"periodic": [0, 1, 2]}, "not axis numbers"),
        ({"cutoff": {(1, 1): None}}, "a dict of numbers"),
        ({"normalize": "median"}, "'mean' or 'sum'"),
        ({"diameter_rule": "add"}, "'shift' or 'scale'"),
        ({"diameters": np.ones(5)}, "there are 600 particles"),
        ({"ids": np.ones(600, int), "current_ids": np.ones(600, int)}, "duplicate id: 1"),
        ({"ids": np.ones(600), "current_ids": np.ones(600)}, "ids must hold integers"),
        ({"ids": np.arange(600)}, "needs current_ids"),
        ({"device": "tpu"}, "must be auto, cpu, cuda"),
        ({"threads": 0}, "threads is 0"),
    ],
)
def test_bad_arguments(frames, options, message):
    with pytest.raises(ValueError, match=message):
        strain(*frames, **options)


def test_bad_positions(frames, device):
    reference, current = frames
    with pytest.raises(ValueError, match="one row for each particle"):
        strain(reference.T, current.T)
    with pytest.raises(ValueError, match="must hold real numbers"):
        strain(reference + 0j, current)
    with pytest.raises(ValueError, match="row 599 is not finite"):
        strain(reference, np.vstack([current[1:], [0, np.nan, 0]]), device=device)
    with pytest.raises(RuntimeError, match="no GPU"):
        strain(*frames, device="cuda:99")


def test_python_threads_share_a_reference(frames, device):
    prepared = amorpha.StrainReference(frames[0], cutoff=1.7, cell=SIDE, device=device)
    currents = [frames[0] + 0.01 * k * frames[1][::-1] for k in range(8)]
    with ThreadPoolExecutor(4) as pool:
        for current, found in zip(currents, pool.map(prepared.local_strain, currents), strict=True):
            assert_array_equal(found.d2min, strain(frames[0], current, current_cell=None).d2min)


def mean_neighbors(seed):
    positions = np.random.default_rng(seed).uniform(0, 30, (30_000, 3))
    return amorpha.local_strain(
        positions, positions, cutoff=1.5, cell=30, threads=2
    ).neighbors.mean()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_do_not_hang():
    expected = mean_neighbors(1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(mean_neighbors, [1]).get(timeout=60) == expected


def test_a_long_call_answers_ctrl_c():
    positions = np.random.default_rng(1).uniform(0, 1, (400_000, 3))
    prepared = amorpha.StrainReference(positions, cutoff=0.38, cell=1, threads=1)
    # A handler runs once for all the signals that wait. So it runs twice, and stops the call, only
    # if it is run during the call; these 4e10 bonds would take minutes.
    heard = []

    def press_ctrl_c(*_):
        heard.append(True)
        if len(heard) == 2:
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGVTALRM, press_ctrl_c)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            prepared.local_strain(positions)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
