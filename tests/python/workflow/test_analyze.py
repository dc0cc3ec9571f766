"""`amorpha.analyze`: its sources, its results, and what it shares with the command."""

import itertools
import pickle

import numpy as np
import pytest
from jobs import contents, strain
from moduli_cases import CASES, DISCS, expected_of, write_frames
from numpy.testing import assert_allclose, assert_array_equal
from sheared import CUTOFF, ShearRun
from support import ctrl_c_after, read_csv, run

import amorpha
from amorpha import Analysis, analyze, plot

GLASS = ShearRun(np.linspace(0, 1.4, 8))  # The box flips once.


@pytest.fixture
def dump(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return GLASS.write(tmp_path / "run.dump")


def live_run():
    """As a simulation gives its frames: once each, and always in the same arrays."""
    positions, ids = np.empty_like(GLASS.positions[0]), np.empty_like(GLASS.ids)
    for frame, rows in enumerate(GLASS.rows):
        positions[:], ids[:] = GLASS.wrapped(frame)[rows], GLASS.ids[rows]
        yield {"positions": positions, "cell": GLASS.stored_cell(frame), "ids": ids}


SOURCES = {
    "path": lambda dump: dump,
    "pattern": lambda dump: "run.d*p",
    "paths": lambda dump: [str(dump)],
    "trajectory": amorpha.read,
    "slice": lambda dump: amorpha.read(dump)[:],
    "list": lambda dump: list(amorpha.read(dump)),
    "iterator": lambda dump: iter(amorpha.read(dump)),
    "live run": lambda dump: live_run(),
}


@pytest.mark.parametrize("lag", [None, 1, 5])
@pytest.mark.parametrize("source", SOURCES)
def test_every_source_gives_the_true_strain_across_a_flip(dump, source, lag, device):
    results = analyze(SOURCES[source](dump), "strain", cutoff=CUTOFF, lag=lag, device=device)
    assert [frame.index for frame in results["fields"]] == [*range(lag or 0, 8)]
    for frame, mean in zip(results["fields"], results["summary"]["mean_d2min"], strict=True):
        neighbors, d2min, gradient = GLASS.strain(frame.index - lag if lag else 0, frame.index)
        assert_array_equal(frame.ids, GLASS.ids[GLASS.rows[frame.index]])
        assert_array_equal(frame.columns["neighbors"], neighbors)
        assert_allclose(frame.columns["d2min"], d2min, rtol=0, atol=1e-9)
        assert_allclose(frame.columns["Fxy"], gradient[:, 0, 1], rtol=0, atol=1e-9)
        assert mean == pytest.approx(d2min[frame.columns["valid"]].mean(), abs=1e-9)
    assert_allclose(results["summary"]["total_strain"], np.linspace(0, 1.4, 8)[lag or 0 :])


@pytest.mark.parametrize(("lag", "frames"), [(3, "::2"), (2, "3::2"), (1, "::3"), (4, "5:7")])
def test_a_live_run_with_any_lag_and_step(dump, lag, frames):
    live, stored = (
        analyze(source, "strain", cutoff=CUTOFF, lag=lag, frames=frames)["summary"]
        for source in (live_run(), dump)
    )
    assert_array_equal(live["frame"], stored["frame"])
    assert_allclose(live["mean_d2min"], stored["mean_d2min"], rtol=1e-9)


@pytest.mark.parametrize("part", [slice(5, None), slice(None, None, -1)])
def test_the_total_strain_of_a_slice_counts_from_its_first_frame(dump, part):
    summary = analyze(amorpha.read(dump)[part], "strain", cutoff=CUTOFF)["summary"]
    strains = np.linspace(0, 1.4, 8)[part]
    assert_allclose(summary["total_strain"], strains - strains[0], atol=1e-12)


def test_an_analysis_without_a_file_returns_its_results(dump):
    results = analyze(dump, "strain", "rdf", cutoff=CUTOFF, rmax=2, summary="s.csv")
    assert (list(results), [path.name for path in results.files]) == (["rdf"], ["s.csv"])


def test_columns_of_frames_in_memory():
    x, diameters = GLASS.positions[0], np.linspace(0.9, 1.1, 125)
    frame = {"positions": x, "cell": 5.5, "columns": {"radius": diameters / 2, "tag": ["a"] * 125}}
    options = {"cutoff": CUTOFF, "diameter_rule": "scale"}
    (found,) = analyze(frame, "strain", columns="neighbors,tag", **options)["fields"]
    bonds = amorpha.neighbor_list(x, cell=5.5, diameters=diameters, **options)
    assert_array_equal(found.columns["neighbors"], np.bincount(bonds.i))
    assert found.columns["tag"].tolist() == ["a"] * 125


def test_a_stack_of_arrays_with_one_cell():
    still = ShearRun([0, 0, 0], dimension=2, side=9)
    stack = still.positions.astype(np.float32)[:, ::-1]
    found = analyze(stack, "strain", cell=still.cells[0], cutoff=CUTOFF)["fields"]
    expected = amorpha.local_strain(stack[0], stack[2], cell=still.cells[0], cutoff=CUTOFF)
    assert_array_equal(found[2].columns["d2min"], expected.d2min)
    assert found[2].dimension == 2
    alone = analyze(stack[0], "rdf", rmax=2, periodic=False)["rdf"]
    assert_array_equal(alone["g"], amorpha.rdf(stack[0], rmax=2, periodic=False).g)


def test_arrays_are_held_to_the_checks_of_files():
    sheared = ShearRun([0, 0.3], side=8)
    with pytest.raises(ValueError, match=r"the box deforms.*flips=False"):
        analyze(sheared.positions, "strain", cell=sheared.cells[0], cutoff=CUTOFF)


@pytest.mark.parametrize("source", ["path", "list"])
def test_the_files_are_the_commands(dump, tmp_path, source):
    (tmp_path / "command").mkdir()
    flags = "--lag 2 --frames 1::2 --clusters 0.01 --profile y --report-types 2 --columns id,F,type"
    outputs = ["-o", "out.dump.gz", "--summary", "s.csv"]
    strain(dump, *flags.split(), *outputs, cutoff="1-1=1.6,1-2=1.7,2-2=1.8", cwd="command")
    results = analyze(
        SOURCES[source](dump),
        "strain",
        cutoff={(1, 1): 1.6, (1, 2): np.float64(1.7), (2, 2): 1.8},
        lag=2,
        frames=slice(1, None, 2),
        clusters=0.01,
        profile="y",
        report_types=[2],
        columns=("id", "F", "type"),
        output="out.dump.gz",
        summary=tmp_path / "s.csv",
    )
    assert not results
    assert {p.name: p.read_bytes() for p in results.files} == contents(tmp_path / "command")


def test_returned_tables_are_those_that_are_written(dump):
    options = {"cutoff": CUTOFF, "lag": 1, "clusters": 0.01, "profile": "x", "digits": 17}
    options |= {"summary": "s.csv", "profile_output": "p.csv"}
    results = analyze(dump, "strain", returns=["summary", "profile"], **options)
    assert {name: table.shape for name, table in results.items()} == {
        "summary": "series",
        "profile": "profile",
    }
    for name, path in [("summary", "s.csv"), ("profile", "p.csv")]:
        written = read_csv(path)
        assert tuple(results[name]) == written.dtype.names
        for column in set(results[name]) - {"cluster_sizes"}:
            assert_array_equal(results[name][column], written[column])
    assert repr(pickle.loads(pickle.dumps(results))) == repr(results)
    assert any("d2min is the mean" in note for note in results.notes)


def test_several_analyses_share_one_pass(dump, device):
    asked = []
    frames = (asked.append(frame.index) or frame for frame in amorpha.read(dump))
    analyses = ["strain", Analysis("rdf", rmax=2.5, bins=9), Analysis("structure_factor", qmax=8)]
    results = analyze(frames, *analyses, cutoff=CUTOFF, lag=1, partial=True, device=device)
    assert asked == [*range(8)]
    later = amorpha.read(dump)[1:]
    g = amorpha.rdf(later, rmax=2.5, bins=9, partial=True, device=device)
    s = amorpha.glass.structure_factor(later, qmax=8, partial=True, device=device)
    assert_array_equal(results["rdf"]["g_1_2"], g.partial[1, 2])
    assert_array_equal(results["structure_factor"]["S_2_2"], s.partial[2, 2])
    assert len(results["fields"]) == len(results["summary"]["frame"]) == 7


def test_results_feed_other_calls_and_plots(dump):
    results = analyze(dump, "strain", "rdf", cutoff=CUTOFF, lag=1, rmax=2, columns="d2min,valid")
    first, second = results["fields"][:2]
    assert_allclose(
        second.matched_to(first).columns["d2min"],
        GLASS.strain(1, 2)[1][np.argsort(GLASS.rows[2])][GLASS.rows[1]],
        atol=1e-9,
    )
    again = analyze(results["fields"], "correlate", field="d2min", smoothing=0.2, pixels=3)
    assert len(plot.curve(again["correlation"]).axes[0].lines) == 1
    with pytest.raises(ValueError, match="this is a map"):
        plot.curve(again["correlation_map"])
    (line,) = plot.curve(results["rdf"]).axes[0].lines[:1]
    assert_array_equal(line.get_ydata(), results["rdf"]["g"])


def test_moduli_keep_their_failed_frames(tmp_path):
    path = write_frames(tmp_path / "run.dump", DISCS, [False, True, False])
    with pytest.warns(amorpha.InputWarning) as heard:
        results = analyze(path, "moduli", potential=CASES / f"{DISCS}.json")
    assert "relax=True minimises it first" in str(heard[0].message)
    summary = results["summary"]
    assert summary["status"].tolist() == ["ok", "not_at_minimum", "ok"]
    pairs = expected_of(DISCS)["n_pairs"]
    assert_array_equal(summary["n_pairs"], [pairs, np.nan, pairs])
    assert [frame.index for frame in results["fields"]] == [0, 2]


def test_progress(dump, capsys):
    heard = []
    analyze(dump, "rdf", rmax=2, progress=lambda *state: heard.append(state))
    assert [frames for frames, _ in heard] == [*range(1, 9)]
    assert heard[-1][1] == 1
    analyze(GLASS.positions[:2], "rdf", rmax=2, cell=6, progress=True)
    assert capsys.readouterr().err == "\r 50%  1 frame\r100%  2 frames\n"


def test_ctrl_c_stops_an_endless_source():
    endless = itertools.repeat(GLASS.positions[0])
    with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.05):
        analyze(endless, "rdf", rmax=2, cell=6)


def test_the_command_resumes_a_job_that_python_began(dump):
    def interrupt(frames, _):
        if frames == 3:
            raise KeyboardInterrupt

    with pytest.warns(amorpha.InputWarning, match="resume=True"), pytest.raises(KeyboardInterrupt):
        analyze(dump, "rdf", rmax=2, output="g.csv", returns="rdf", progress=interrupt)
    assert "after 3 frames" in run("rdf", dump, "--rmax", 2, "-o", "g.csv", "--resume").stderr
    assert dump.with_name("g.csv").read_text() == run("rdf", dump, "--rmax", 2, "-o", "-").stdout


def test_a_failing_live_run_keeps_its_frames(dump):
    def failing():
        yield from itertools.islice(live_run(), 3)
        raise ZeroDivisionError

    with pytest.warns(amorpha.InputWarning, match="kept"), pytest.raises(ZeroDivisionError):
        analyze(failing(), "strain", cutoff=CUTOFF, summary="s.csv")
    assert read_csv("s.csv.partial")["frame"].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("analyses", "options", "message"),
    [
        ([], {}, "no analysis is given"),
        (["strains"], {}, "there is no analysis 'strains'; there are strain, voronoi"),
        (["rdf", "rdf"], {"rmax": 2}, "rdf is given twice"),
        (["rdf"], {}, "^rmax is required"),
        (["rdf"], {"rmax": 2, "lag": 1}, "has no option lag; it takes rmax, bins"),
        (["rdf"], {"rmax": 2, "bins": 2.5}, "^bins has '2.5', which is not an integer"),
        (["rdf"], {"rmax": 2, "returns": "fields"}, "no result 'fields'; there are rdf"),
        (["rdf"], {"rmax": 2, "cell": 5}, "cell is for frames in memory"),
        (["rdf"], {"rmax": 2, "output": "run.dump"}, "named like a trajectory"),
        (["strain"], {}, "^cutoff is required; the first minimum"),
        (["strain"], {"cutoff": 1, "min_neighbors": -1}, "^min_neighbors is -1, but must not"),
        (["strain"], {"cutoff": 1, "lag": 1, "reference": 2}, "^lag excludes reference"),
        (["strain"], {"cutoff": 1, "output": "run.dump"}, "is an input"),
        (["strain"], {"cutoff": 1, "resume": True}, "can return only averages"),
        (["strain"], {"cutoff": 1, "summary": True}, "^summary is true, but must name a file"),
        (["strain", "rdf"], {"cutoff": 1, "rmax": 1, "returns": "rdf"}, "no result of strain is"),
        (["moduli"], {"potential": {"style": "soft_sphere"}}, "^potential cannot be this dict"),
        ([Analysis("strain", lag=1)], {}, "lag is an option of the whole job"),
    ],
)
def test_refusals_name_keywords(dump, analyses, options, message):
    with pytest.raises(ValueError, match=message) as refusal:
        analyze(dump, *analyses, **options)
    assert "--" not in str(refusal.value)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (live_run, {"reference": 3}, "only once; pass a list"),
        (live_run, {"frames": -1}, "only once; pass a list"),
        (live_run, {"summary": "s.csv", "resume": True}, "resume needs files as input"),
        (list, {}, "no frames"),
        (lambda: [{"x": GLASS.positions[0]}], {}, "but needs positions"),
        (lambda: [{"positions": GLASS.positions[0], "pbc": False}], {"cell": 6}, "'pbc'], but"),
        (live_run, {"cell": 6}, "their own cells"),
        (lambda: amorpha.read("run.dump"), {"cell": 6}, "their own cells"),
        (lambda: GLASS.positions, {}, "a cell is needed"),
        (lambda: [{"positions": GLASS.positions[0], "ids": [1]}], {"cell": 6}, "ids has shape"),
        (lambda: [GLASS.positions[0], GLASS.positions[1, :, :2]], {"cell": 6}, "2 dimensions"),
    ],
)
def test_bad_frames_in_memory(dump, source, options, message):
    with pytest.raises(ValueError, match=message):
        analyze(source(), "strain", cutoff=CUTOFF, **options)


@pytest.mark.parametrize("name", ["strain", "rdf", "structure-factor", "correlate", "moduli"])
def test_keywords_are_the_commands_flags(name):
    keywords = [line.split("=")[0].strip() for line in Analysis(name).help().splitlines()[1:]]
    usage = run(name, "--help").stdout.replace("-o,", "")
    flags = {line.split()[0] for line in usage.splitlines() if line.startswith("  --")}
    running = {"--device", "--threads", "--no-mpi", "--keep-order", "--with"}
    assert {"--" + keyword.replace("_", "-") for keyword in keywords} == flags - running
