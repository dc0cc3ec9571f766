"""The command on real Open MPI ranks, all on this machine."""

import contextlib
import fcntl
import os
import shutil
import signal
import subprocess

import evolution
import numpy as np
import pytest
from jobs import arguments_of, contents, disk_full_at, started, strain, wait_for_size
from moduli_cases import CASES, write_frames
from sheared import ShearRun
from support import LOCAL_MPI
from support import run as run_command

import amorpha

pytestmark = pytest.mark.skipif(
    not amorpha.build_info()["mpi"] or not shutil.which("ompi_info"),
    reason="no Open MPI",
)

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
OUTPUTS = ("--summary", "summary.csv", "--profile", "y", "--clusters", 0.01)


@pytest.fixture(autouse=True)
def _stay_on_this_machine(monkeypatch):
    for name, value in LOCAL_MPI.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="module")
def trajectory(tmp_path_factory):
    """A frame's rows are large enough for its own rank to write them."""
    run = ShearRun(np.linspace(0, 2, 41), side=13)
    return run.write(tmp_path_factory.mktemp("input") / "run.dump")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working directory, which is empty."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


def launch(*words, status=0):
    with started([*MPIRUN, *map(str, words)], stdin=subprocess.DEVNULL) as process:
        messages = process.communicate(timeout=120)[1]
    assert process.returncode == status, messages
    return messages


def on_ranks(ranks, *arguments, status=0, **options):
    return launch("-n", ranks, "amorpha", *arguments_of(*arguments, **options), status=status)


def alone(trajectory, flags, folder):
    (place := folder.with_name("alone")).mkdir()
    strain(trajectory, *flags, cwd=place)
    return contents(place)


@pytest.mark.parametrize(
    ("ranks", "flags"),
    [
        (2, "-o out.dump --threads 1"),
        (3, "-o out.gsd --lag 1 --digits 17"),
        (3, "-o out.csv.gz --lag 1 --threads 2"),
        (2, "-o out.dump --lag 2 --threads 1 --frames :31"),
        (2, "-o out.xyz.zst --lag 5 --frames 3:-4"),
        (3, "-o out.txt --reference -1 --frames ::-6"),
        (4, "-o out.csv --frames 1:3"),
    ],
)
def test_the_same_bytes_as_one_process(trajectory, ranks, flags, device, folder):
    flags = (*flags.split(), *OUTPUTS)
    messages = on_ranks(ranks, trajectory, *flags, device=device)
    assert f"{ranks} ranks" in messages
    assert messages.count("wrote") == 1
    assert contents(folder) == alone(trajectory, flags, folder)


@pytest.mark.parametrize(("frames", "last"), [(":4", "is repeated"), ("0:", "cut-off")])
def test_the_same_warnings_as_one_process(frames, last, tmp_path):
    run = ShearRun(np.zeros(6))
    run.rows[1] = run.rows[1][1:]
    run.steps[3] = run.steps[2]
    path = run.write(tmp_path / "run.dump")
    path.write_text(path.read_text()[:-500])
    flags = ("--frames", frames, "--summary", tmp_path / "summary.csv", "--quiet")
    expected = strain(path, *flags).stderr
    assert "is missing 1" in expected
    assert last in expected
    assert sorted(on_ranks(2, path, *flags).splitlines()) == sorted(expected.splitlines())


def test_ranks_resume_the_work_of_one_process(trajectory, folder):
    flags = ("-o", "out.csv.gz", "--lag", 2, *OUTPUTS)
    expected = alone(trajectory, flags, folder)
    full = disk_full_at(len(expected["out.csv.gz"]) // 2)
    strain(trajectory, *flags, "--resume", "--checkpoint-every", 0, status=1, **full)
    assert "resuming after 19 frames" in on_ranks(3, trajectory, *flags, "--resume")
    assert contents(folder) == expected


@pytest.mark.parametrize(("rank", "number"), [(0, signal.SIGTERM), (1, signal.SIGKILL)])
def test_resume_after_a_signal_to_one_rank(trajectory, rank, number, folder):
    flags = ("-o", "out.dump", "--lag", 1, *OUTPUTS, "--checkpoint-every", 0)
    expected = alone(trajectory, flags, folder)
    script = 'echo $$ > ../pid.$OMPI_COMM_WORLD_RANK && exec amorpha "$@"'
    command = [*MPIRUN, "-n", "2", "sh", "-c", script, "sh", *arguments_of(trajectory, *flags)]
    partial = folder / "out.dump.partial"
    for _ in range(20):  # On a busy machine, the job may finish before the signal is sent.
        for path in folder.iterdir():
            path.unlink()
        with started(command, stdin=subprocess.DEVNULL) as process:
            if wait_for_size(process, partial, len(expected["out.dump"]) // 8):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(folder.with_name(f"pid.{rank}").read_text()), number)
            process.communicate(timeout=120)
        if partial.exists():
            break
    assert process.returncode != 0
    with partial.open() as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)  # mpirun does not wait for the ranks that it kills.
    assert "resuming after" in on_ranks(2, trajectory, *flags, "--resume")
    assert contents(folder) == expected


@pytest.mark.parametrize("frame", [4, 5])
def test_one_failing_rank_stops_the_job_with_its_message(frame, folder):
    run = ShearRun(np.zeros(12))
    run.positions[frame, 0] = np.nan
    path = run.write(folder.with_name("run.dump"))
    message = strain(path, "-o", "-", "--quiet", status=1).stderr.strip()
    messages = on_ranks(2, path, "-o", "out.csv", *OUTPUTS, status=1)
    assert message + (" (on rank 1)\n" if frame == 5 else "\n") in messages
    assert messages.count("amorpha: error") == 1
    assert "out.csv" not in contents(folder)
    run.positions[frame, 0] = 1
    run.write(path)
    assert "resuming after" in on_ranks(2, path, "-o", "out.csv", *OUTPUTS, "--resume")
    resumed = contents(folder)
    strain(path, "-o", "out.csv", *OUTPUTS)
    assert contents(folder) == resumed


def test_bad_usage_is_reported_once(trajectory, folder):
    messages = on_ranks(2, trajectory, "-o", "out.csv", "--columns", "pressure", status=2)
    assert messages.count("amorpha: error") == 1


def test_ranks_with_jobs_of_their_own_need_no_mpi(trajectory, folder):
    def two_jobs(*flags):
        jobs = [arguments_of(trajectory, "--frames", k, "-o", f"{k}.csv", *flags) for k in (1, 2)]
        return ["-n", 1, "amorpha", *jobs[0], ":", "-n", 1, "amorpha", *jobs[1]]

    assert "--no-mpi" in launch(*two_jobs(), status=2)
    assert not contents(folder)
    launch(*two_jobs("--no-mpi"))
    assert set(contents(folder)) == {"1.csv", "2.csv"}


#: Without this variable, Open MPI's launcher is one that speaks only PMIx.
BY_PMIX = ("env", "-u", "OMPI_COMM_WORLD_SIZE", "amorpha")


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_pmix_launcher_shares_the_job(ranks, trajectory, folder):
    flags = ("--frames", ":7", "-o", "out.dump")
    messages = launch("-n", ranks, *BY_PMIX, *arguments_of(trajectory, *flags))
    assert ("3 ranks" in messages) == (ranks == 3)
    assert contents(folder) == alone(trajectory, flags, folder)


def test_a_rank_that_mpi_does_not_know_is_refused(trajectory, folder, monkeypatch):
    monkeypatch.setenv("PALS_RANKID", "1")
    refused = strain(trajectory, "-o", "out.dump", status=1)
    assert "as rank 1, but MPI sees 1" in refused.stderr
    assert not contents(folder)


def test_a_plain_run_does_not_start_mpi(trajectory, folder, monkeypatch):
    monkeypatch.setenv("OMPI_MCA_pml", "absent")  # MPI cannot start without this layer.
    flags = ("--frames", 1, "-o", "out.csv")
    strain(trajectory, *flags)
    on_ranks(1, trajectory, *flags)
    on_ranks(2, trajectory, *flags, status=1)


def test_only_the_first_rank_solves(folder):
    amorpha.sparse.write_matrix_market("A.mtx", np.diag([2.0, 4.0]))
    messages = launch("-n", 2, "amorpha", "solve", "A.mtx", "--device", "cpu", "-o", "x.mtx")
    assert messages.count("wrote x.mtx") == 1
    np.testing.assert_allclose(amorpha.sparse.read_matrix_market("x.mtx"), [[0.5], [0.25]])


@pytest.mark.parametrize(
    "job",
    [
        ("structure-factor", "--qmax", 8, "--partial"),
        ("correlate", "--field", "x"),
        ("rdf", "--rmax", 3, "--partial"),
    ],
)
def test_ranks_give_the_same_averages(trajectory, folder, job):
    command = ["amorpha", *job, trajectory, "--digits", 17, "--device", "cpu", "--threads", 1]
    subprocess.run([*map(str, command), "-q", "-o", "alone.csv"], check=True, timeout=120)
    assert "3 ranks" in launch("-n", 3, *command, "-o", "ranks.csv")
    assert (folder / "ranks.csv").read_bytes() == (folder / "alone.csv").read_bytes()


@pytest.mark.parametrize(("rounded", "status"), [([0] * 5, 0), ([1, 0, 0, 1], 1), ([0], 0)])
def test_ranks_give_the_same_moduli(rounded, status, folder, tmp_path):
    case = "ipl3d_polydisperse"
    frames = write_frames(tmp_path / "run.dump", case, rounded)
    outputs = ["-o", "out.json.gz", "--summary", "out.csv", "--fields", "out.txt"]
    command = ["moduli", frames, "--potential", CASES / f"{case}.json", "--device", "cpu", *outputs]
    (tmp_path / "alone").mkdir()
    run_command(*command, status=status, cwd=tmp_path / "alone")
    assert "3 ranks" in launch("-n", 3, "amorpha", *command, "--threads", 1, status=status)
    assert len(contents(folder)) == 3
    assert contents(folder) == contents(tmp_path / "alone")


@pytest.mark.parametrize(
    ("ranks", "replicates", "model"),
    [(2, 5, evolution.FIRST_RUN), (3, 2, evolution.FIRST_RUN), (2, 3, evolution.AEVOL_RUN)],
)
def test_ranks_share_replicates(ranks, replicates, model, folder):
    flags = (*model, "--replicates", replicates, "-n", 50, "-b", 20)
    evolution.evolve("alone", *flags, "--final-genomes", "alone/genomes")
    words = evolution.command("shared", *flags, "--final-genomes", "shared/genomes")
    assert ("will be idle" in launch("-n", ranks, "amorpha", *words)) == (ranks > replicates)
    assert evolution.files(folder / "shared") == evolution.files(folder / "alone")

    (damaged := folder / f"shared/replicate_{replicates - 1}/backup/backup_50.ckpt").write_text("")
    words = evolution.command("shared", "-r", "last", "--until", 50)
    assert f"{damaged.relative_to(folder)}: the file is damaged" in launch(
        "-n", 2, "amorpha", *words
    )
    assert evolution.files(folder / "shared") == evolution.files(folder / "alone")


@pytest.mark.parametrize("replicates", [1, 3])
def test_ranks_share_a_sweep(replicates, folder):
    words = ("evolve", "sweep", "--device", "cpu", "-o")
    flags = ("-w", 3, "-h", 3, "-g", 2000, "--vary", "m=0,1e-5,1e-4", "--replicates", replicates)
    run_command(*words, "alone", *flags, "-b", 10, "-n", 30)
    launch("-n", 2, "amorpha", *words, "shared", *flags, "-b", 10, "-n", 20)
    launch("-n", 3, "amorpha", *words, "shared", "-r", "last", "--until", 30)
    assert evolution.files(folder / "shared") == evolution.files(folder / "alone")


def test_every_rank_saves_its_replicates_at_sigterm(folder, monkeypatch):
    monkeypatch.setenv("OMPI_MCA_odls_base_sigkill_timeout", "2")
    words = evolution.command("run", *evolution.FIRST_RUN, "--replicates", 2, "-b", 0, "-n", 10**9)
    with started([*MPIRUN, "-n", "2", "amorpha", *words], stdin=subprocess.DEVNULL) as process:
        assert wait_for_size(
            process, folder / "run/replicate_1/stats/stats_simd_best.csv.partial", 999
        )
        process.terminate()
        process.communicate(timeout=60)
    saved = [evolution.files(folder / f"run/replicate_{r}", "*.ckpt").keys() for r in range(2)]
    assert saved[0] == saved[1]
    assert len(saved[0]) == 2
