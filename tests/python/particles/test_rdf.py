"""g(r) from Python and from the command, against sums over all pairs and against OVITO."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DATA, read_csv, run

import amorpha


def by_all_pairs(frame, rmax, bins, first=None, second=None):
    """g, and the ordered pairs in each shell."""
    x, d = frame.positions, frame.dimension
    a, b = (np.full(len(x), True) if t is None else frame.types == t for t in (first, second))
    gaps = (x[b][None] - x[a][:, None]).reshape(-1, d)
    gaps -= np.rint(gaps @ np.linalg.inv(frame.cell)) @ frame.cell
    lengths = np.linalg.norm(gaps, axis=1)
    counts, edges = np.histogram(lengths[lengths > 0], bins, (0, rmax))
    shells = np.diff(edges**d) * np.pi * (1 if d == 2 else 4 / 3)
    pairs = a.sum() * (b.sum() - (first == second))
    return counts * abs(np.linalg.det(frame.cell)) / pairs / shells, counts


@pytest.mark.parametrize("name", ["glass2d.main.dump", "ka3d.extxyz"])
def test_the_mean_over_frames_with_partials(name, device):
    frames = amorpha.read(DATA / name)[-2:]
    found = amorpha.rdf(frames, rmax=3, bins=30, partial=True, device=device)
    g, counts = np.mean([by_all_pairs(frame, 3, 30) for frame in frames], axis=0)
    assert_allclose(found.r, np.arange(0.05, 3, 0.1))
    assert_allclose(found.g, g, rtol=1e-12)
    assert_allclose(found.coordination, counts.cumsum() / len(frames[0]), rtol=1e-12)
    types = np.unique(frames[0].types).tolist()
    assert list(found.partial) == list(itertools.product(types, repeat=2))
    for pair in itertools.combinations_with_replacement(types, 2):
        expected = np.mean([by_all_pairs(frame, 3, 30, *pair)[0] for frame in frames], axis=0)
        assert_allclose(found.partial[pair[::-1]], expected, rtol=1e-12)


def test_the_command_writes_the_same_and_replaces_its_table(tmp_path, device):
    command = ["rdf", DATA / "ka3d.main.dump", "--rmax", 4, "--partial", "--digits", 17]
    run("structure-factor", command[1], "--qmax", 3, "-o", tmp_path / "g.csv")
    for threads in (1, 3):
        run(*command, "--device", device, "--threads", threads, "-o", tmp_path / "g.csv")
    table = read_csv(tmp_path / "g.csv")
    assert table.dtype.names == ("r", "g", "coordination", "g_1_1", "g_1_2", "g_2_2")
    found = amorpha.rdf(amorpha.read(command[1]), rmax=4, partial=True)
    assert len(table) == 200
    assert_array_equal(table["g"], found.g)
    assert_array_equal(table["g_1_2"], found.partial[1, 2])
    run("plot", "curve", tmp_path / "g.csv", "-o", tmp_path / "g.png")
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")


def test_ovito_agrees():
    pipeline = pytest.importorskip("ovito.io").import_file(DATA / "ka3d.main.dump")
    modifiers = pytest.importorskip("ovito.modifiers")
    pipeline.modifiers.append(modifiers.CoordinationAnalysisModifier(cutoff=7, number_of_bins=70))
    theirs = pipeline.compute(1).tables["coordination-rdf"].xy()[:, 1]
    frame = amorpha.read(DATA / "ka3d.main.dump")[1]
    ours = amorpha.rdf(frame, rmax=7, bins=70).g
    assert_allclose(ours * (len(frame) - 1) / len(frame), theirs, rtol=1e-9)  # OVITO divides by N².


@pytest.mark.parametrize("periodic", [True, (True, True, False), False])
def test_an_ideal_gas_is_flat_with_open_axes(periodic, device):
    positions = np.random.default_rng(0).uniform(0, 10, (8000, 3))
    found = amorpha.rdf(positions, rmax=4, bins=4, cell=10, periodic=periodic, device=device)
    assert_allclose(found.g, 1, atol=0.02)


@pytest.mark.parametrize("vapour", [[30], [7], [1e9, -40], np.linspace(6, 300, 400)], ids=len)
def test_evaporated_atoms_do_not_dilute_a_slab(vapour, device):
    positions = np.random.default_rng(0).uniform(0, [20, 20, 5], (6000, 3))
    positions[: len(vapour), 2] = vapour
    slab = {"cell": 20, "periodic": (True, True, False), "device": device}
    found = amorpha.rdf(positions, rmax=3, bins=3, types=np.arange(6000) % 2, **slab)
    assert_allclose([found.g, found.partial[0, 1]], 1, atol=0.03)


@pytest.mark.parametrize("layers", [1, 2, 3, 9])
def test_no_layer_of_a_crystal_is_taken_for_vapour(layers):
    positions = np.indices((12, 12, layers)).reshape(3, -1).T + 0.0
    found = amorpha.rdf(positions, rmax=1.2, bins=1, cell=12, periodic=(True, True, False))
    n = len(positions)
    width = (layers - 1) * (n + 1) / (n - 1)
    z = (np.arange(2000) + 0.5) / 2000 * width
    gaps = z[:, None] - z
    within = np.pi * np.clip(1.2**2 - gaps**2, 0, None).mean() / 12**2
    assert found.g[0] == pytest.approx(found.coordination[0] / (n - 1) / within, rel=3e-3)


@pytest.mark.parametrize("call", [amorpha.rdf, amorpha.glass.structure_factor])
def test_types_follow_the_particles_when_rows_change(call):
    frames = amorpha.read(DATA / "ka3d.main.dump")
    assert (frames[0].types != frames[2].types).any()
    reach = {"rmax": 2} if call is amorpha.rdf else {"qmax": 5}
    labelled = call(frames, types=np.where(frames[0].types == 1, "Cu", "Zr"), **reach)
    assert_array_equal(
        labelled.partial["Cu", "Zr"], call(frames, partial=True, **reach).partial[1, 2]
    )
    with pytest.raises(ValueError, match="frame 1 has ids that the first lacks"):
        call(
            [frames[0].matched_to(frames[0].ids[1:]), frames[1]], types=frames[0].types[1:], **reach
        )


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_gpu_arrays_stay_on_the_gpu(library):
    xp = pytest.importorskip(library)
    place = xp.asarray if library == "cupy" else lambda array: xp.asarray(array, device="cuda")
    positions = np.random.default_rng(0).uniform(0, 10, (2000, 3)).astype(np.float32)
    types = np.arange(1000) % 3
    found = amorpha.rdf(place(positions)[::2], rmax=3, cell=10, types=place(types))
    expected = amorpha.rdf(positions[::2], rmax=3, cell=10, types=types)
    assert found.g.__dlpack_device__()[0] == 2
    assert found.partial[0, 2].tolist() == expected.partial[0, 2].tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rmax": 0}, "rmax has '0', which is not a positive number"),
        ({"rmax": 1e4}, "100000"),
        ({"bins": 10**5}, "bins is 100000, but must be 1 to 10000"),
        ({"partial": True}, "need the particles' types"),
        ({"types": np.arange(50)}, "16"),
        ({"cell": None}, "a cell is needed"),
    ],
)
def test_bad_arguments_are_named(options, message):
    positions = np.random.default_rng(0).uniform(0, 5, (50, 2))
    with pytest.raises(ValueError, match=message):
        amorpha.rdf(positions, **{"rmax": 2, "cell": 5} | options)
