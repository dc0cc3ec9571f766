"""The installed library and the examples."""

import shutil
import sys

import numpy as np
import pytest
from support import DATA, ROOT, call, read_csv, run


@pytest.mark.parametrize("compiler", ["c++", "clang++-19"])
def test_a_separate_project_builds_against_the_installed_library(compiler, prefix, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    call("cmake", ROOT / "examples", *settings, cwd=tmp_path)
    call("cmake", "--build", tmp_path)
    means = np.loadtxt(call(tmp_path / "mean_d2min", DATA / "ka3d.main.dump", 1.5).splitlines())

    command = [prefix / "bin/amorpha", "strain", DATA / "ka3d.main.dump", "--cutoff", 1.5]
    call(*command, "--summary", tmp_path / "summary.csv")
    summary = read_csv(tmp_path / "summary.csv")
    np.testing.assert_allclose(means[:, 1], summary["mean_d2min"][1:], rtol=1e-5)


def test_the_python_example_finds_the_commands_clusters(tmp_path):
    inputs = [DATA / "glass2d.main.dump", "--cutoff", 1.5]
    printed = call(
        sys.executable, ROOT / "examples/rearrangements.py", *inputs, "--threshold", 0.01
    )
    run("strain", *inputs, "--lag", 1, "--clusters", 0.01, "-o", tmp_path / "out.csv")
    rows = read_csv(tmp_path / "out.csv")
    lines = [[*map(int, line.split())] for line in printed.splitlines()]
    assert [line[0] for line in lines] == np.unique(rows["frame"]).tolist()
    for frame, *sizes in lines:
        assert sizes == np.bincount(rows["cluster"][rows["frame"] == frame])[1:].tolist()
