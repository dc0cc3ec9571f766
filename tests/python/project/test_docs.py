"""The manual: its code runs, its links lead somewhere, and its flags are the command's."""

import functools
import json
import os
import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from support import DATA, LOCAL_MPI, ROOT, call, run

import amorpha

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^```(\S*)[^\n]*\n(.*?)^```", re.MULTILINE | re.DOTALL)
#: They may list commands that build, test or measure amorpha, which other scripts run.
DEVELOPERS_PAGES = ("README.md", "docs/architecture", "docs/benchmarks")
#: test_tutorials.py runs the tutorials, and the scripts do what the install page says.
RUN_ELSEWHERE = ("docs/tutorials/", "docs/install.md")
#: They show the first tutorial's glass.
FRONT_PAGES = ("README.md", "docs/index.md")
PROJECT = """cmake_minimum_required(VERSION 3.22)
project(snippet LANGUAGES CXX)
find_package(amorpha REQUIRED)
add_executable(snippet snippet.cpp)
target_link_libraries(snippet PRIVATE amorpha::amorpha)
"""
# A test must not submit jobs, so this runs the step in place.
SRUN = 'SLURM_CPUS_PER_TASK=1; srun() { while [[ $1 == --* ]]; do shift; done; "$@"; }\n'


class Fence(NamedTuple):
    language: str
    code: str

    @property
    def need(self):
        """What it takes that a machine may lack. Such a fence must stand on its own."""
        if self.language == "cuda":
            return "nvcc"
        needs = "torch|petsc4py|ase|ovito|pandas|mpirun"
        found = re.search(rf"^(?:import |from )?({needs})\b", self.code, re.MULTILINE)
        return found and found[1]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def is_for_developers(page):
    return name_of(page).startswith(DEVELOPERS_PAGES)


def fences_of(page):
    """Those to run here. A language in braces is a directive for Sphinx."""
    if name_of(page).startswith(RUN_ELSEWHERE):
        return []
    fences = map(Fence._make, FENCE.findall(page.read_text()))
    return [fence for fence in fences if not fence.language.startswith("{")]


def for_pages(wanted):
    return pytest.mark.parametrize("page", [*filter(wanted, PAGES)], ids=name_of)


def needing(*needs):
    codes = [fence.code for page in PAGES for fence in fences_of(page) if fence.need in needs]
    assert codes
    return pytest.mark.parametrize("code", codes, ids=range(len(codes)))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working directory, with the files that the examples use."""
    for data in (DATA, DATA.with_name("elasticity"), DATA.with_name("metal")):
        shutil.copytree(data, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return tmp_path


def run_shell(code):
    return call("bash", "-euo", "pipefail", "-c", SRUN + code)


def run_cpp(code, prefix):
    Path("snippet.cpp").write_text(code)
    Path("CMakeLists.txt").write_text(PROJECT)
    call("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", "build")
    return call("build/snippet")


@for_pages(fences_of)
def test_the_code_runs_in_order(page, folder, request):
    """A `text` fence is what the fence before it prints."""
    if name_of(page) in FRONT_PAGES:
        shutil.copytree(ROOT / "docs" / "tutorials" / "data", folder, dirs_exist_ok=True)
    runners = {
        "sh": run_shell,
        "python": lambda code: call(sys.executable, "-c", code),
        "cpp": lambda code: run_cpp(code, request.getfixturevalue("prefix")),
        "json": json.loads,
    }
    printed = None
    for fence in fences_of(page):
        if fence.language == "text":
            assert is_for_developers(page) or fence.code == printed
        elif not fence.need:
            printed = runners[fence.language](fence.code)


@needing("torch")
def test_the_pytorch_code_runs(code):
    pytest.importorskip("torch")
    call(sys.executable, "-c", code)


@needing("ase", "ovito", "pandas")
def test_the_code_for_other_libraries_runs(code, folder):
    pytest.importorskip(Fence("python", code).need)
    call(sys.executable, "-c", code)


@needing("mpirun")
def test_the_mpi_commands_run(code, folder, monkeypatch):
    if not amorpha.build_info()["mpi"] or not shutil.which("ompi_info"):
        pytest.skip("no Open MPI")
    for name, value in LOCAL_MPI.items():
        monkeypatch.setenv(name, value)
    run_shell(code.replace("mpirun", "mpirun --allow-run-as-root --oversubscribe"))


@needing("nvcc")
def test_the_device_code_compiles(code, folder):
    if not shutil.which("nvcc"):
        pytest.skip("no nvcc")
    Path("snippet.cu").write_text(code)
    call("nvcc", "-std=c++20", "--fmad=false", "-I", ROOT / "include", "-c", "snippet.cu")


@functools.cache
def help_of(*words):
    return run(*words, "--help").stdout


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text))


@for_pages(lambda page: not is_for_developers(page))
def test_inline_commands_have_their_subcommands_and_flags(page):
    prose = FENCE.sub("", page.read_text())
    for words, rest in re.findall(r"`amorpha((?: [a-z][a-z-]*(?=[ `]))+)([^`]*)`", prose):
        usage = help_of(*words.split())
        assert f"amorpha{words}" in usage
        assert flags_in(rest) <= flags_in(usage), words


@for_pages(Path.exists)
def test_links_lead_somewhere(page):
    text = FENCE.sub("", page.read_text())
    for link, image in re.findall(r'\]\(([^):]+)\)|src="([^"]+)"', text):
        name, _, anchor = (link or image).partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link or image
        if anchor:
            titles = re.findall(r"^#+ (.+)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], link
