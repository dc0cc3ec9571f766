"""--with, and what the runner makes of any column: reductions, classes, profiles and maps."""

import csv

import numpy as np
import pytest
from jobs import contents, disk_full_at
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import spearmanr
from support import DATA, dump_frame, run

import amorpha
from amorpha import analyze

KA = DATA / "ka3d.main.dump"
CELL = np.array([[9.0, 0, 0], [2, 8, 0], [1, -3, 7]])
HOW = {"mean": np.mean, "sum": np.sum, "median": np.median, "min": np.min, "max": np.max}


def table(path):
    with path.open() as file:
        names, *rows = csv.reader(file)
    columns = np.array(rows, dtype=str).reshape(-1, len(names)).T
    return {n: c if n == "class" else c.astype(float) for n, c in zip(names, columns, strict=True)}


def made_up(count=3, n=1500):
    """Frames whose rows are shuffled, with columns that hold ties, NaN, integers and labels."""
    rng = np.random.default_rng(5)
    start = rng.uniform(0, 1, (n, 3)) @ CELL
    for step in range(count):
        order = rng.permutation(n)
        energy = rng.normal(size=n).round(1)
        energy[rng.integers(n, size=40)] = np.nan
        columns = {"energy": energy, "a": rng.integers(-1, 2, n), "b": rng.integers(0, 3, n)}
        columns["side"] = rng.choice(["up", "=down"], n)
        positions = (start + rng.normal(0, 0.02, (n, 3)))[order]
        frame = {"positions": positions, "cell": CELL, "ids": order + 1, "types": order % 2 + 1}
        yield frame | {"step": 10 * step, "columns": columns}


def test_with_gives_what_each_command_gives(tmp_path):
    def command(*words):
        run(*words, "--device", "cpu", cwd=tmp_path)

    command("strain", KA, "--cutoff", 1.5, "-o", "a.dump", "--summary", "a.csv")
    command("rdf", KA, "--rmax", 3, "--bins", 20, "-o", "a.rdf.csv")
    shared = [KA, "--cutoff", 1.5, "--summary", "b.csv", "--bins", 7, "--rdf-bins", 20]
    for words in (
        ["strain", "--with", "rdf", "--rmax", 3, "-o", "b.dump", "--rdf-output", "b.rdf.csv"],
        ["rdf", "--with=strain", "--rdf-rmax", 3, "--strain-output", "b.dump", "-o", "b.rdf.csv"],
    ):
        command(*words, *shared)
        files = contents(tmp_path)
        for end in ("dump", "csv", "rdf.csv"):
            assert files[f"b.{end}"] == files[f"a.{end}"]
            (tmp_path / f"b.{end}").unlink()
    assert "--rmax" not in run("strain", "--help").stdout
    assert "--rmax" in run("strain", "--with", "rdf", "--help").stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--with rfd", "there is no analysis 'rfd'"),
        ("--with rdf", "--rmax is required for rdf"),
        ("--with rdf --rmax 2", "nothing to write for rdf; give --rdf-output"),
        ("--with strain", "strain is given twice"),
        ("--structure-from current", "needs an analysis of local structure"),
        ("--reduce d2mn", "there is no column 'd2mn'"),
        ("--reduce d2min:mode", "takes mean, sum, median"),
        ("--by x", "classes go by integers or labels"),
        ("--by id", "only 32 can have columns"),
        ("--by type,neighbors=1-2,3", "a class needs 2 values"),
        ("--rank-correlation F:d2min", "several columns"),
        ("--profile 0,0,0", "the direction is zero"),
        ("--profile hkl:1,0.5,0", "must be an integer"),
        ("--map-of d2min --map-length 2", "--map-of needs --map-output"),
    ],
)
def test_bad_usage(tmp_path, flags, message):
    arguments = ["strain", KA, "--cutoff", 1.5, "--summary", "s.csv", *flags.split()]
    assert message in run(*arguments, cwd=tmp_path, status=2).stderr
    assert not contents(tmp_path)


def test_reductions_are_numpys(device):
    frames = list(made_up())
    names = ["d2min", "Fxy", "neighbors", "valid", "energy", "z", "reference_energy"]
    found = analyze(
        frames,
        "strain",
        cutoff=0.9,
        lag=1,
        columns=["default", "energy", "reference_energy"],
        reduce={name: [*HOW, "above=0.5"] for name in names},
        by="type",
        rank_correlation=[("d2min", "energy"), ("neighbors", "a")],
        profile="x",
        profile_bins=4,
        device=device,
    )
    summary, profile = found["summary"], found["profile"]
    assert 0 < summary["invalid"][0] < 1000
    for row, frame in enumerate(found["fields"]):
        columns = {"z": frame.positions[:, 2], **frame.columns}
        earlier = frames[row]
        by_id = earlier["columns"]["energy"][np.argsort(earlier["ids"])]
        assert_array_equal(columns["reference_energy"], by_id[frame.ids - 1])
        valid = columns["valid"].astype(bool)
        slabs = (frame.positions @ np.linalg.inv(CELL))[:, 0] % 1 * 4 // 1
        for name in names:
            values = columns[name].astype(float)
            counted = ~np.isnan(values) & (valid | (name in names[4:]))
            ways = {f"{how}_{name}": reduce for how, reduce in HOW.items()}
            ways[f"share_{name}_above_0.5"] = lambda v: np.mean(v > 0.5)
            for column, reduce in ways.items():
                for end, chosen in (("", counted), ("_2", counted & (frame.types == 2))):
                    assert_allclose(summary[column + end][row], reduce(values[chosen]), atol=1e-11)
                    expected = [reduce(values[chosen & (slabs == k)]) for k in range(4)]
                    assert_allclose(profile[column + end][4 * row :][:4], expected, atol=1e-11)
        columns["a"] = frames[row + 1]["columns"]["a"]
        for a, b in (("d2min", "energy"), ("neighbors", "a")):
            expected = spearmanr(columns[a][valid], columns[b][valid], nan_policy="omit")[0]
            assert_allclose(summary[f"rank_correlation_{a}_{b}"][row], expected, atol=1e-12)
    assert_array_equal(summary["particles_1"], [750, 750])


def test_classes_of_tuples_and_labels(device):
    frames = list(made_up(2))
    listed = {("a", "side", "b"): [(-1, "up", 2), (0, "up", 9)]}
    found = analyze(frames, "summarize", reduce="energy:median", by=listed, device=device)
    summary, classes = found["summary"], found["classes"]
    for row, frame in enumerate(frames):
        columns = frame["columns"]
        keys = np.array([*map("{}-{}-{}".format, columns["a"], columns["side"], columns["b"])])
        own = classes["frame"] == row
        assert sorted(classes["class"][own]) == sorted(set(keys))
        assert (np.diff(classes["particles"][own]) <= 0).all()
        for k in np.flatnonzero(own):
            members = keys == classes["class"][k]
            assert classes["share"][k] == members.mean()
            assert_allclose(classes["median_energy"][k], np.nanmedian(columns["energy"][members]))
        rest = keys != "-1-up-2"
        assert summary["particles_rest"][row] == rest.sum()
        assert_allclose(summary["median_energy_rest"][row], np.nanmedian(columns["energy"][rest]))
        assert summary["particles_0-up-9"][row] == 0
        assert np.isnan(summary["median_energy_0-up-9"][row])


def test_a_class_for_each_particle(device):
    (frame,) = made_up(1)
    classes = analyze([frame], "summarize", reduce="x", by="id", device=device)["classes"]
    assert_array_equal(classes["class"], np.arange(1, 1501))
    assert_array_equal(classes["mean_x"], frame["positions"][np.argsort(frame["ids"]), 0])


def test_a_frame_without_particles(device, tmp_path):
    points = np.random.default_rng(0).uniform(0, 5, (9, 3))
    (tmp_path / "run.dump").write_text(
        dump_frame(points, CELL, kind=[1] * 9) + dump_frame(points[:0], CELL, step=1, kind=[])
    )
    options = {"by": "kind", "profile": "radial", "rank_correlation": "x:y", "device": device}
    options |= {"reduce": "x:sum:median", "map_of": "x", "map_length": 2}
    found = analyze(tmp_path / "run.dump", "summarize", **options)
    assert_allclose(found["summary"]["sum_x_1"], [points[:, 0].sum(), 0])
    assert_allclose(found["summary"]["median_x"], [np.median(points[:, 0]), np.nan])
    assert_array_equal(found["classes"]["frame"], [0])
    assert np.isnan(found["map"]["coarse_x"][found["map"]["frame"] == 1]).all()


def test_a_type_that_turns_up_later_is_refused():
    frames = list(made_up(2))
    frames[1]["types"][0] = 3
    with pytest.raises(ValueError, match="the type '3' is not in the first frame"):
        analyze(frames, "summarize", reduce="x", by="type")


def test_a_result_that_hides_an_input_column_says_so():
    frames = [frame | {"columns": {"d2min": np.ones(1500)}} for frame in made_up(1)]
    with pytest.warns(amorpha.InputWarning, match="means the result of strain"):
        summary = analyze(frames, "strain", cutoff=1.2, reduce="d2min:max")["summary"]
    assert summary["max_d2min"][0] < 1e-20


@pytest.mark.parametrize(
    ("text", "keywords"),
    [
        ("1,-2,0.5", {"axis": (1, -2, 0.5)}),
        ("hkl:1,1,0", {"hkl": (1, 1, 0)}),
        ("radial:1,1,1", {"axis": "radial", "center": (1, 1, 1)}),
    ],
)
def test_the_runners_profiles_and_maps_are_those_of_the_functions(device, text, keywords):
    (frame,) = made_up(1)
    options = {"profile": text, "profile_bins": 5, "map_of": "b", "map_length": 1, "map_axis": "y"}
    found = analyze([frame], "summarize", reduce="b", device=device, **options)
    arguments = frame["positions"], frame["columns"]["b"]
    slabs = amorpha.profile(*arguments, cell=CELL, bins=5, **keywords)
    for column, expected in zip(list(found["profile"].values())[2:], slabs, strict=True):
        assert_allclose(column, expected, rtol=1e-13)
    grid = amorpha.coarse_grain(*arguments, cell=CELL, length=1, axis="y")
    for name, expected in zip(("x", "z", "coarse_b"), grid, strict=True):
        assert_array_equal(found["map"][name], expected.ravel())


def test_rows_resume_and_replace_themselves_also_if_frames_have_none(tmp_path):
    rng = np.random.default_rng(0)
    kinds = [np.full(300, np.nan) if k % 3 == 0 else rng.integers(90, size=300) for k in range(12)]
    points = rng.uniform(0, 1, (300, 3)) @ CELL
    text = [dump_frame(points, CELL, step=k, kind=kind) for k, kind in enumerate(kinds)]
    (tmp_path / "run.dump").write_text("".join(text))
    job = ["summarize", "run.dump", "--by", "kind=1", "--classes", "c.csv", "-o", "s.csv"]
    job += ["--map-of", "x", "--map-length", 9, "--map-output", "m.csv", "--checkpoint-every", 0]
    for flags in (["--reduce", "y:max"], ["--reduce", "x"]):
        run(*job, *flags, cwd=tmp_path)
    whole = contents(tmp_path)
    classes = table(tmp_path / "c.csv")
    assert_array_equal(np.unique(classes["frame"]), [k for k in range(12) if k % 3])
    run(*job, *flags, cwd=tmp_path, status=1, **disk_full_at(len(whole["c.csv"]) // 2))
    assert "resuming after" in run(*job, *flags, "--resume", "--threads", 1, cwd=tmp_path).stderr
    assert contents(tmp_path) == whole
