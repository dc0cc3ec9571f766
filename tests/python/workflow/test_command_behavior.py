"""Exit status, messages and files of `amorpha strain`, when all is well and when it is not."""

import contextlib
import fcntl
import gzip
import os
import pty
import signal
import subprocess
import sys

import numpy as np
import pytest
from jobs import arguments_of, contents, disk_full_at, started, strain
from sheared import ShearRun
from support import DATA, dump_frame, run

import amorpha

KA3D = DATA / "ka3d.main.dump"


@pytest.fixture(scope="module")
def glass():
    return ShearRun(np.linspace(0, 1, 12))


@pytest.fixture
def folder(glass, tmp_path, monkeypatch):
    """The working directory, which holds run.dump."""
    monkeypatch.chdir(tmp_path)
    return glass.write(tmp_path / "run.dump").parent


def test_help_and_version():
    assert amorpha.__version__ in run("--version").stdout
    assert "--cutoff" in run("strain", "--help").stdout
    assert "strain" in run(status=2).stderr
    assert "shear" in run("shear", status=2).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--bogus", "--bogus"),
        ("--lag 1 --reference 0", "excludes"),
        ("--lag 0", "at least 1"),
        ("--lag 12", "the input has 12 frames"),
        ("--reference 12", "no reference frame 12"),
        ("--reference -13", "no reference frame -13"),
        ("--frames 12:", "no frame is selected"),
        ("--frames 5:2", "no frame is selected"),
        ("--frames 1-3", "Python slice"),
        ("--frames ::0", "must not be 0"),
        ("--columns d2min,pressure", "no column 'pressure'"),
        ("--columns cluster", "without --clusters"),
        ("--digits 18", "1 to 17"),
        ("--dimension 4", "--dimension"),
        ("--normalize median", "median"),
        ("--types 9", "no particle has the type 9"),
        ("--clusters -1", "negative"),
        ("--box 5,5,5", "its own cell"),
        ("--box 5", "Lx,Ly"),
        ("--box 5,5 --shear nan", "finite"),
        ("--profile z --dimension 2", "x or y"),
        ("--profile-output p.csv", "needs --profile"),
        ("--summary other.dump", "named like a trajectory"),
        ("--summary out.csv", "two outputs"),
        ("--summary out.csv.partial", "two outputs"),
        ("--summary - --resume", "every output to be a file"),
        ("--threads 0", "--threads"),
    ],
)
def test_bad_usage(folder, flags, message):
    result = strain("run.dump", "-o", "out.csv", *flags.split(), status=2)
    assert message in result.stderr
    assert set(contents(folder)) == {"run.dump"}


@pytest.mark.parametrize(
    "cutoff", ["0", "-1", "nan", "1,5", "1.5x", "1-1=1.5", "1=1", "1-2=1,2-1=2"]
)
def test_a_bad_cutoff_is_bad_usage(folder, cutoff):
    assert "cutoff" in strain("run.dump", "-o", "out.csv", cutoff=cutoff, status=2).stderr


@pytest.mark.parametrize("flag", ["--frames", "--reference", "--lag", "--types", "--summary"])
def test_an_empty_value_does_not_pass_for_the_default(folder, flag):
    assert flag in strain("run.dump", "-o", "out.csv", flag, "", status=2).stderr


def test_an_output_of_a_known_kind_is_needed(folder):
    assert "nothing to write" in strain("run.dump", status=2).stderr
    assert ".lammpstrj" in strain("run.dump", "-o", "out.h5", status=2).stderr


def test_devices(folder):
    assert "cuda:N" in strain("run.dump", "-o", "-", device="tpu", status=2).stderr
    assert "GPU" in strain("run.dump", "-o", "-", device="cuda:99", status=1).stderr
    assert "running on cpu" in strain("run.dump", "-o", "-", device="auto").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.dump -o out.csv", "absent.dump"),
        ("absent.* -o out.csv", "no file matches"),
        ("run.dump --reference absent.data -o out.csv", "absent.data"),
        ("run.dump -o out.csv --summary absent/summary.csv", "absent/summary.csv"),
        ("run.dump -o out.csv --diameter-rule shift", "'diameter' or 'radius'"),
    ],
)
def test_failure(folder, arguments, message):
    assert message in strain(*arguments.split(), status=1).stderr
    assert set(contents(folder)) == {"run.dump"}


def test_an_enormous_cutoff_is_refused(folder, device):
    result = strain("run.dump", "-o", "out.csv", cutoff=1000, device=device, status=1)
    assert "run.dump:5" in result.stderr
    assert "cutoff" in result.stderr


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("fault", ["nan", "duplicate", "short"])
def test_the_first_bad_frame_is_named_and_leaves_older_output(folder, fault, threads, device):
    lines = (folder / "run.dump").read_text().splitlines(keepends=True)
    bad = 6 * len(lines) // 12 + 20
    for line in (bad + len(lines) // 12, bad):
        rows = {"nan": "1 nan 1 1 1\n", "duplicate": lines[line - 1], "short": ""}
        lines[line] = rows[fault]
    (folder / "run.dump").write_text("".join(lines))
    (folder / "out.csv").write_text("older")
    before = contents(folder)
    flags = ("-o", "out.csv", "--summary", "summary.csv", "--profile", "y", "--threads", threads)
    result = strain("run.dump", *flags, "--checkpoint-every", 0, device=device, status=1)
    assert f"run.dump:{7 * (9 + 125) if fault == 'short' else bad + 1}:" in result.stderr
    assert "(6 frames) is kept" in result.stderr
    assert contents(folder).items() > before.items()


@pytest.mark.parametrize("name", ["out.dump", "out.csv.gz", "out.xyz.zst"])
def test_a_full_disk_leaves_older_output(folder, name):
    (folder / name).write_text("older")
    before = contents(folder)
    result = strain("run.dump", "-o", name, "--summary", "s.csv", status=1, **disk_full_at(30_000))
    assert f"{name}: cannot write" in result.stderr
    assert contents(folder).items() >= before.items()


def test_one_full_disk_fails_every_output(folder):
    result = strain("run.dump", "-o", "out.csv", "--summary", "/dev/full", status=1)
    assert "No space left" in result.stderr
    assert set(contents(folder)) == {"run.dump"}


def test_a_closed_pipe_ends_the_job_quietly(folder):
    command = ["amorpha", *arguments_of(KA3D, "-o", "-", "--summary", "summary.csv", "--quiet")]
    with started(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(120) == -signal.SIGPIPE
        assert process.stderr.read() == ""
    assert set(contents(folder)) == {"run.dump"}


@pytest.mark.parametrize(
    "arguments",
    [
        "run.dump -o run.dump",
        "run.dump -o symbolic.dump",
        "symbolic.dump -o run.dump",
        "run.dump -o hard.dump",
        "dump.0 --summary ./dump.0",
        "dump.0 --profile y --profile-output dump.0",
        "run.dump --reference start.dump -o start.dump",
        "run.dump start.dump -o start.dump",
        "sta*.dump -o start.dump",
        "out.dump.partial -o out.dump",
    ],
)
def test_output_never_overwrites_an_input(glass, folder, arguments):
    (folder / "symbolic.dump").symlink_to("run.dump")
    (folder / "hard.dump").hardlink_to("run.dump")
    for name in ("start.dump", "dump.0", "out.dump.partial"):
        glass.write(folder / name, [0])
    before = contents(folder)
    assert "is an input" in strain(*arguments.split(), status=2).stderr
    assert contents(folder) == before


def test_standard_output_never_goes_into_an_input(folder):
    before = contents(folder)
    with (folder / "run.dump").open("a") as stream:
        command = ["amorpha", *arguments_of("run.dump", "-o", "-")]
        assert subprocess.run(command, stdout=stream, timeout=120).returncode == 2
    assert contents(folder) == before


def test_two_jobs_cannot_write_one_file(folder):
    with (folder / "out.csv.partial").open("w") as held:
        print("under way", file=held, flush=True)
        fcntl.flock(held, fcntl.LOCK_EX)
        before = contents(folder)
        assert "another process" in strain("run.dump", "-o", "out.csv", status=1).stderr
        assert contents(folder) == before


@pytest.mark.parametrize("name", ["out.dump", "out.lammpstrj.zst", "out.xyz.gz"])
def test_output_replaces_an_older_file_and_can_be_read_again(glass, folder, name):
    (folder / name).write_text("older")
    result = strain("run.dump", "--frames", "::4", "-o", name)
    assert f"wrote 3 frames to {name}" in result.stderr
    assert result.stdout == ""
    assert set(contents(folder)) == {"run.dump", name}
    frames = list(amorpha.read(folder / name))
    assert [frame.step for frame in frames] == [0, 400, 800]
    np.testing.assert_allclose(frames[2].positions, glass.wrapped(8)[glass.rows[8]], rtol=1e-7)


def test_compressed_and_plain_tables_hold_the_same(folder):
    for name in ("out.csv", "out.csv.gz", "out.txt"):
        strain("run.dump", "-o", name)
    files = contents(folder)
    assert gzip.decompress(files["out.csv.gz"]) == files["out.csv"]
    assert files["out.txt"] == b"# " + files["out.csv"].replace(b",", b" ")


@pytest.fixture(scope="module", params=[12, 33], ids=["small", "large"])
def sized(request, tmp_path_factory):
    """Small frames get a thread each. Large ones get several, or all."""
    run = ShearRun(np.linspace(0, 0.8, 5), side=request.param)
    return run.write(tmp_path_factory.mktemp("sized") / "run.dump")


@pytest.mark.parametrize("name", ["out.dump.zst", "out.csv.gz"])
def test_bytes_do_not_depend_on_threads_or_device(sized, name, device, tmp_path):
    def files_with(threads, device, **variables):
        flags = ("-o", name, "--summary", "s.csv", "--profile", "y", "--clusters", 0.01, "--lag", 1)
        flags += (
            "--columns",
            "id,d2min,shear_strain,cluster",
            "--digits",
            17,
            "--threads",
            threads,
        )
        strain(sized, *flags, device=device, cwd=tmp_path, env=os.environ | variables)
        return contents(tmp_path)

    expected = files_with(1, "cpu")
    assert files_with(2, device) == expected
    assert files_with(5, device) == expected
    assert files_with(3, device, OMP_PROC_BIND="true") == expected


def on_a_terminal(*arguments):
    """What the command shows when its standard error is a terminal."""
    screen, terminal = pty.openpty()
    with subprocess.Popen(["amorpha", *arguments], stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
            while data := os.read(screen, 4096):
                shown += data
    os.close(screen)
    assert process.returncode == 0
    return shown.decode()


def test_a_progress_bar_shows_on_a_terminal_only(folder):
    arguments = arguments_of("run.dump", "-o", "out.csv")
    bar, _, after = on_a_terminal(*arguments).rpartition("\r\033[K")
    assert "[##............................] 8%  1 frame" in bar
    assert after.startswith("amorpha: wrote 12 frames")
    assert on_a_terminal(*arguments, "--quiet") == ""
    assert all(line.startswith("amorpha: ") for line in run(*arguments).stderr.splitlines())
    assert on_a_terminal("info", "run.dump").endswith("frames\r\033[K")


def peak_memory(*arguments):
    """A child's peak starts from its parent's size, so a small shell runs the command."""
    report = "import resource as r; print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    script = f'amorpha "$@" && exec "$0" -c "{report}"'
    command = ["sh", "-c", script, sys.executable, *arguments_of(*arguments)]
    return int(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120).stdout)


@pytest.fixture(scope="module")
def runs_by_length(tmp_path_factory):
    positions = ShearRun([0], side=12).positions[0].round(2)
    frame = dump_frame(positions, 13.2 * np.eye(3), step="{}")
    paths = {frames: tmp_path_factory.mktemp("length") / "run.dump" for frames in (10, 1000)}
    for frames, path in paths.items():
        path.write_text("".join(map(frame.format, range(frames))))
    return paths


@pytest.mark.parametrize("flags", ["--threads 1", "--threads 2 --lag 1"])
def test_memory_does_not_grow_with_the_frames(runs_by_length, flags, tmp_path):
    flags = (*flags.split(), "-o", tmp_path / "out.dump", "--summary", tmp_path / "summary.csv")
    # A short run's peak varies with the timing of its threads.
    short = max(peak_memory(runs_by_length[10], *flags) for _ in range(5))
    long = peak_memory(runs_by_length[1000], *flags)
    assert long < 1.1 * short


def test_memory_does_not_grow_with_the_lag(runs_by_length):
    flags = ("--frames", "900:", "--threads", 1, "--summary", os.devnull)
    short, long = (peak_memory(runs_by_length[1000], *flags, "--lag", lag) for lag in (5, 800))
    assert long < 1.1 * short
