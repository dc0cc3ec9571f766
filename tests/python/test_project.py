"""The layers, the installed library, the examples and the code in the docs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import DATA, ROOT, read_csv, run

USES = {
    "core": set(),
    "particles": {"core"},
    "sparse": {"core"},
    "amg": {"core", "sparse"},
    "fft": {"core"},
    "glass": {"core", "particles", "fft", "sparse", "amg"},
    "random": {"core"},
    "evolve": {"core", "random"},
    "io": {"core", "particles", "sparse", "glass", "random", "evolve"},
    "workflow": {"core", "particles", "sparse", "amg", "fft", "glass", "random", "evolve", "io"},
}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def includes(folder):
    """(file, included name) for all C++ under a folder."""
    found = [
        (path, name)
        for path in folder.rglob("*")
        if path.suffix in (".hpp", ".cpp", ".cuh", ".cu")
        for name in re.findall(r'^#include [<"](.+)[>"]', path.read_text(), re.MULTILINE)
    ]
    assert found, folder
    return found


def call(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


@pytest.mark.parametrize("module", sorted(p.name for p in (ROOT / "src").iterdir() if p.is_dir()))
def test_a_module_includes_only_those_below_it(module):
    forbidden = USES.keys() - USES[module] - {module}
    for path, name in includes(ROOT / "src" / module) + includes(ROOT / "include/amorpha" / module):
        assert name.removeprefix("amorpha/").split("/")[0] not in forbidden, path


def test_public_headers_include_only_each_other_and_the_standard_library():
    for path, name in includes(ROOT / "include"):
        assert re.fullmatch(r"amorpha/.+\.hpp|[a-z_]+", name), path


@pytest.mark.parametrize("folder", ["app", "python/bindings"])
def test_front_ends_use_only_the_public_headers(folder):
    for path, name in includes(ROOT / folder):
        assert name.split("/")[0] not in USES, path


def test_a_separate_project_builds_against_the_installed_library(tmp_path):
    build = Path(shutil.which("amorpha")).parents[1]
    if not (build / "CMakeCache.txt").exists():
        pytest.skip("the command is not in a build folder")
    call("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    call("cmake", ROOT / "examples", f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}", cwd=tmp_path)
    call("cmake", "--build", tmp_path)
    means = np.loadtxt(call(tmp_path / "mean_d2min", DATA / "ka3d.main.dump", 1.5).splitlines())

    command = [tmp_path / "prefix/bin/amorpha", "strain", DATA / "ka3d.main.dump", "--cutoff", 1.5]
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


@pytest.mark.parametrize(
    "page", [page for page in PAGES if FENCE.search(page.read_text())], ids=lambda page: page.name
)
def test_the_code_in_the_docs_runs(page, tmp_path):
    """`sh` and `python` fences run in order beside the test data; other fences are left alone."""
    for folder in (DATA, DATA.with_name("elasticity")):
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, code in FENCE.findall(page.read_text()):
        interpreter = ["bash", "-euo", "pipefail"] if language == "sh" else [sys.executable]
        call(*interpreter, "-c", code, cwd=tmp_path, env={**os.environ, "PATH": path})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_in_the_docs_lead_somewhere(page):
    for link, image in re.findall(r'\]\(([^)#:]+)[)#]|src="([^"]+)"', page.read_text()):
        assert (page.parent / (link or image)).exists(), link or image
