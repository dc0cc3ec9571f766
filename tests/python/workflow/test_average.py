"""`--average`: the runner's windows of frames."""

import shutil
import subprocess

import numpy as np
import pytest
from averaged import averaged_run
from jobs import (
    arguments_of,
    check_fit,
    check_frames,
    contents,
    disk_full_at,
    rehearsed,
    started,
    strain,
    strain_rows,
)
from numpy.testing import assert_allclose, assert_array_equal
from sheared import CUTOFF, ShearRun
from support import LOCAL_MPI, dump_frame, read_csv, run

import amorpha

RUN = ShearRun(0.1 * np.arange(13), side=4, noise=0.08)
TEXT = "".join(map(RUN.text, range(13)))
CASES = [
    (3, "", [(1, k) for k in range(1, 12)]),
    (4, "--lag 4", [(k - 4, k) for k in range(5, 11)]),
    (3, "--lag 7", [(k - 7, k) for k in range(8, 12)]),
    (5, "--lag 1", [(k - 1, k) for k in range(3, 11)]),
    (5, "--lag 3 --frames ::2", [(3, 6), (5, 8), (7, 10)]),
    (2, "--lag 2 --frames 1::5", [(4, 6), (9, 11)]),
    (5, "--reference 4 --frames 4:7", [(4, 4), (4, 5), (4, 6)]),
]
FROM_THE_END = [
    (5, "--lag 2 --frames ::-3", [(7, 9), (4, 6)]),
    (3, "--reference -2 --frames=-4:", [(11, 9), (11, 10), (11, 11)]),
]


@pytest.fixture
def path(tmp_path):
    return RUN.write(tmp_path / "run.dump")


@pytest.mark.parametrize(("size", "flags", "pairs"), CASES + FROM_THE_END, ids=str)
def test_both_frames_of_a_pair_are_averaged(path, size, flags, pairs, device):
    rows, messages = strain_rows(path, "--average", size, *flags.split(), device=device)
    check_frames(rows, averaged_run(RUN, size), pairs)
    assert ("overlap" in messages) == ("--lag" in flags and pairs[0][1] - pairs[0][0] < size)
    assert_array_equal(
        strain_rows(path, "--average", size, *flags.split(), "--threads", 1)[0], rows
    )


@pytest.mark.parametrize(("size", "flags", "pairs"), CASES, ids=str)
def test_a_pipe(size, flags, pairs):
    rows, _ = strain_rows("-", "--average", size, *flags.split(), "--threads", 3, input=TEXT)
    check_frames(rows, averaged_run(RUN, size), pairs)


def simulation(shear_run):
    positions = np.empty_like(shear_run.positions[0])
    for k, rows in enumerate(shear_run.rows):
        positions[:] = shear_run.wrapped(k)[rows]
        yield {"positions": positions, "cell": shear_run.stored_cell(k), "ids": shear_run.ids[rows]}


@pytest.mark.parametrize("lag", [3, 7])
def test_frames_in_memory_and_average_frames_agree_with_the_file(path, lag, device):
    def d2min(source, **options):
        found = amorpha.analyze(source, "strain", cutoff=CUTOFF, lag=lag, device=device, **options)
        return [frame.columns["d2min"] for frame in found["fields"]]

    expected = d2min(path, average=3)
    assert len(expected) == 11 - lag
    assert_allclose(d2min(simulation(RUN), average=3), expected, atol=1e-12)
    assert_array_equal(d2min(list(amorpha.read(path)), average=3), expected)
    assert_array_equal(d2min(amorpha.average_frames(amorpha.read(path), 3)), expected)


def test_windows_and_pairs_share_their_frames():
    asked = []

    class Frames(list):
        def __getitem__(self, index):
            asked.append(index)
            return super().__getitem__(index)

    frames = Frames(np.repeat(RUN.positions[:1], 30, axis=0))
    amorpha.analyze(frames, "strain", cell=RUN.cells[0], cutoff=CUTOFF, average=8, lag=8)
    assert [index for index in asked if index > 0] == list(range(1, 30))


def test_an_analysis_that_compares_nothing_follows_the_flips(path, device):
    expected = amorpha.rdf(amorpha.average_frames(amorpha.read(path), 5), rmax=2, bins=40).g
    found = amorpha.analyze(path, "rdf", rmax=2, bins=40, average=5, device=device)["rdf"]["g"]
    assert_allclose(found, expected, rtol=1e-12)
    live = amorpha.analyze(simulation(RUN), "rdf", rmax=2, bins=40, average=5, device=device)
    assert_allclose(live["rdf"]["g"], expected, rtol=1e-12)
    refused = run("rdf", path, "--rmax", 2, "--average", 5, "--flips", "none", "-o", "-", status=1)
    assert "nearly half the cell" in refused.stderr


def test_convert_writes_the_averaged_run(path):
    run("convert", path, "--average", 4, "-o", out := path.with_name("mean.dump"))
    means = amorpha.average_frames(amorpha.read(path), 4)
    for written, mean in zip(amorpha.read(out), means, strict=True):
        assert_array_equal(written.positions, mean.positions)
        assert written.step == mean.step


def test_the_total_strain_still_counts_from_the_first_frame(path):
    messages = strain(path, "--average", 5, "--summary", out := path.with_name("s.csv")).stderr
    assert (
        "leaves out the first 2 and the last 2 of the input; the reference is frame 2" in messages
    )
    assert_allclose(read_csv(out)["total_strain"], 0.1 * np.arange(2, 11))
    assert_allclose(read_csv(out)["cell_strain"], 0.1 * np.arange(9), atol=1e-12)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--average 5 --reference 1", "there is no reference frame 1"),
        ("--average 5 --reference -1", "there is no reference frame -1"),
        ("--average 5 --frames 12", "no frame is selected"),
        ("--average 14 --lag 1", "no frame is selected"),
    ],
)
def test_no_frame_gets_a_shorter_window(path, flags, cause):
    messages = strain(path, *flags.split(), "-o", "-", status=2).stderr
    assert cause in messages
    assert "--average needs" in messages


def test_a_reference_file(tmp_path):
    later = RUN.write(tmp_path / "later.dump", range(8, 13))
    expected = averaged_run(RUN, 5)
    flags = later, "--average", 5, "--reference", tmp_path / "reference.dump"
    RUN.write(flags[-1], range(4, 10))  # It flips before its window's centre.
    check_fit(strain_rows(*flags)[0], expected, 6, 10)
    assert ",0.4,0.4," in strain(*flags, "--summary", "-").stdout

    RUN.write(flags[-1], [7])
    expected.positions[7] = RUN.positions[7]
    rows, messages = strain_rows(*flags)
    check_fit(rows, expected, 7, 10)
    assert "taken without averaging" in messages
    RUN.write(flags[-1], [6, 7])
    assert "must have one frame, or start with the 5" in strain(*flags, "-o", "-", status=2).stderr


@pytest.mark.parametrize("frames", [":", ":7", "::-1"])
def test_a_window_passes_over_superseded_frames(tmp_path, frames):
    steps = [0, 1, 2, 3, 4, 5, 6, 7, 6, 7, 8, 8, 9, 10]
    restarted = ShearRun(0.1 * np.array(steps), side=4)
    restarted.steps = steps
    kept = [0, 1, 2, 3, 4, 5, 8, 9, 11, 12, 13]
    pairs = [(2, k) for k in {":": kept[2:-2], ":7": kept[2:6], "::-1": kept[-3:1:-1]}[frames]]
    flags = restarted.write(tmp_path / "run.dump"), "--average", 5, "--frames", frames
    rows, _ = strain_rows(*flags)
    check_frames(rows, averaged_run(restarted, 5, kept), pairs)
    strain(*flags, "--digits", 17, "-o", tmp_path / "out.csv")  # It finds the restart as it goes.
    assert_array_equal(read_csv(tmp_path / "out.csv")["d2min"], rows["d2min"])


def test_a_sheet_that_is_flat_at_first(tmp_path):
    flat = np.column_stack([np.indices((5, 5)).reshape(2, -1).T, np.zeros(25)])
    heights = np.random.default_rng(0).normal(0, 0.01, 25)
    frames = [flat + np.outer(heights, [0, 0, max(k - 1, 0)]) for k in range(5)]
    path = tmp_path / "sheet.dump"
    path.write_text("".join(dump_frame(x, 5 * np.eye(3), step=k) for k, x in enumerate(frames)))
    for size in (2, 3):
        rows, _ = strain_rows(path, "--average", size, "--columns", "z")
        assert_allclose(rows["z"][-25:], np.mean(frames[-size:], axis=0)[:, 2], atol=1e-15)


def test_resuming_checks_the_whole_window(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = RUN.write(tmp_path / "run.dump")
    flags = "--average", 5, "-o", "out.csv", "--checkpoint-every", 0
    expected = rehearsed(tmp_path, *flags)
    full = disk_full_at(int(2.2 / 9 * len(expected["out.csv"])))
    assert "(2 frames) is kept" in strain(path, *flags, status=1, **full).stderr
    assert "--average" in strain(path, *flags[2:], "--resume", status=1).stderr
    path.write_text(TEXT.replace("\n500\n", "\n501\n"))  # Frames 2 and 3 are done.
    assert "changed within the 2 frames" in strain(path, *flags, "--resume", status=1).stderr
    path.write_text(TEXT)
    assert "resuming after 2" in strain(path, *flags, "--resume").stderr
    assert contents(tmp_path) == expected


def test_following_waits_for_whole_windows(tmp_path):
    flags = "run.dump", "--average", 4, "--lag", 4, "--summary"
    (tmp_path / "run.dump").write_text(TEXT[: len(TEXT) // 5])
    command = ["amorpha", *arguments_of(*flags, "live.csv", "--follow", "--idle", 1)]
    with started(command, cwd=tmp_path) as job:
        assert any("waiting for more frames" in line for line in job.stderr)
        with (tmp_path / "run.dump").open("a") as file:
            file.write(TEXT[len(TEXT) // 5 :])
        assert job.wait(60) == 0
    assert (tmp_path / "live.csv").read_text() == strain(*flags, "-", cwd=tmp_path).stdout


@pytest.mark.skipif(
    not amorpha.build_info()["mpi"] or not shutil.which("ompi_info"), reason="no Open MPI"
)
def test_ranks_give_the_same_bytes(path, monkeypatch):
    for name, value in LOCAL_MPI.items():
        monkeypatch.setenv(name, value)
    flags = path, "--average", 3, "--lag", 3, "--digits", 17, "-o"
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "3"]
    command = [*mpirun, "amorpha", *arguments_of(*flags, path.with_name("out.csv"))]
    subprocess.run(command, check=True, timeout=120, stdin=subprocess.DEVNULL)
    assert path.with_name("out.csv").read_text() == strain(*flags, "-").stdout


def test_a_window_matches_rows_as_strain_is_told_to(tmp_path):
    """The ids change from frame to frame, while each row stays one particle."""
    shear_run = ShearRun(0.1 * np.arange(4), side=4)
    shear_run.rows = [np.arange(64)] * 4
    expected, _ = strain_rows(shear_run.write(tmp_path / "run.dump"), "--average", 3)
    texts = []
    for k in range(4):
        shear_run.ids = np.roll(shear_run.ids, 1)
        texts.append(shear_run.text(k))
    rows, _ = strain_rows("-", "--average", 3, "--match", "row", input="".join(texts))
    assert_array_equal(rows["d2min"], expected["d2min"])
    (tmp_path / "run.dump").write_text("".join(texts))
    by_row = amorpha.Analysis("strain", match="row", cutoff=CUTOFF)
    found = amorpha.analyze(tmp_path / "run.dump", by_row, average=3)
    assert_array_equal(found["fields"][-1].columns["d2min"], expected["d2min"][-64:])
