"""`amorpha info`."""

import numpy as np
import pytest
from sheared import ShearRun
from support import DATA, run

import amorpha


def info(*paths):
    lines = run("info", *paths).stdout.splitlines()
    return {label: text.strip() for label, _, text in (line.partition(":") for line in lines)}


def test_the_build():
    shown, build = info(), amorpha.build_info()
    assert shown["amorpha"] == amorpha.__version__
    assert shown["MPI"] == (build["mpi"] or "not built in")
    assert shown["CUDA"] == (build["cuda"] or "not built in")
    assert shown["device"].startswith("cuda:" if build["gpus"] else "cpu")


@pytest.mark.parametrize(
    ("name", "kind", "frames", "particles", "dimension", "flips"),
    [
        ("ka3d.main.dump", "LAMMPS dump", 4, 2048, 3, "1, before frame 3"),
        ("glass2d.xyz.dump.gz", "LAMMPS dump", 2, 2025, 2, "1, before frame 1"),
        ("ka3d.extxyz", "extended XYZ", 2, 2048, 3, "1, before frame 1"),
        ("glass2d.gsd", "GSD", 2, 2025, 2, "1, before frame 1"),
        ("ka3d.last.data.gz", "LAMMPS data", 1, 2048, 3, "0"),
    ],
)
def test_each_format(name, kind, frames, particles, dimension, flips):
    shown = info(DATA / name)
    found = [shown[label] for label in ("format", "frames", "particles", "dimension", "flips")]
    assert found == [kind, str(frames), str(particles), str(dimension), flips]
    assert 1.2 < float(shown["cutoff"].split()[0]) < 1.55


def test_a_series(tmp_path):
    glass = ShearRun(0.4 * np.arange(31) + 0.02, dimension=2, side=10)
    glass.rows[5] = glass.rows[5][3:]
    for frame in range(31):
        glass.write(tmp_path / f"dump.{frame}", [frame])
    shown = info(tmp_path / "dump.*")
    shown.pop("cutoff", None)
    assert shown == {
        "format": "LAMMPS dump",
        "files": "31",
        "frames": "31",
        "steps": "0 to 3000",
        "particles": "97 to 100",
        "types": f"1 ({(glass.types == 1).sum()}), 2 ({(glass.types == 2).sum()})",
        "columns": "id x y z type",
        "dimension": "2",
        "periodic": "xy",
        "cell": "(11, 0) (0.22, 11) from (0, 0)",
        "last cell": "(11, 0) (0.22, 11) from (0, 0)",
        "flips": "12, before frame 2, 4, 7, 9, 12, 14, 17, 19, 22, 24, ...",
    }


def test_a_table_has_no_cell(tmp_path):
    np.savetxt(tmp_path / "points.txt", ShearRun([0]).positions[0])
    shown = info(tmp_path / "points.txt")
    assert (shown["format"], shown["particles"]) == ("plain table", "125")
    assert "--box" in shown["cell"]


def test_a_cut_off_frame_is_not_counted(tmp_path):
    (tmp_path / "run.dump").write_bytes((DATA / "ka3d.main.dump").read_bytes()[:-5000])
    assert info(tmp_path / "run.dump")["frames"] == "3"
    assert "cut-off" in run("info", tmp_path / "run.dump").stderr


@pytest.mark.parametrize("content", [None, b"", b"\x00\x01\x02", b"ITEM: TIMESTEP\nsoon\n"])
def test_a_bad_file_is_named(content, tmp_path):
    if content is not None:
        (tmp_path / "run.dump").write_bytes(content)
    result = run("info", tmp_path / "run.dump", status=1)
    assert "run.dump" in result.stderr
    assert result.stdout == ""
