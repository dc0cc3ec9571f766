"""`amorpha dynamics`: files, pipes, passes, ranks, resuming, and LAMMPS's own MSD."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from jobs import contents
from lammps_runs import ENVIRONMENT, needs_lammps, options_in, run_lammps
from numpy.testing import assert_allclose, assert_array_equal
from support import call, dump_frame, read_csv, run
from walks import CURVES, OVERLAP, SCALES, Q, Walk

import amorpha

WALK = Walk(shear=0.11, breath=0.01, absence=0.05)
FLAGS = ("--q", Q, "--overlap", OVERLAP, "--digits", 17, "-o", "out.csv")
EVERYTHING = ("--partial", "--van-hove", "hove.csv", "--relaxation", "tau.csv")
SORTED_LIQUID = """
dimension 2
atom_modify sort {} 2.0
lattice hex 0.8
region box block 0 24 0 14 -0.1 0.1
create_box 1 box
create_atoms 1 box
mass 1 1
pair_style lj/cut 2.5
pair_coeff 1 1 1 1
velocity all create 2 1
neigh_modify every 10 delay 0 check no
fix run all nve
dump rows all custom 19 rows.dump x y
run 190
"""


@pytest.fixture
def job(tmp_path, monkeypatch, device):
    monkeypatch.chdir(tmp_path)
    WALK.write(tmp_path / "run.dump")

    def start(*flags, source="run.dump", device=device, **how):
        return run("dynamics", source, *FLAGS, "--device", device, *flags, **how).stderr

    return start


def columns(path="out.csv"):
    table = read_csv(path)
    return {name: table[name] for name in table.dtype.names}


def test_the_tables_and_notes(job):
    notes = job(*EVERYTHING, "--timestep", 0.002)
    table = columns()
    assert list(table)[:10] == ["lag", "time", "origins", *CURVES, "msd_1", "msd_2"]
    WALK.check(table)
    assert list(columns("hove.csv")) == ["lag", "time", "r", "probability"]
    times = columns("tau.csv")["relaxation_time"]
    for time, name in zip(times, ("fs", "fs_1", "fs_2"), strict=True):
        assert np.interp(np.log(time), np.log(table["time"]), table[name]) == pytest.approx(
            1 / np.e
        )
        assert f" {time:.4g}" in notes
    assert "a lag of 1 is 50 steps, or a time of 0.1" in notes
    assert "is beyond 50" in job("--lags", 1)
    assert "is below 1000" in job("--lags", "20:23")


def test_chosen_scales_are_named_and_repeat_the_result(job):
    chosen = run("dynamics", "run.dump", "-o", "-")
    flags = [word for line in chosen.stderr.splitlines() if "taking" in line
             for word in line.split(",")[0].split()[2:]]  # fmt: skip
    assert flags[::2] == ["--q", "--overlap"]
    assert run("dynamics", "run.dump", "-o", "-", *flags).stdout == chosen.stdout


def test_passes_pipes_and_threads_change_no_byte(job, tmp_path):
    for images in (False, True):
        WALK.write(tmp_path / "run.dump", images=images)
        assert "pass 2" not in job(*EVERYTHING, "--threads", 1, device="cpu")
        expected = contents(tmp_path)
        assert "pass 3" in job(*EVERYTHING, "--memory", 4e-5, "--threads", 3)
        assert contents(tmp_path) == expected
        job(*EVERYTHING, "--memory", 4e-5, source="-", input=expected["run.dump"].decode())
        assert contents(tmp_path) == expected
    notes = job("--memory", 4e-5, "--lags", "1,2")
    assert "pass 2" in notes
    assert "pass 3" not in notes


def test_a_slice_counts_its_own_frames_across_the_flips_between(job, tmp_path):
    WALK.write(tmp_path / "run.dump", images=True)
    job("--frames", "::6", "--lags", "1")
    assert columns()["time"].tolist() == [300]
    WALK.check(columns() | {"lag": [6]}, choose=lambda pairs: pairs[::6])


def test_a_restart_supersedes_frames(job, tmp_path):
    job()
    expected = (tmp_path / "out.csv").read_bytes()
    lost = Walk(shear=0.11, breath=0.01, absence=0.05, stride=0.13)
    texts = [*map(WALK.text, range(11)), *map(lost.text, (11, 12)), *map(WALK.text, range(10, 24))]
    (tmp_path / "run.dump").write_text("".join(texts))
    for flags in ((), ("--memory", 5e-5)):
        assert "supersede" in job(*flags)
        assert (tmp_path / "out.csv").read_bytes() == expected


def break_frame(path, frame):
    texts = [WALK.text(k) for k in range(24)]
    texts[frame] = texts[frame].replace("z type\n", "z type\n?")
    path.write_text("".join(texts))


def test_resuming_gives_the_same_bytes(job, tmp_path):
    job(*EVERYTHING)
    expected = contents(tmp_path)
    break_frame(tmp_path / "run.dump", 15)
    assert "(15 frames) is kept" in job(*EVERYTHING, status=1)
    WALK.write(tmp_path / "run.dump")
    assert "--lags was the default" in job(*EVERYTHING, "--resume", "--lags", 1, status=1)
    assert "resuming after 15 frames" in job(*EVERYTHING, "--resume", "--memory", 5e-5)
    assert contents(tmp_path) == expected


@pytest.mark.filterwarnings("ignore::amorpha.InputWarning")
def test_beside_strain_with_a_lag_and_resumed(job, tmp_path, device):
    def both(**more):
        own = amorpha.Analysis("dynamics", output="both.csv", **SCALES)
        amorpha.analyze("run.dump", "strain", own, cutoff=1.6, lag=2, summary="summary.csv",
                        digits=17, device=device, **more)  # fmt: skip

    job("--frames", "2:")
    both()
    expected = contents(tmp_path)
    assert expected["both.csv"] == expected["out.csv"]
    break_frame(tmp_path / "run.dump", 15)
    with pytest.raises(amorpha.FormatError):
        both()
    assert (tmp_path / "summary.csv.resume").exists()
    WALK.write(tmp_path / "run.dump")
    both(resume=True, memory=5e-5)
    assert contents(tmp_path) == expected


@pytest.mark.skipif(
    not amorpha.build_info()["mpi"] or not shutil.which("ompi_info"), reason="no Open MPI"
)
def test_ranks_change_no_byte(job, tmp_path, device):
    flags = (*EVERYTHING, "--cage", "--cutoff", 1.4)
    job(*flags)
    expected = contents(tmp_path)
    (tmp_path / "out.csv").unlink()
    call("mpirun", "--oversubscribe", "--bind-to", "none", "-n", 3, "amorpha", "dynamics",
         "run.dump", *FLAGS, *flags, "--memory", 2e-4, "--device", device,
         env=os.environ | ENVIRONMENT, stdin=subprocess.DEVNULL, timeout=120)  # fmt: skip
    assert contents(tmp_path) == expected


def test_a_refusal_names_its_frame_and_leaves_nothing(job, tmp_path):
    Walk(6, stride=3).write(tmp_path / "run.dump")
    assert "run.dump:164: frame 1: " in job(status=1)
    assert list(contents(tmp_path)) == ["run.dump"]


def test_rows_without_ids_must_keep_their_order(job, tmp_path):
    walk = Walk(4)

    def write(names, rows, types):
        frames = (
            dump_frame(x[own], walk.cells[0], step=k, type=types[own])
            for k, (x, own) in enumerate(zip(walk.paths, rows, strict=True))
        )
        (tmp_path / "run.dump").write_text("".join(frames).replace("id x y z", "row " + names))

    write("x y z", [slice(None)] * 4, walk.types)
    job()
    walk.check(columns())
    write("xu yu zu", walk.rows, walk.types)
    assert "the type of a row changes" in job(status=1)
    write("xu yu zu", walk.rows, 0 * walk.types)
    assert "rows jump" in job(status=1)
    job("--match", "row")


@needs_lammps
def test_the_sorting_of_lammps_is_noticed(job, tmp_path):
    """It moves rows by a few spacings, and none across the cell."""
    for sorting in (0, 100):
        script = SORTED_LIQUID.format(sorting)
        subprocess.run(["lmp"], input=script, text=True, check=True, **options_in(tmp_path))
        notes = job("--affine", "frame", source="rows.dump", status=int(sorting > 0))
    assert "frame 6: the particles have no ids" in notes


@pytest.mark.parametrize("counted", ["steps", "frames"])
def test_time_without_a_unit_says_what_it_counts(job, tmp_path, counted):
    plot = pytest.importorskip("amorpha.plot")
    source, flags = "run.dump", ["--van-hove", "hove.csv"]
    if counted == "frames":
        source = "run.xyz"
        flags += ["--periodic", "none", "--match", "row"]
        texts = ("150\n\n" + "A %g %g %g\n" * 150 % tuple(x.ravel()) for x in WALK.paths)
        (tmp_path / source).write_text("".join(texts))
    job(*flags, source=source)
    frames = amorpha.read(source) if counted == "steps" else WALK.paths
    found = amorpha.dynamics(frames, periodic=False, van_hove=True, **SCALES)
    for path, result in (("out.csv", found), ("hove.csv", found.van_hove)):
        assert_array_equal(columns(path)[counted], columns(path)["time"])
        assert list(result.to_pandas()) == list(columns(path))
    for table in ("out.csv", found):
        axes = plot.dynamics(table, units="metal").axes
        assert axes[-1].get_xlabel() == f"$t$ ({counted})"
        assert axes[1].get_legend().get_texts()[0].get_text().endswith(counted)
    for table in ("hove.csv", found):
        legend = plot.van_hove(table, units="metal").axes[0].get_legend()
        assert legend.get_title().get_text() == f"$t$ ({counted})"
    job(*flags, "--timestep", 2, source=source)
    assert plot.dynamics("out.csv", units="metal").axes[-1].get_xlabel() == "$t$ (ps)"


def test_a_trajectory_is_read_by_the_runner(job, device):
    job("--partial")
    found = amorpha.dynamics(amorpha.read("run.dump"), partial=True, device=device, **SCALES)
    assert_array_equal(found.partial[2].chi4, columns()["chi4_2"])
    results = amorpha.analyze("run.dump", "dynamics", device=device, **SCALES)
    assert list(results) == ["dynamics", "relaxation", "van_hove"]
    assert_allclose(results["dynamics"]["fs"], found.fs)


def test_memory_does_not_follow_the_runs_length():
    code = """
import resource, numpy as np, amorpha
start = np.random.default_rng(0).uniform(0, 30, (20000, 3))
for count in (40, 400):
    amorpha.dynamics([start] * count, cell=30, q=7, overlap=0.3, lags=[1, 30], memory=0.01)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    short, long = map(int, call(sys.executable, "-c", code).split())
    assert long - short < 20_000  # KiB, of the 190,000 that the frames take.


MELT = """
unfix shear
unfix run
velocity all set NULL NULL 2 sum yes
fix run all {}
compute msd all msd com yes
thermo_style custom step c_msd[4]
dump flags all custom 100 flags.dump id type x y z ix iy iz
dump far all custom 100 far.dump id type xu yu zu
dump bare all custom 100 bare.dump id type x y z
dump_modify flags format float %.17g time yes
dump_modify far format float %.17g time yes
dump_modify bare format float %.17g time yes
fix msd all print 100 "$(time) $(c_msd[4]:%.17g)" file msd.txt screen no
run 1000
"""


@needs_lammps
def test_the_msd_is_that_of_lammps(job, tmp_path):
    run_lammps(tmp_path, "velocity all create 6 3\n" + MELT.format("nve"))
    time, msd = np.loadtxt("msd.txt")[1:].T
    assert msd[-1] > 1
    for name in ("flags", "far", "bare"):
        job("--origins", 1, "--lags", "1:11", source=f"{name}.dump")
        assert_allclose([columns()["time"], columns()["msd"]], [time, msd], rtol=1e-10)


@needs_lammps
def test_the_records_of_lammps_hold_across_its_flips(job, tmp_path):
    dumps = "".join(line + "\n" for line in MELT.splitlines() if line.startswith("dump"))
    run_lammps(tmp_path, dumps + "run 1800\n")
    frames = amorpha.read("far.dump")
    assert frames[16].cell[1, 0] < 0
    first, last = frames[0], frames[16].matched_to(frames[0])
    u = last.positions - first.positions @ np.array([[1, 0, 0], [1.6, 1, 0], [0, 0, 1]])
    for name in ("flags", "far", "bare"):
        job("--origins", 1, "--lags", 16, source=f"{name}.dump")
        assert_allclose(columns()["msd"], u.var(axis=0).sum(), rtol=1e-9)
