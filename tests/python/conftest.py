"""Fixtures for all Python tests. The `amorpha` command is the first one on PATH."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from support import call

import amorpha

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not amorpha.build_info()["gpus"]:
        if os.environ.get("AMORPHA_REQUIRE_GPU"):
            pytest.fail("AMORPHA_REQUIRE_GPU is set, but there is no GPU")
        pytest.skip("no GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


def gpu(*values):
    return pytest.param(values, marks=pytest.mark.gpu, id="-".join(values))


@pytest.fixture(params=[("torch", "cpu"), gpu("torch", "cuda"), gpu("cupy", "cuda")])
def convert(request):
    """Makes a NumPy array another library's."""
    name, place = request.param
    library = pytest.importorskip(name)
    return (lambda a: library.as_tensor(a, device=place)) if name == "torch" else library.asarray


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Where this build's library and command are installed."""
    build = Path(shutil.which("amorpha")).parents[1]
    if not (build / "CMakeCache.txt").exists():
        pytest.skip("the command is not in a build folder")
    call("cmake", "--install", build, "--prefix", folder := tmp_path_factory.mktemp("prefix"))
    return folder
