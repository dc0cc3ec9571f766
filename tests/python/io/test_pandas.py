"""DataFrames as trajectories, and results as DataFrames."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DATA, run

import amorpha
from amorpha import glass

pandas = pytest.importorskip("pandas")
MAIN = DATA / "glass2d.main.dump"
STEPS, BOX, PIXEL = [3, 4, 9], (12, 10), (0.5, 0.25)


@pytest.fixture(scope="module")
def tracked():
    """Frames as dicts, and the same in pixels as a shuffled table with gaps."""
    rng = np.random.default_rng(0)
    start, frames, parts = rng.uniform(0, BOX, (400, 2)), [], []
    for step in STEPS:
        ids, moved = np.flatnonzero(rng.random(400) > 0.02), start + rng.normal(0, 0.02, (400, 2))
        frames.append({"positions": moved[ids], "ids": ids, "cell": BOX})
        x, y = (moved[ids] / PIXEL).T
        parts.append({"y": y, "x": x, "diameter": 2.0, "frame": step, "particle": ids})
    parts.append({"y": [1.0, np.nan], "x": np.nan, "frame": [4, 7], "particle": [0, np.nan]})
    return frames, pandas.concat(map(pandas.DataFrame, parts)).sample(frac=1, random_state=0)


@pytest.mark.filterwarnings("ignore::amorpha.InputWarning")  # Particles come and go.
@pytest.mark.parametrize(
    ("change", "rename"),
    [
        (lambda table: table, None),
        (lambda table: table.set_index("frame"), None),
        (lambda table: table.set_index("frame", drop=False), None),
        (lambda table: table.set_index(["particle", "frame"]), None),
        (lambda table: table.convert_dtypes().assign(z=1.5), None),
        (lambda table: table.rename(columns={"x": "xc", "frame": "t"}), {"xc": "x", "t": "frame"}),
    ],
)
def test_tracks_are_a_trajectory(tracked, change, rename):
    frames, table = tracked[0], change(tracked[1])
    scale = (*PIXEL, 1) if "z" in table else PIXEL
    options = {"rename": rename, "scale": scale, "box": BOX}
    read = amorpha.read(table, **options)
    assert [frame.step for frame in read] == STEPS
    assert_array_equal(read[-1].diameters, 1.0)
    assert_allclose(read[1].matched_to(frames[1]["ids"]).positions, frames[1]["positions"])
    expected = amorpha.analyze(frames, "strain", cutoff=1.5, lag=1)["fields"]
    for source, more in ((table, options), (read, {})):
        found = amorpha.analyze(source, "strain", cutoff=1.5, lag=1, **more)["fields"]
        assert found.to_pandas()["step"].unique().tolist() == STEPS[1:]
        for ours, theirs in zip(found, expected, strict=True):
            assert len(ours) == len(theirs)
            assert_allclose(ours.matched_to(theirs).columns["d2min"], theirs.columns["d2min"], 1e-9)


def test_trackpys_links_give_the_shear():
    trackpy = pytest.importorskip("trackpy")
    trackpy.quiet()
    x, y = np.indices((10, 10)).reshape(2, -1) * 10.0
    steps = [pandas.DataFrame({"y": y, "x": x + 0.01 * k * y, "frame": k}) for k in range(3)]
    linked = trackpy.filter_stubs(trackpy.link(pandas.concat(steps), 3), 2)
    job = amorpha.analyze(linked, "strain", cutoff=1.6, scale="0.1", periodic=False, frames=2)
    assert_allclose(job["fields"].to_pandas()["Fxy"], 0.02)


def test_a_table_without_frames_is_one_frame(tracked):
    positions = tracked[0][0]["positions"]
    expected = amorpha.neighbor_list(positions, cutoff=1, cell=BOX).j
    for names in (["x", "y"], ["a", "b"]):  # The second is only an array.
        table = pandas.DataFrame(positions, columns=names)
        assert_array_equal(amorpha.neighbor_list(table, cutoff=1, cell=BOX).j, expected)
    (frame,) = amorpha.read(table, rename={"a": "x", "b": "y"}, box=BOX, shear=0.1, centered=True)
    assert (frame.step, frame.periodic) == (None, (True, True))
    assert_allclose([*frame.cell, frame.origin], [[12, 0], [1, 10], [-6.5, -5]])


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda t: amorpha.analyze(t, "rdf", rmax=1), "no cell; pass periodic=False .* with box"),
        (lambda t: amorpha.analyze(t, "rdf", rmax=1, box=BOX, cells="a"), "cells does not apply"),
        (lambda t: amorpha.read(t, topology="a"), "topology does not apply"),
        (lambda t: amorpha.read(t, rename={"xc": "x"}), "rename has 'xc'"),
        (lambda t: amorpha.read(t, rename={"y": "x"}), "two columns .* named 'x'"),
        (lambda t: amorpha.read(t, scale=-1), "positive factors"),
        (lambda t: amorpha.read(t.assign(z=t.x), scale=PIXEL), "two factors"),
        (lambda t: amorpha.read(t.drop(columns="x")), "needs the columns x and y"),
        (lambda t: amorpha.read(t.assign(x="far")), "'x' must hold numbers"),
        (lambda t: amorpha.read(t.assign(frame=0.5)), "'frame' holds 0.5"),
        (lambda t: amorpha.read(t.assign(particle=1))[1], "particle 1 twice in frame 4"),
        (lambda t: amorpha.neighbor_list(t, cutoff=1), "has 3 frames, where one is needed"),
    ],
)
def test_what_does_not_fit_a_table_is_refused(tracked, misuse, words):
    with pytest.raises(ValueError, match=words):
        misuse(tracked[1])


@pytest.fixture
def written(tmp_path, monkeypatch):
    """Runs the command, and gives a function that reads its tables."""
    monkeypatch.chdir(tmp_path)

    def write(*arguments):
        run(*arguments, "--digits", 17)
        return pandas.read_csv

    return write


def check(found, expected, without=()):
    expected = expected.drop(columns=list(without))
    assert list(found) == list(expected)
    assert_allclose(found.to_numpy(float), expected.to_numpy(float), rtol=1e-7, atol=1e-9)


def test_strain_has_the_commands_columns(written):
    columns = "frame,step,default,nonaffine"
    options = ("--clusters", 0.01, "--columns", columns, "--profile", "y")
    table = written("strain", MAIN, "--cutoff", 1.5, *options, "-o", "a.csv", "--summary", "s.csv")
    frames, rows = amorpha.read(MAIN), table("a.csv")
    job = amorpha.analyze(MAIN, "strain", cutoff=1.5, clusters=0.01, columns=columns)
    check(job["fields"].to_pandas(), rows)
    texts = ["cluster_sizes"]
    check(job["summary"].to_pandas().drop(columns=texts), table("s.csv"), texts)
    check(frames.to_pandas(), rows.iloc[:, :6])
    rows = rows[rows.frame == 1]
    check(frames[1].to_pandas(), rows.iloc[:, :6])
    strain = amorpha.local_strain(frames[0], frames[1], cutoff=1.5, displacements=True)
    check(strain.to_pandas(), rows, ["frame", "step", "type", "x", "y", "cluster"])
    clusters = amorpha.find_clusters(frames[1], strain, 0.01, cutoff=1.5)
    check(clusters.to_pandas(), rows[["id", "cluster"]])
    slabs = table("a.profile.csv").query("frame == 1")[["y", "particles", "mean_d2min"]]
    check(amorpha.profile(frames[1], strain, "y").to_pandas(), slabs)


def test_averages_have_the_commands_columns(written):
    frames = amorpha.read(MAIN)
    table = written("rdf", MAIN, "--rmax", 2, "--partial", "-o", "g.csv")
    check(amorpha.rdf(frames, rmax=2, partial=True).to_pandas(), table("g.csv"))
    for plane in (None, "xy"):
        more = ("--plane", plane) if plane else ()
        written("structure-factor", MAIN, "--qmax", 2, "--partial", *more, "-o", f"{plane}.csv")
        found = glass.structure_factor(frames, qmax=2, partial=True, plane=plane)
        check(found.to_pandas(), table(f"{plane}.csv"))
    written("correlate", MAIN, "--field", "x", "-o", "c.csv", "--map", "m.csv")
    found = glass.correlate(frames, "x")
    check(found.to_pandas(), table("c.csv"))
    check(found.to_pandas("map"), table("m.csv"))


def test_moduli_have_the_commands_columns(written):
    path = DATA.with_name("elasticity") / "ka3d_triclinic.dump"
    frame, potential = amorpha.read(path)[0], path.with_suffix(".json")
    options = ("--relax", "--modes", 2, "--dipole", frame.ids[0], "--fields", "f.csv")
    table = written("moduli", path, "--potential", potential, *options, "--summary", "s.csv")
    minimum = glass.relax(frame, potential)
    results = [minimum, glass.moduli(minimum, potential), glass.soft_modes(minimum, potential, 2)]
    results.append(glass.dipole_response(minimum, potential, 0))
    of_the_run = "step status total_strain strain_component"
    for part, name, left in (("summary", "s.csv", of_the_run), ("fields", "f.csv", "type")):
        tables = [result.to_pandas(part) for result in results]
        assert set(table(name)) - set().union(*tables) == {"frame", *left.split()}
        for found in tables:
            check(found, table(name)[list(found)])


def test_arrays_of_any_library_and_device_go_to_pandas(convert):
    points = np.random.default_rng(0).uniform(0, 5, (2, 100, 2))

    def tables(stack):
        plane = {"cutoff": 1, "cell": 5}
        strains = amorpha.StrainReference(stack[0], **plane, match="row").local_strains(
            stack[[0, 0]]
        )
        bonds = amorpha.neighbor_list(stack[1], **plane)
        others = amorpha.rdf(stack[0], rmax=1, cell=5), glass.density_modes(stack[0], 5, 2)
        return [result.to_pandas() for result in (strains, bonds, *others)]

    strains, bonds, _, modes = expected = tables(points)
    for found, table in zip(tables(convert(points)), expected, strict=True):
        pandas.testing.assert_frame_equal(found, table, atol=1e-4)
    assert_array_equal(strains.frame, np.repeat([0, 1], 100))
    assert_allclose(strains.Fxx[strains.valid], 1)
    along_x = points[1, bonds.j, 0] - points[1, bonds.i, 0] + 5 * bonds.shift_x
    assert_allclose(bonds.vector_x, along_x, atol=1e-12)
    assert_allclose(bonds.distance, np.hypot(bonds.vector_x, bonds.vector_y))
    phases = np.exp(-1j * modes[["qx", "qy"]].to_numpy() @ points[0].T)
    assert_allclose(modes.amplitude, phases.sum(axis=1), atol=1e-4)


@pytest.mark.parametrize(
    "use",
    [
        lambda a, b, **more: amorpha.local_strain(a, b, cutoff=1.5, **more).d2min,
        lambda a, b, **more: amorpha.analyze([a, b], "strain", cutoff=1.5, **more)["summary"][
            "mean_d2min"
        ],
        lambda a, _, **more: amorpha.rdf(a, rmax=2, **more).g,
        lambda a, _, **more: amorpha.neighbor_list(a, cutoff=1, **more).j,
        lambda a, _, **more: amorpha.find_clusters(a, np.ones(400), 0, cutoff=0.5, **more).labels,
        lambda a, _, **more: glass.correlate(a, np.asarray(a)[:, 0], rmax=3, **more).radial,
    ],
)
def test_a_table_needs_a_cell_as_an_array_does(use):
    rng = np.random.default_rng(0)
    arrays = rng.uniform(0, BOX, (400, 2)) + rng.normal(0, 0.01, (2, 400, 2))
    tables = [pandas.DataFrame(each, columns=["x", "y"]) for each in arrays]
    with pytest.raises(ValueError, match=r"a cell is needed.*periodic=False"):
        use(*tables)
    for options in ({"cell": BOX}, {"periodic": False}):
        assert_allclose(use(*tables, **options), use(*arrays, **options))
