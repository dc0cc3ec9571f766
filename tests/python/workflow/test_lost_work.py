"""No default replaces a user's data, and no failure throws finished frames away."""

import gzip
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from jobs import arguments_of, contents, disk_full_at, started, strain
from moduli_cases import CASES, IPL, moduli, write_frames
from sheared import ShearRun
from support import DATA, run

import amorpha

GLASS = ShearRun(np.linspace(0, 1, 8))
FLAGS = ("-o", "out.dump.gz", "--summary", "summary.csv")
MODULI = ["moduli", CASES / f"{IPL}.dump", "--potential", CASES / f"{IPL}.json"]
WRITERS = [
    [*arguments_of("run.dump"), "-o"],
    [*arguments_of("run.dump"), "--summary"],
    [*arguments_of("run.dump"), "--profile", "y", "--profile-output"],
    ["structure-factor", "run.dump", "--qmax", 3, "-o"],
    ["correlate", "run.dump", "--field", "type", "-o"],
    ["correlate", "run.dump", "--field", "type", "--map"],
    [*MODULI, "-o"],
    [*MODULI, "--summary"],
    [*MODULI, "--fields"],
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working directory, which holds run.dump."""
    monkeypatch.chdir(tmp_path)
    return GLASS.write(tmp_path / "run.dump").parent


def check_protected(folder, command, name):
    before = contents(folder)
    assert re.search(f"{name} holds .* --overwrite", run(*command, status=2).stderr)
    assert contents(folder) == before
    run(*command, "--overwrite")
    assert contents(folder)[name] != before[name]
    run(*command)  # It is now a result.


def test_a_pattern_after_o_does_not_cost_the_first_file(folder):
    names = [GLASS.write(folder / f"conf.{k}.dump", [k]).name for k in range(3)]
    check_protected(folder, ["strain", "--cutoff", 1.5, "-o", *names], "conf.0.dump")


@pytest.mark.parametrize("command", WRITERS, ids=lambda command: f"{command[0]} {command[-1]}")
def test_no_output_replaces_a_table_of_positions(folder, command):
    np.savetxt("conf.txt", GLASS.positions[0])
    check_protected(folder, [*command, "conf.txt"], "conf.txt")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.xyz", b"1\n\nC 0 0 0\n"),
        ("a.csv", b"frame,x,y,cluster\n0,1.5,2.5,3\n"),
        ("a.csv", b"frame,particle,x,y,mass,d2min\n0,1,1.5,2.5,300,0.1\n"),
        ("a.txt", b"# id x y z radius Exy\n1 1.5 2.5 0.5 0.4 0.1\n"),
        ("a.dump.gz", gzip.compress(GLASS.text(0).encode())),
        ("a.dump", (DATA / "glass2d.gsd").read_bytes()),
        ("a.dump", (DATA / "ka3d.main.dump").read_bytes().replace(b" type ", b" d2min ")),
    ],
    ids=["xyz", "trackpy", "with d2min", "with a strain", "gzip", "binary", "LAMMPS's own d2min"],
)
def test_any_kind_of_trajectory_is_protected(folder, name, data):
    (folder / name).write_bytes(data)
    check_protected(folder, arguments_of("run.dump", "-o", name), name)


@pytest.mark.parametrize("columns", ["default", "id,valid", "x0,y0,z0,F-I", "position,nonaffine"])
@pytest.mark.parametrize("name", ["a.dump.zst", "a.xyz", "a.csv.gz", "a.txt"])
def test_a_result_is_replaced(folder, name, columns):
    strain("run.dump", "-o", name, "--columns", columns)
    first = contents(folder)
    strain("run.dump", "-o", name, "--frames", ":2")
    assert contents(folder) != first


@pytest.mark.parametrize("name", ["a.dump", "a.csv", "a.txt"])
def test_copied_columns_are_a_result_only_for_an_input_that_has_them(folder, name):
    rows = np.column_stack([GLASS.positions[0], np.arange(len(GLASS.positions[0]))])
    header = ",".join([*"xyz"[: rows.shape[1] - 1], "peak height"])
    for k in range(2):
        np.savetxt(f"t{k}.csv", rows, delimiter=",", header=header, comments="")
    for _ in range(2):
        strain("t0.csv", "t1.csv", "--periodic=none", "-o", name, "--columns=default,peak height")
    check_protected(folder, arguments_of("run.dump", "-o", name), name)


@pytest.mark.parametrize("name", ["relaxed.dump", "relaxed.xyz"])
def test_only_moduli_replaces_its_relaxed_particles(folder, name):
    for _ in range(2):
        run(*MODULI, "--relax", "--fields", name)
    check_protected(folder, arguments_of("run.dump", "-o", name), name)


def test_moduli_does_not_replace_a_potential(folder):
    shutil.copy(CASES / f"{IPL}.json", "other.json")
    check_protected(folder, [*MODULI, "-o", "other.json"], "other.json")
    for _ in range(2):
        moduli(IPL, "-o", "other.json", config=write_frames(folder / "two.dump", IPL, [False] * 2))


@pytest.mark.parametrize("matrix", [scipy.sparse.eye(3), np.ones((3, 1))], ids=["matrix", "vector"])
def test_solve_does_not_replace_a_system(folder, matrix):
    scipy.io.mmwrite("a.mtx", 3 * scipy.sparse.eye(3))
    scipy.io.mmwrite("b.mtx", matrix)
    check_protected(folder, ["solve", "a.mtx", "-o", "b.mtx"], "b.mtx")


def test_a_genome_does_not_replace_a_trajectory(folder):
    run("evolve", "run", "-o", "cells", "-n", 1, "--width", 2, "--height", 2, "--device", "cpu")
    command = ["evolve", "inspect", "cells", "-o", "genes.csv", "--genome", "run.dump"]
    assert "run.dump holds particles" in run(*command, status=2).stderr
    assert len(amorpha.read("run.dump")) == 8
    run(*command, "--overwrite")
    run(*command)


def write_broken(folder, frame):
    texts = [GLASS.text(k) for k in range(8)]
    texts[frame] = texts[frame][:-3] + "?\n"
    (folder / "run.dump").write_text("".join(texts))


def outputs_of_a_clean_run(folder, *flags):
    (clean := folder.with_name(folder.name + "-clean")).mkdir()
    strain(GLASS.write(clean / "run.dump"), *FLAGS, *flags, cwd=clean)
    return contents(clean) | {"run.dump": (folder / "run.dump").read_bytes()}


@pytest.mark.parametrize("choice", ["--lag=2", "--reference=1", "--frames=::-1"])
def test_a_mended_input_is_resumed(folder, choice):
    write_broken(folder, 4)
    assert "mend the input" in strain("run.dump", *FLAGS, choice, status=1).stderr
    assert "resuming after" in strain("run.dump", *FLAGS, choice, "--resume", status=1).stderr
    GLASS.write(folder / "run.dump")
    assert "resuming after" in strain("run.dump", *FLAGS, choice, "--resume").stderr
    assert contents(folder) == outputs_of_a_clean_run(folder, choice)


@pytest.mark.parametrize(("chosen", "good"), [(":", "0:5"), ("1::2", "1:4:2")])
def test_the_good_frames_become_the_output(folder, chosen, good):
    write_broken(folder, 5)
    messages = strain("run.dump", *FLAGS, "--frames", chosen, status=1).stderr
    assert f"--resume --frames {good} " in messages
    assert "resuming after" in strain("run.dump", *FLAGS, "--resume", "--frames", good).stderr
    assert contents(folder) == outputs_of_a_clean_run(folder, "--frames", good)


def test_mending_must_leave_the_finished_frames_alone(folder):
    write_broken(folder, 5)
    strain("run.dump", *FLAGS, status=1)
    for frames, flags in [([0, 1, 3, 3, 4, 5], []), (range(8), ["--frames=:4"]), (range(4), [])]:
        GLASS.write(folder / "run.dump", frames)
        before = contents(folder)
        messages = strain("run.dump", *FLAGS, "--resume", *flags, status=1).stderr
        assert "within the 5 frames already done" in messages
        assert contents(folder) == before


def test_good_frames_are_kept_beside_a_stream(folder):
    write_broken(folder, 5)
    strain("run.dump", "-o", "out.dump", "--summary", "-", status=1)
    assert [frame.step for frame in amorpha.read("out.dump.partial")] == GLASS.steps[:5]


def test_a_full_disk_keeps_every_whole_frame(folder):
    strain("run.dump", "--frames", ":3", "-o", "three.dump")
    three = (folder / "three.dump").read_bytes()
    flags = ("-o", "out.dump", "--checkpoint-every", 1000)
    strain("run.dump", *flags, status=1, **disk_full_at(len(three) + 500))
    assert (folder / "out.dump.partial").read_bytes() == three
    assert "resuming after 3 frames" in strain("run.dump", *flags, "--resume").stderr


def test_moduli_resumes_to_the_same_bytes(folder):
    config = write_frames(folder / "glass.dump", IPL, [True, False, False, False])
    good = config.read_text()
    flags = ["-o", "out.json.gz", "--summary", "out.csv", "--fields", "fields.csv"]
    moduli(IPL, *flags, config=config, status=1)
    expected = contents(folder)
    config.write_text(good[:-3] + "?\n")
    assert "(3 frames) is kept" in moduli(IPL, *flags, config=config, status=1).stderr
    config.write_text(good)
    assert "unfinished run" in moduli(IPL, *flags, config=config, status=2).stderr
    flags.append("--resume")
    assert "--relax was" in moduli(IPL, *flags, "--relax", config=config, status=1).stderr
    messages = moduli(IPL, *flags, config=config, status=1).stderr
    assert "resuming after 3 frames" in messages
    assert "1 of 4 frames failed" in messages
    assert contents(folder) == expected


@pytest.mark.parametrize("is_series", [False, True])
def test_an_input_that_shrinks_is_an_error(folder, is_series):
    """It is cut between frames, while the command waits for its output to be read."""
    texts = [GLASS.text(0).replace("TIMESTEP\n0", f"TIMESTEP\n{k}") for k in range(400)]
    parts = [texts[:200], texts[200:]] if is_series else [texts]
    for k, part in enumerate(parts):
        (path := folder / f"long.{k}").write_text("".join(part))
    trajectory = amorpha.read("long.*")
    assert trajectory[0].step == 0
    command = ["amorpha", *arguments_of("long.*", "-o", "-", "--threads", 1)]
    with started(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        os.truncate(path, len("".join(parts[-1][:-50])))
        messages = process.communicate(timeout=120)[1]
    assert process.returncode == 1
    assert f"{path.name}: the file shrank" in messages
    with pytest.raises(amorpha.FormatError, match="shrank"):
        len(trajectory)
