"""A restart's frames supersede those that they repeat."""

import gzip
import itertools

import numpy as np
import pytest
from jobs import check_frames, contents, disk_full_at, parse_table, strain, strain_rows
from numpy.testing import assert_allclose, assert_array_equal
from sheared import ShearRun
from support import read_csv, run

import amorpha
from amorpha import glass

#: It passes a flip, goes back to step 2, repeats its last step once, and goes back to step 6.
STEPS = [0, 1, 2, 3, 4, 5, 2, 3, 4, 4, 5, 6, 7, 6, 7, 8]
KEPT = [0, 1, 6, 7, 9, 10, 13, 14, 15]


def run_with(steps, strains=None):
    shear_run = ShearRun(0.2 * np.array(steps) if strains is None else strains, side=4)
    shear_run.steps = steps
    return shear_run


@pytest.fixture(scope="module")
def restarted():
    return run_with(STEPS)


@pytest.fixture
def path(restarted, tmp_path):
    return restarted.write(tmp_path / "run.dump")


@pytest.mark.parametrize(
    ("flags", "pairs"),
    [
        ("", [(0, k) for k in KEPT]),
        ("--lag 1", list(itertools.pairwise(KEPT))),
        ("--lag 3", list(zip(KEPT, KEPT[3:], strict=False))),
        ("--lag 6", list(zip(KEPT, KEPT[6:], strict=False))),
        ("--lag 1 --frames ::-3", [(14, 15), (7, 9), (1, 6)]),
        ("--reference 7 --frames 1::2", [(7, k) for k in (1, 7, 9, 13, 15)]),
        ("--lag 1 --frames :5", [(0, 1), (1, 2), (2, 3), (3, 4)]),  # It ends before the restart.
        ("--lag 1 --frames 4:9", [(1, 6), (6, 7), (7, 8)]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("threads", [1, 3])
def test_no_pair_spans_a_rewind(restarted, path, flags, pairs, threads):
    flags = (*flags.split(), "--threads", threads)
    rows, _ = strain_rows(path, *flags)
    check_frames(rows, restarted, pairs)
    # A job that writes files finds the restart as it goes, and must end with the same rows.
    out, summary = path.with_name("out.csv"), path.with_name("summary.csv")
    messages = strain(path, *flags, "--digits", 17, "-o", out, "--summary", summary).stderr
    assert_array_equal(parse_table(out.read_text()), rows)
    assert_allclose(read_csv(summary)["total_strain"], [0.2 * STEPS[k] for _, k in pairs])
    assert messages.count("d2min is the mean") == 1
    assert sorted(contents(path.parent)) == ["out.csv", "run.dump", "summary.csv"]


@pytest.mark.parametrize("form", ["gzip", "series"])
def test_restarts_in_other_forms_of_input(restarted, form, device, tmp_path):
    if form == "gzip":
        text = "".join(map(restarted.text, range(len(STEPS))))
        (source := tmp_path / "run.dump.gz").write_bytes(gzip.compress(text.encode()))
    else:
        for part, frames in enumerate([range(6), range(6, 9), range(9, 13), range(13, 16)]):
            restarted.write(tmp_path / f"part.{part}", frames)
        source = tmp_path / "part.*"
    result = strain(source, "--lag", 1, "--summary", out := tmp_path / "out.csv", device=device)
    assert read_csv(out)["frame"].tolist() == KEPT[1:]
    assert_allclose(read_csv(out)["cell_strain"], 0.2)
    assert result.stderr.count("the frames from 6 on supersede frames 2 to 5") == 1


@pytest.mark.parametrize(
    "steps",
    [[0, 1, 2, 0, 1, 2], [0] * 6, [5, 4, 3, 2, 1, 0], [0, 1, 1, 1, 2, 2], [0, 1, 2, 3, 1, 2]],
    ids=str,
)
def test_a_step_that_is_reset_or_held_keeps_every_frame(steps, tmp_path):
    strains = 0.12 * np.arange(6)
    path = run_with(steps, strains).write(tmp_path / "run.dump")
    summary = parse_table(strain(path, "--summary", "-").stdout)
    assert_allclose(summary["total_strain"], strains)


@pytest.mark.parametrize("strain_step", [0, 1e-4, 0.005])
def test_counts_of_a_minimizers_iterations_are_no_restarts(strain_step, tmp_path):
    steps = [1, 216, 143, 132, 180, 216, 180, 180, 97, 150, 120]
    path = run_with(steps, strain_step * np.arange(11)).write(tmp_path / "run.dump")
    assert parse_table(strain(path, "--summary", "-").stdout)["frame"].tolist() == [*range(11)]


@pytest.mark.parametrize("goes_back", [True, False])
@pytest.mark.parametrize("steps", [[0, 1, 2, 3, 4, 1, 2], [0, 1, 2, 4, 8, 1, 2]], ids=str)
def test_in_a_fixed_cell_the_particles_tell_a_restart_from_a_reset(steps, goes_back, tmp_path):
    walk = run_with(steps, np.zeros(7))
    moves = np.random.default_rng(1).normal(0, 0.01, (64, 3))
    times = steps if goes_back else [0, 1, 2, 3, 4, 4.5, 5]
    walk.positions = walk.positions[0] + np.multiply.outer(times, moves)
    summary = parse_table(strain(walk.write(tmp_path / "run.dump"), "--summary", "-").stdout)
    assert summary["frame"].tolist() == ([0, 5, 6] if goes_back else [*range(7)])


def test_a_run_that_begins_again_continues_from_its_first_cell(tmp_path):
    shear_run = run_with(list(range(27)))
    path = shear_run.write(tmp_path / "run.dump", [*range(27), *range(4)])
    summary = parse_table(strain(path, "--summary", "-").stdout)
    assert_allclose(summary["total_strain"][-5:], [5.2, 0, 0.2, 0.4, 0.6], atol=1e-12)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_superseded_frame_may_be_broken(threads, tmp_path):
    shear_run = run_with([0, 1, 2, *range(3, 40), 2, 3])
    shear_run.positions[3, 5] = np.nan
    path, out = shear_run.write(tmp_path / "run.dump"), tmp_path / "out.csv"
    strain(path, "--summary", out, "--threads", threads)
    assert read_csv(out)["frame"].tolist() == [0, 1, 40, 41]


def test_a_superseded_reference_is_refused(path):
    refusal = strain(path, "--reference", 3, "-o", path.with_name("out.csv"), status=2).stderr
    assert "frame 3, is superseded by the restart at frame 6" in refusal


@pytest.mark.parametrize(("size", "starts_again"), [(10_000, False), (28_000, True)])
def test_resuming_a_job_that_had_not_seen_the_restart(path, size, starts_again):
    flags = ("--threads", 1, "--checkpoint-every", 0, "--columns", "frame,d2min,F", "-o")
    strain(path, *flags, whole := path.with_name("whole.csv"))
    strain(path, *flags, out := path.with_name("out.csv"), status=1, **disk_full_at(size))
    messages = strain(path, *flags, out, "--resume", status=1, **disk_full_at(50_000)).stderr
    assert ("so the job starts again" in messages) == starts_again
    messages = strain(path, *flags, out, "--resume").stderr
    assert "resuming after" in messages
    assert "starts again" not in messages
    assert out.read_bytes() == whole.read_bytes()


@pytest.mark.filterwarnings("ignore:.*as after a restart")
def test_python_keeps_every_frame_with_its_own_cell(restarted, path):
    frames = amorpha.read(path)
    assert_allclose([frame.unflipped_cell for frame in frames], restarted.cells, atol=1e-12)
    assert [frame.index for frame in frames.without_superseded()] == KEPT
    assert [frame.index for frame in frames[:8].without_superseded()[1:]] == [1, 6, 7]


@pytest.mark.filterwarnings("ignore:.*as after a restart")
def test_no_average_counts_a_step_twice(restarted, path):
    clean = restarted.write(path.with_name("clean.dump"), KEPT)
    found, expected = (
        run("structure-factor", p, "--qmax", 6, "-o", "-").stdout for p in (path, clean)
    )
    assert found == expected
    found, expected = (glass.structure_factor(amorpha.read(p), qmax=6) for p in (path, clean))
    assert_array_equal(found.total, expected.total)
